import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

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
    parser.add_argument("--only", type=Path, metavar="FILE", help="list only the items in it")
    parser.add_argument("--exclude", type=Path, metavar="FILE", help="list none of the items in it")
    parser.add_argument(
        "--repeats", action=BooleanOptionalAction, help="allow items that the user has already"
    )
    parser.add_argument("--model", metavar="M", help="another model of the current run")
    parser.add_argument("--by-rating", action="store_true", help="order by predicted rating")
    parser.add_argument("--explain", action="store_true", help="add the users or items behind each")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="a .csv, .parquet or .json file"
    )


def main(arguments: Namespace) -> int:
    from tenfold.cli.tables import export, output_path, show
    from tenfold.readers.own_ratings import read_items, read_own_ratings
    from tenfold.serving.recommender import RunRecommender

    source, only, exclude = (
        path and arguments.directory / path
        for path in (arguments.ratings, arguments.only, arguments.exclude)
    )
    output = output_path(arguments, source, only, exclude)
    recommender = RunRecommender.current(open_project(arguments.directory), arguments.name)
    options: dict[str, Any] = {
        name: getattr(arguments, name) for name in ("n", "model", "by_rating", "repeats", "explain")
    }
    options |= {"only": only and read_items(only), "exclude": exclude and read_items(exclude)}
    if source:
        lists = recommender.recommend_for(read_own_ratings(source, recommender.scale), **options)
    else:
        lists = recommender.recommend(arguments.user, **options)
    if arguments.user is not None and not recommender.knows(arguments.user):
        warn(f"unknown user {arguments.user!r}: the list is what has been popular lately.")
    if lists.empty:
        warn("The model has nothing new to suggest.")
    if output or arguments.all or arguments.json or not sys.stdout.isatty():
        export(lists, output, as_json=arguments.json, key="recommendations")
    else:
        show(lists)
    return 0
