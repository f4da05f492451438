import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tenfold.cli.output import print_json, say
from tenfold.config.starter import start_project


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR")


def main(arguments: Namespace) -> int:
    folder = arguments.directory / arguments.folder
    names = start_project(folder)
    if arguments.json:
        print_json({"project": str(folder), "datasets": names})
    else:
        enter = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
        say(f"Started a project with the examples {', '.join(names)}.\nNext: {enter}tenfold run")
    return 0
