from argparse import ArgumentParser, Namespace
from functools import partial

from tenfold.cli.promote import announce
from tenfold.config.project import open_project
from tenfold.registry.current import rollback
from tenfold.registry.records import open_history


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")


def main(arguments: Namespace) -> int:
    project = open_project(arguments.directory)
    from tenfold.serving.trial import try_out

    history = open_history(project, arguments.name)
    announce(project, rollback(history, partial(try_out, project, history)), as_json=arguments.json)
    return 0
