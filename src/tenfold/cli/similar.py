from argparse import ArgumentParser, Namespace

from tenfold.cli.output import print_json, say, warn
from tenfold.config.project import open_project


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--user", metavar="U")
    what.add_argument("--item", metavar="I", help="its id or its title")
    what.add_argument("--tag", metavar="T", help="gives similar tags, and the tag's links")
    parser.add_argument("-n", type=int, default=10, metavar="N", help="how many (default: 10)")
    parser.add_argument(
        "--similarity", default="tanimoto", metavar="S", help="for users and items (tanimoto)"
    )


def main(arguments: Namespace) -> int:
    from tenfold.cli.tables import records, show
    from tenfold.serving.recommended_items import explore_tag
    from tenfold.serving.recommender import RunRecommender

    project, side = open_project(arguments.directory), "item" if arguments.user is None else "user"
    if arguments.tag is not None:
        tables = explore_tag(project, arguments.name, arguments.tag, arguments.n)
    else:
        current, wanted = RunRecommender.current(project, arguments.name), getattr(arguments, side)
        tables = {f"{side}s": current.similar(side, wanted, arguments.n, arguments.similarity)}
    if next(iter(tables.values())).empty:
        warn("Nothing has a similarity above 0 to it, by this measure.")
    if arguments.json:
        print_json({name: records(table) for name, table in tables.items()})
        return 0
    for place, table in enumerate(tables.values()):
        if place:
            say()
        show(table)
    return 0
