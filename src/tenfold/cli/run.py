from argparse import ArgumentParser, Namespace

from tenfold.api import run_all
from tenfold.cli.results import show_results
from tenfold.pipeline.result import exit_status


def add_data_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME_OR_PATH", help="default: every data set")
    parser.add_argument("--target", metavar="COL", help="the column to predict")
    parser.add_argument("--force", action="store_true", help="reuse no stored stage")


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument(
        "--model", action="append", dest="models", metavar="M", help="only these, and the baseline"
    )
    parser.add_argument("--folds", type=int, metavar="K", help="the number of folds")
    parser.add_argument("--seed", type=int, metavar="S", help="the seed of folds and models")


def main(arguments: Namespace) -> int:
    options = {
        key: getattr(arguments, key) for key in ("target", "models", "folds", "seed", "force")
    }
    results = run_all("run", arguments.names, arguments.directory, options)
    show_results(results, arguments.directory, as_json=arguments.json)
    return exit_status(results)
