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
    parser.add_argument("--group", metavar="COL", help="keep each of its values in one fold")
    parser.add_argument("--time", metavar="COL", help="test forward in time, by this column")
    parser.add_argument("--ignore", action="append", metavar="COL", help="leave this column out")
    parser.add_argument("--metric", metavar="M", help="choose the best model by this")
    parser.add_argument(
        "--no-promote", action="store_false", dest="promote", help="leave the current model alone"
    )


def main(arguments: Namespace) -> int:
    keys = "target models folds seed group time ignore metric promote force"
    options = {key: getattr(arguments, key) for key in keys.split()}
    results = run_all("run", arguments.names, arguments.directory, options)
    show_results(
        results, arguments.directory, as_json=arguments.json, experiment=not arguments.promote
    )
    return exit_status(results)
