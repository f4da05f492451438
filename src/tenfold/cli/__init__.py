"""The command line.

Each command is a module with `add_arguments(parser)` and `main(arguments) -> int`. Only the chosen
one is imported. Every command gets `arguments.directory` (`-C`), `.json` and `.quiet`.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

from tenfold import __version__
from tenfold.runtime.exits import exit_after

COMMANDS = {
    "init": "start a project with the bundled examples",
    "add": "add a data set to tenfold.toml, with inferred types and checks",
    "fetch": "download a public data set and add it",
    "run": "check, train, evaluate and report",
    "check": "ingest and validate only",
    "report": "rebuild reports from stored Parquet",
    "verify": "recompute a run from its stored input and compare",
    "predict": "score new rows with the current model",
    "score": "check and score a data set's configured input, and write the output",
    "export": "write the current model as an MLflow model",
    "recommend": "top items for one user, everyone or a newcomer",
    "similar": "nearest users, items or tags",
    "runs": "list past runs",
    "diff": "what differs between two runs",
    "promote": "make a run's model current",
    "rollback": "go back to the previous model",
    "prune": "remove old runs",
    "serve": "run the schedules, with Prefect's UI",
}
_WARM_COMMANDS = {"run", "check", "predict", "score", "verify", "report", "recommend", "similar"}
_INTERRUPTED = 130


def command_line() -> None:
    """`main` as a whole process, which beside `tenfold serve` is a warm child."""
    words, status = sys.argv[1:], None
    if (chosen := _peek(words)).command in _WARM_COMMANDS:
        from tenfold.runtime.warm.client import run_warm

        status = run_warm(chosen.directory, f"{__name__}:main", words)
    exit_after(lambda: main(words) if status is None else status)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = _parser(_peek(words).command).parse_args(words)
    # `serve` has no end to wait for, so it keeps quiet by itself.
    held = arguments.quiet and arguments.command != "serve"
    return _run_quietly(arguments) if held else _run(arguments)


def _run_quietly(arguments: argparse.Namespace) -> int:
    """Holds the output back, and shows it only if something is wrong."""
    out, errors = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with redirect_stdout(out), redirect_stderr(errors):
        status = _run(arguments)
    if status:
        sys.stderr.write(errors.getvalue())
        out.seek(0)
        sys.stdout.buffer.write(out.buffer.read())
    return status


def _run(arguments: argparse.Namespace) -> int:
    from tenfold.cli.output import show_error, showing_progress
    from tenfold.errors import describe_error

    try:
        with showing_progress():
            status: int = import_module(f"tenfold.cli.{arguments.command}").main(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:  # never status 1, which means failed checks
        if os.environ.get("TENFOLD_DEBUG"):
            raise
        show_error(describe_error(error), as_json=arguments.json)
        return 2
    return status


def _peek(words: list[str]) -> argparse.Namespace:
    """The command and the folder, before the command's own module is imported."""
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    _add_directory(parser, Path())
    parser.add_argument("command", nargs="?")
    try:
        return parser.parse_known_args(words)[0]
    except argparse.ArgumentError:  # the whole parser will say what is wrong
        return argparse.Namespace(command=None)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tenfold",
        description="From a data file to a checked, cross-validated, reported model.",
        epilog="Exit status: 0 done; 1 failed checks, or a difference found; "
        "2 unusable input; 3 trained, but the previous model was kept.",
    )
    parser.add_argument("--version", action="version", version=f"tenfold {__version__}")
    _add_directory(parser, Path())
    _add_quiet(parser, False)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, job in COMMANDS.items():
        command = commands.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}.")
        if name == chosen:
            import_module(f"tenfold.cli.{name}").add_arguments(command)
            command.add_argument("--json", action="store_true", help="print the result as JSON")
            _add_quiet(command, argparse.SUPPRESS)
            _add_directory(command, argparse.SUPPRESS)
    return parser


def _add_directory(parser: argparse.ArgumentParser, default: Any) -> None:
    parser.add_argument(
        "-C", dest="directory", type=Path, default=default, metavar="DIR", help="work in DIR"
    )


def _add_quiet(parser: argparse.ArgumentParser, default: Any) -> None:
    parser.add_argument(
        "-q", "--quiet", action="store_true", default=default, help="print nothing if all is well"
    )
