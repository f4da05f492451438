import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import msgspec

from tenfold.cli.output import print_json, say, warn
from tenfold.config.job import Job
from tenfold.config.project import CONFIG_NAME, Project, name_for, open_project
from tenfold.config.read import ReadSettings
from tenfold.config.secrets import has_secret
from tenfold.config.settings import DatasetSettings
from tenfold.config.source import SourceSettings, SqlSettings, is_address, last_name
from tenfold.errors import ConfigError
from tenfold.registry.names import refuse_shared_name

_ROLES = ("user", "item", "rating", "weight")
_SPELLING = ("kind", "encoding", "decimal", "day_first", "zone", "sheet")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", metavar="PATH", help="a file, folder, pattern, or address such as s3://"
    )
    parser.add_argument("--target", metavar="COL", help="the column to predict")
    parser.add_argument("--name", metavar="NAME", help="default: the file's stem")
    query = parser.add_argument_group("a query in place of PATH")
    query.add_argument("--sql", metavar="QUERY", help="needs --name, and one of the next two")
    query.add_argument("--url", help="the database, such as sqlite:///shop.db")
    query.add_argument("--url-env", metavar="VARIABLE", help="the variable that holds the address")
    roles = parser.add_argument_group("the columns of ratings, or of a shop's log")
    for role in _ROLES:
        about = "a quantity, or a count of plays" if role == "weight" else None
        roles.add_argument(f"--{role}", metavar="COL", help=about)
    how = parser.add_argument_group("where the file alone does not tell")
    how.add_argument("--kind", choices=("table", "ratings"))
    how.add_argument("--encoding", metavar="E", help="such as cp1252; default: UTF-8")
    how.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    how.add_argument("--day-first", action="store_const", const=True, help="1/2/2024 is February")
    how.add_argument("--month-first", action="store_const", const=False, dest="day_first")
    how.add_argument("--zone", help="of times that have none, such as Europe/Paris")
    how.add_argument("--sheet", metavar="NAME", help="default: the largest")


def main(arguments: Namespace) -> int:
    given = {key: getattr(arguments, key) for key in (*_SPELLING, *_ROLES)}
    if any(given[role] for role in _ROLES):
        if arguments.kind == "table":
            raise ConfigError("A table has no user, item, rating or weight.", "Leave out --kind.")
        given["kind"] = "ratings"
    project = open_project(arguments.directory)
    source = _source(project, arguments)
    name = arguments.name or _name(project, source)
    if not arguments.name and name not in project.settings.datasets:
        settings = DatasetSettings(path=source.path)
        refuse_shared_name(Job(project, name, settings, named_after_file=True))
    entry = add(project, name, source, ReadSettings(**given), arguments.target)
    announce(name, entry, as_json=arguments.json)
    return 0


def _source(project: Project, arguments: Namespace) -> SourceSettings:
    path, addresses = arguments.path, sum(map(bool, (arguments.url, arguments.url_env)))
    if bool(path) == bool(arguments.sql) or addresses != bool(arguments.sql):
        raise ConfigError("Give a PATH, or else --sql with either --url or --url-env.")
    if has_secret(path or arguments.url or ""):  # it would be written down, and printed
        raise ConfigError(
            "An address on the command line cannot hold a password or a token.",
            "Put the credentials in the environment. For a database, use --url-env.",
        )
    if path:
        where = path if is_address(path) else _local_path(project, arguments.directory / path)
        return SourceSettings(path=where)
    url = arguments.url
    if url and url.startswith("sqlite:///") and not url.startswith("sqlite:////"):
        file = arguments.directory / url.removeprefix("sqlite:///")
        url = f"sqlite:///{_local_path(project, file)}"
    try:
        return SourceSettings(sql=SqlSettings(arguments.sql, url, arguments.url_env))
    except ValueError as error:
        raise ConfigError(f"{error}.") from None


def _local_path(project: Project, path: Path) -> str:
    """From the project, and through any link to the file, which may later point elsewhere."""
    path = path.absolute()
    return project.relative(path.parent.resolve() / path.name)


def _name(project: Project, source: SourceSettings) -> str:
    if source.sql:
        raise ConfigError("A query needs a name.", "Give it one with --name.")
    path = Path(os.path.normpath(project.root / source.path))
    is_here = not source.is_remote and path.exists()
    place = source.path if source.is_remote else str(path)
    return name_for(path if is_here else Path(last_name(place)))


def add(
    project: Project,
    name: str,
    source: SourceSettings | Path,
    settings: ReadSettings,
    target: str | None = None,
) -> dict[str, Any]:
    from tenfold.config.editing import add_dataset
    from tenfold.quality.suggesting import suggest_entry
    from tenfold.sources.batches import read_whole
    from tenfold.sources.opening import open_source

    if isinstance(source, Path):
        source = SourceSettings(path=_local_path(project, source))
    opened = open_source(source, project.root, settings, wait=False)
    data = read_whole(opened, settings, target, shown_as=source.label)
    entry = msgspec.to_builtins(source) | suggest_entry(data, settings)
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
