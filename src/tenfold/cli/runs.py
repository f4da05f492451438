import time
from argparse import ArgumentParser, Namespace
from typing import Any

from tenfold.cli.output import print_json, print_table, say, warn
from tenfold.config.project import Project, open_project
from tenfold.registry.current import read_registry
from tenfold.registry.records import Run, open_histories
from tenfold.store.documents import DamagedError
from tenfold.store.layout import report_path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="default: every data set")


def main(arguments: Namespace) -> int:
    project = open_project(arguments.directory)
    rows = []
    for history in open_histories(project, arguments.name):
        try:
            current = read_registry(history).current
        except DamagedError as error:
            current = None
            warn(f"{history.name}: {error}")
        for damaged in history.damaged_ids():
            warn(f"{history.name}: the record of run {damaged} is damaged.")
        rows += [_describe(project, run, current) for run in list(history.newest_first())[::-1]]
    if arguments.json:
        print_json({"runs": rows})
    elif rows:
        header = "data set", "run", "started (UTC)", "command", "status", "best", "current"
        print_table(header, map(_table_row, rows), status_column=4)
    else:
        say("Nothing has been run here yet.")
    return 0


def _describe(project: Project, run: Run, current: str | None) -> dict[str, Any]:
    summary = run.summary
    return {
        "name": summary.dataset,
        "run": run.id,
        "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(run.started)),
        "seconds": run.seconds,
        "command": summary.command,
        "status": summary.status,
        "experiment": summary.experiment,
        "current": run.id == current,
        "input_hash": summary.input_hash,
        "winners": summary.winners,
        "reasons": summary.reasons,
        "report": project.relative(report_path(project, summary.dataset, run.id)),
    }


def _table_row(row: dict[str, Any]) -> tuple[str, ...]:
    best = ", ".join(
        winner.model
        if winner.score is None
        else f"{winner.model} {winner.metric} {winner.score:.4f}"
        for winner in row["winners"]
    )
    started, current = row["started"][:16].replace("T", " "), "*" if row["current"] else ""
    return row["name"], row["run"], started, row["command"], row["status"], best, current
