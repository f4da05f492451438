from argparse import ArgumentParser, Namespace

from tenfold.cli.add import add, announce
from tenfold.cli.output import clear_progress, print_json, say, warn
from tenfold.config.project import open_project
from tenfold.config.read import ReadSettings
from tenfold.errors import ConfigError
from tenfold.store.downloads import PUBLISHED, download


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=PUBLISHED, metavar="NAME", help=", ".join(PUBLISHED))
    parser.add_argument("--url", help="a mirror of the publisher's zip file")
    parser.add_argument("--sha256", metavar="HASH", help="the checksum of a newer edition")


def main(arguments: Namespace) -> int:
    project, name = open_project(arguments.directory), arguments.name
    source, path = PUBLISHED[name], project.root / "data" / "raw" / f"{name}.zip"
    known = project.settings.datasets.get(name)
    if known and project.root / known.path != path:
        raise ConfigError(f"tenfold.toml already has a data set called {name!r}.", "Rename it.")
    warn(f"{name}: {source.terms} The README in the download has the full terms.")
    expected = arguments.sha256 or source.sha256
    digest = download(arguments.url or source.url, path, expected)
    if not expected:
        warn(f"{name}: no checksum is known for this file. Its SHA-256 is {digest}.")
    clear_progress()
    if not known:
        announce(name, add(project, name, path, ReadSettings()), as_json=arguments.json)
    elif arguments.json:
        print_json({"name": name, "entry": known})
    else:
        say(f"{name} is in {known.path}.")
    return 0
