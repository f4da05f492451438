from argparse import ArgumentParser, Namespace
from functools import partial

from tenfold.cli.output import print_json, say
from tenfold.config.project import Project, open_project
from tenfold.registry.current import promote
from tenfold.registry.records import Run, open_history


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("run", metavar="RUN", help="a run's id or number")


def main(arguments: Namespace) -> int:
    project = open_project(arguments.directory)
    from tenfold.serving.trial import try_out

    history = open_history(project, arguments.name)
    run = promote(history, arguments.run, partial(try_out, project, history))
    announce(project, run, as_json=arguments.json)
    return 0


def announce(project: Project, run: Run, *, as_json: bool) -> None:
    from tenfold.pipeline.pages import write_index

    write_index(project)
    name, winners = run.summary.dataset, run.summary.winners
    if as_json:
        print_json({"name": name, "current": run.id, "winners": winners})
    else:
        say(f"{name}: run {run.id} is current ({', '.join(winner.model for winner in winners)}).")
