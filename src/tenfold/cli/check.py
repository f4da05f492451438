from argparse import ArgumentParser, Namespace
from pathlib import Path

from tenfold.api import run_all
from tenfold.cli.results import show_results
from tenfold.cli.run import add_data_arguments
from tenfold.config.project import open_project
from tenfold.pipeline.result import Result, exit_status
from tenfold.store.files import write_atomically
from tenfold.store.stages import open_stage


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")


def main(arguments: Namespace) -> int:
    options = {"target": arguments.target, "force": arguments.force}
    results = run_all("check", arguments.names, arguments.directory, options)
    if arguments.junit:
        write_atomically(
            arguments.directory / arguments.junit, _junit(results, arguments.directory)
        )
    show_results(results, arguments.directory, as_json=arguments.json)
    return exit_status(results)


def _junit(results: list[Result], start: Path) -> bytes:
    from tenfold.quality.junit import to_junit

    root = open_project(start).root
    errors = {each.name: "\n".join(each.reasons) for each in results if each.status == "error"}
    checks = {
        each.name: open_stage(root / each.stages["validate"].path).table("checks")
        for each in results
        if each.name not in errors
    }
    return to_junit(checks, errors).encode()
