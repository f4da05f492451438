from argparse import ArgumentParser, Namespace

from tenfold.api import score_data_set
from tenfold.cli.output import clear_progress, print_json, say, show_error, warn
from tenfold.config.project import open_project
from tenfold.pipeline.result import EXIT_STATUS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "--no-check", action="store_false", dest="check", help="go on if the rows fail their checks"
    )
    parser.add_argument("--force", action="store_true", help="also if nothing has changed")


def main(arguments: Namespace) -> int:
    project, name = open_project(arguments.directory), arguments.name
    result = score_data_set(project, name, check=arguments.check, force=arguments.force)
    clear_progress()
    if result.unchanged:
        warn(f"{name}: nothing has changed since batch {result.batch}")
    if result.status == "error":
        show_error(f"{name}: {' '.join(result.reasons)}")
    elif result.status == "failed_checks":
        for failed in result.failed_checks:
            warn(f"{name}: {failed.line}")
        warn(f"{name}: nothing was written. If the rows are right, go on with `--no-check`.")
    if arguments.json:
        print_json(result)
    elif result.output:
        say(f"{name}: {result.rows:,} rows in {result.output}, by the model of run {result.run}")
    return EXIT_STATUS[result.status]
