from argparse import ArgumentParser, Namespace

from tenfold.cli.output import print_json, say
from tenfold.config.project import open_project
from tenfold.errors import ConfigError
from tenfold.registry.prune import prune
from tenfold.registry.records import open_histories


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="default: every data set")
    parser.add_argument(
        "--keep", type=int, default=20, metavar="N", help="the newest runs to keep (default: 20)"
    )
    parser.add_argument("--dry-run", action="store_true", help="only say what would go")


def main(arguments: Namespace) -> int:
    if arguments.keep < 1:
        raise ConfigError("`--keep` must be at least 1.")
    project = open_project(arguments.directory)
    pruned = [
        prune(project, history, arguments.keep, dry_run=arguments.dry_run)
        for history in open_histories(project, arguments.name)
    ]
    if not arguments.dry_run and any(each.bytes for each in pruned):
        from tenfold.pipeline.pages import write_index

        write_index(project)
    if arguments.json:
        print_json({"dry_run": arguments.dry_run, "datasets": pruned})
        return 0
    verb = "would remove" if arguments.dry_run else "removed"
    for each in pruned:
        amount = f"{len(each.runs)} runs and {len(each.folders)} stages, {each.bytes / 1e6:.1f} MB"
        say(f"{each.name}: {verb} {amount}")
    return 0
