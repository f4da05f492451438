from argparse import ArgumentParser, Namespace
from pathlib import Path

from tenfold.cli.output import print_json, say
from tenfold.config.project import open_project
from tenfold.registry.outputs import checked_output


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--mlflow", type=Path, metavar="DIR", required=True, help="a new folder")


def main(arguments: Namespace) -> int:
    from tenfold.serving.export import export_to_mlflow
    from tenfold.serving.prediction import current_model

    project, folder = open_project(arguments.directory), arguments.directory / arguments.mlflow
    checked_output(project, folder / "MLmodel")
    model = current_model(project, arguments.name)
    export_to_mlflow(model, folder)
    if arguments.json:
        print_json({"name": arguments.name, "run": model.run.id, "path": str(arguments.mlflow)})
    else:
        say(f"{arguments.name}: the model of run {model.run.id} is in {arguments.mlflow}")
    return 0
