from argparse import ArgumentParser, Namespace
from pathlib import Path

from tenfold.cli.output import print_json, show_error
from tenfold.config.project import open_project
from tenfold.config.source import SourceSettings
from tenfold.errors import ChecksFailedError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("file", metavar="FILE", help="the new rows: a file, a folder or a glob")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="a .csv, .parquet or .json file"
    )
    parser.add_argument("--explain", action="store_true", help="add the reasons for each row")
    parser.add_argument("--model", metavar="M", help="another model of the current run")
    parser.add_argument(
        "--no-check", action="store_false", dest="check", help="go on if the rows fail their checks"
    )


def main(arguments: Namespace) -> int:
    from tenfold.cli.tables import export, output_path
    from tenfold.serving.prediction import current_model, named_source, rows_of
    from tenfold.sources.opening import local_inputs

    source = SourceSettings(path=arguments.file)
    output = output_path(arguments, *local_inputs(source, arguments.directory))
    model = current_model(open_project(arguments.directory), arguments.name, arguments.model)
    rows = rows_of(model, named_source(arguments.file, arguments.directory))
    try:
        tables = model.scored(rows, explain=arguments.explain, check=arguments.check)
        export(tables, output, as_json=arguments.json, key="predictions")
    except ChecksFailedError as error:
        show_error(str(error))
        if arguments.json:
            print_json({"status": "failed_checks", "failed_checks": error.failed_checks})
        return 1
    return 0
