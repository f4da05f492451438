from argparse import ArgumentParser, Namespace
from pathlib import Path

from tenfold.api import run_all
from tenfold.cli.output import warn
from tenfold.cli.results import show_results
from tenfold.cli.run import add_data_arguments
from tenfold.config.job import make_job
from tenfold.config.project import Project, open_project
from tenfold.errors import ConfigError
from tenfold.pipeline.result import Result, exit_status
from tenfold.quality.results import Validated
from tenfold.registry.outputs import checked_output, write_output
from tenfold.store.stages import open_stage


def add_arguments(parser: ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument("--against", metavar="NAME_OR_PATH", help="measure drift from this data")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    parser.add_argument(
        "--write-suite",
        type=Path,
        metavar="FILE",
        help="also write the data set's own checks as a Great Expectations suite",
    )


def main(arguments: Namespace) -> int:
    start, project = arguments.directory, open_project(arguments.directory)
    if arguments.write_suite and len(arguments.names or project.settings.datasets) != 1:
        raise ConfigError("A suite is of one data set.", "Name it: `tenfold check NAME ...`.")
    inputs = [start / name for name in (*arguments.names, arguments.against) if name]
    junit, suite = (
        checked_output(project, start / path, inputs) if path else None
        for path in (arguments.junit, arguments.write_suite)
    )
    options = {key: getattr(arguments, key) for key in ("target", "against", "force")}
    results = run_all("check", arguments.names, start, options)
    if junit:
        write_output(junit, _junit(project, results))
    if suite and results[0].status != "error":
        write_output(suite, _suite(project, results[0]))
    show_results(results, start, as_json=arguments.json)
    return exit_status(results)


def _validated(project: Project, result: Result) -> Validated:
    return open_stage(project.root / result.stages["validate"].path).view(Validated)


def _junit(project: Project, results: list[Result]) -> bytes:
    from tenfold.quality.junit import to_junit

    errors = {each.name: "\n".join(each.reasons) for each in results if each.status == "error"}
    checks = {r.name: _validated(project, r).checks for r in results if r.name not in errors}
    return to_junit(checks, errors).encode()


def _suite(project: Project, result: Result) -> bytes:
    from tenfold.quality.suites import to_suite

    name, configured = result.name, project.settings.datasets
    if name not in configured or not configured[name].checks:
        raise ConfigError(
            f"{name} has no checks of its own to write.", "`tenfold add` suggests some."
        )
    profile = _validated(project, result).profile
    types = dict(zip(profile["column"], profile["type"], strict=True))
    text, left_out = to_suite(name, make_job(project, name).settings.checks, types)
    for rule in left_out:
        of_column = f" of {rule.check.column!r}" if rule.check.column else ""
        warn(f"{name}: a suite cannot hold the `{rule.name}` check{of_column}, so it is left out")
    return text.encode()
