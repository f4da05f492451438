from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("file", type=Path, metavar="FILE", help="the new rows, in any format")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="a .csv, .parquet or .json file"
    )
    parser.add_argument("--explain", action="store_true", help="add the reasons for each class")
    parser.add_argument("--model", metavar="M", help="another model of the current run")


def main(arguments: Namespace) -> int:
    from tenfold.cli.tables import export, output_path
    from tenfold.serving.prediction import predict

    source = arguments.directory / arguments.file
    output = output_path(arguments, source)
    table = predict(
        arguments.name,
        source,
        arguments.directory,
        model=arguments.model,
        explain=arguments.explain,
    )
    export(table, output, as_json=arguments.json, key="predictions")
    return 0
