import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tenfold.cli.output import warn
from tenfold.config.project import open_project


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    whom = parser.add_mutually_exclusive_group(required=True)
    whom.add_argument("--user", metavar="U", help="for this user")
    whom.add_argument("--all", action="store_true", help="for every user")
    whom.add_argument("--ratings", type=Path, metavar="FILE", help="for a newcomer with these")
    parser.add_argument(
        "-n", type=int, default=10, metavar="N", help="items in a list (default: 10)"
    )
    parser.add_argument("--model", metavar="M", help="another model of the current run")
    parser.add_argument("--by-rating", action="store_true", help="order by predicted rating")
    parser.add_argument("--explain", action="store_true", help="add the users or items behind each")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="a .csv, .parquet or .json file"
    )


def main(arguments: Namespace) -> int:
    from tenfold.cli.tables import export, output_path, show
    from tenfold.serving.recommender import Current

    source = arguments.ratings and arguments.directory / arguments.ratings
    output = output_path(arguments, source)
    current = Current(open_project(arguments.directory), arguments.name)
    model = current.model(arguments.model, by_rating=arguments.by_rating)
    if source:
        profiles = current.newcomer(model, source)
    else:
        data = model.data
        profiles = data.profiles(None if arguments.all else data.users.known_codes(arguments.user))
    lists = current.lists(model, profiles, arguments.n, arguments.explain)
    if lists.empty:
        warn("The model has nothing new to suggest.")
    if output or arguments.all or arguments.json or not sys.stdout.isatty():
        export(lists, output, as_json=arguments.json, key="recommendations")
    else:
        show(lists)
    return 0
