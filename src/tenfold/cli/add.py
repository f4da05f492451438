from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tenfold.cli.output import print_json, say, warn
from tenfold.config.project import CONFIG_NAME, Project, name_for, open_project
from tenfold.config.read import ReadSettings


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a data file or folder")
    parser.add_argument("--target", metavar="COL", help="the column to predict")
    parser.add_argument("--name", metavar="NAME", help="default: the file's stem")
    how = parser.add_argument_group("where the file alone does not tell")
    how.add_argument("--kind", choices=("table", "ratings"))
    how.add_argument("--encoding", metavar="E", help="such as cp1252; default: UTF-8")
    how.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    how.add_argument("--day-first", action="store_const", const=True, help="1/2/2024 is February")
    how.add_argument("--month-first", action="store_const", const=False, dest="day_first")


def main(arguments: Namespace) -> int:
    path = (arguments.directory / arguments.path).absolute()
    given = {key: getattr(arguments, key) for key in ("kind", "encoding", "decimal", "day_first")}
    project, name = open_project(arguments.directory), arguments.name or name_for(path)
    entry = add(project, name, path, ReadSettings(**given), arguments.target)
    announce(name, entry, as_json=arguments.json)
    return 0


def add(
    project: Project, name: str, path: Path, settings: ReadSettings, target: str | None = None
) -> dict[str, Any]:
    from tenfold.config.editing import add_dataset
    from tenfold.quality.suggesting import suggest_entry
    from tenfold.readers.load import read_source

    relative = project.relative(path.parent.resolve() / path.name)
    data = read_source(path, settings, target=target, shown_as=relative)
    entry = {"path": relative} | suggest_entry(data, settings)
    add_dataset(project, name, entry)
    for note in data.notes:
        warn(f"{name}: {note}")
    if data.kind == "table" and not data.target:
        warn(f"{name}: it can be checked; to train on it, give it a `target`.")
    return entry


def announce(name: str, entry: dict[str, Any], *, as_json: bool) -> None:
    if as_json:
        print_json({"name": name, "entry": entry})
    else:
        say(f"Added {name} to {CONFIG_NAME}, with checks for you to edit.")
        say(f"Next: tenfold check {name}")
