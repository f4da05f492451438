from argparse import ArgumentParser, Namespace

from tenfold.cli.output import clear_progress, print_json, say
from tenfold.config.project import open_project
from tenfold.registry.records import open_history


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--run", metavar="ID", help="default: the newest")


def main(arguments: Namespace) -> int:
    project = open_project(arguments.directory)
    history = open_history(project, arguments.name)
    run = history.find(arguments.run)
    from tenfold.api import verify

    verdict = verify(project, history.name, run.id)
    clear_progress()
    if arguments.json:
        print_json(verdict)
    else:
        outcome = f"differs at {verdict.difference}" if verdict.difference else "is reproduced"
        say(f"{verdict.name}: run {verdict.run} {outcome}.")
        for library, (then, now) in verdict.versions.items():
            say(f"{library} was {then or 'absent'} and is now {now or 'absent'}.")
    return 1 if verdict.difference else 0
