from argparse import ArgumentParser, Namespace
from typing import Any

from tenfold.cli.output import print_json, print_table, say
from tenfold.config.project import open_project
from tenfold.registry.diff import differences
from tenfold.registry.records import open_history

_WIDEST_CELL = 40


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("runs", nargs=2, metavar="RUN", help="a run's id or number")


def main(arguments: Namespace) -> int:
    history = open_history(open_project(arguments.directory), arguments.name)
    before, after = (history.find(run).summary for run in arguments.runs)
    changes = differences(before, after)
    if arguments.json:
        print_json({"name": history.name, "runs": [before.id, after.id], "changes": changes})
    elif changes:
        rows = ((c.section, c.name, _short(c.before), _short(c.after)) for c in changes)
        print_table(("section", "what", before.id, after.id), rows)
        if before.input_hash != after.input_hash and before.scores and after.scores:
            say("\nThe scores come from different data, so they do not show which model is better.")
    else:
        say("The runs have the same data, settings, versions, checks and scores.")
    return 0


def _short(value: Any) -> str | None:
    if value is None:
        return None
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 3]}..."
