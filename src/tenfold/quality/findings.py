"""Gathering the checks' outcomes into the tables and facts that are stored."""

from typing import Any

import numpy as np
import pandas as pd

from tenfold.quality.dataset import NO_ROWS, Dataset, Rows, stacked
from tenfold.quality.outcome import Outcome
from tenfold.quality.places import row_samples, values_at
from tenfold.quality.results import Finding, Validated

MOST_STORED_ROWS = 10_000_000  # in all; beyond it, each further check stores its first few
_FIRST_FEW = 1_000
_CHECKS = {
    "check": "str",
    "column": "str",
    "severity": "str",
    "passed": "bool",
    "count": "int64",
    "message": "str",
    "samples": "str",
}


class Findings:
    """Takes outcomes one at a time, so that millions of failing rows are never held twice."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._checks: list[dict[str, Any]] = []
        self._failing: list[tuple[Outcome, Rows]] = []
        self._room = MOST_STORED_ROWS
        self._removable: list[dict[str, Any]] = []
        self.at_fault = np.zeros(data.rows, dtype=bool)  # the rows behind those errors

    def add(self, outcome: Outcome) -> None:
        rows = outcome.rows
        record = {name: getattr(outcome, name) for name in _CHECKS}
        record["count"] = outcome.count or len(rows)
        self._checks.append(record)
        if outcome.passed or not len(rows):
            record["samples"] = None
            return
        record["samples"] = outcome.samples or row_samples(
            self._data, rows, _shown(outcome), len(rows)
        )
        if outcome.severity == "error" and outcome.removable:
            self._removable.append(record)
            self.at_fault[rows] = True
        stored = rows[: max(self._room, _FIRST_FEW)].copy()
        self._room -= len(stored)
        if len(stored) < len(rows):
            record["message"] += f" The first {len(stored):,} are stored."
        brief = Outcome(outcome.check, False, "", outcome.column, shown=outcome.shown)
        self._failing.append((brief, stored))

    @property
    def errors(self) -> int:
        return sum(not each["passed"] and each["severity"] == "error" for each in self._checks)

    @property
    def only_rows_are_at_fault(self) -> bool:
        return 0 < len(self._removable) == self.errors

    def excuse_rows(self) -> None:
        """Turns the errors that a quarantine removes into warnings."""
        for record in self._removable:
            record["severity"] = "warning"
            record["message"] += " Quarantined."

    def failed(self) -> list[Finding]:
        return [
            Finding(**{key: value for key, value in each.items() if key != "passed"})
            for each in self._checks
            if not each["passed"]
        ]

    def tables(self) -> dict[str, pd.DataFrame]:
        checks = pd.DataFrame(self._checks, columns=list(_CHECKS)).astype(_CHECKS)
        return {Validated.checks: checks, Validated.failing_rows: self._failing_rows()}

    def _failing_rows(self) -> pd.DataFrame:
        data, lengths = self._data, [len(rows) for _, rows in self._failing]
        table = {
            key: pd.Categorical(
                pd.array([getattr(outcome, key) for outcome, _ in self._failing], dtype="str")
            ).repeat(lengths)
            for key in ("check", "column")
        }
        table["row"] = np.concatenate([NO_ROWS, *(r for _, r in self._failing)], dtype=np.int64)
        origin = stacked([data.origin(NO_ROWS), *(data.origin(rows) for _, rows in self._failing)])
        table["line"] = origin["line"].array
        values = [values_at(data, rows, _shown(outcome)) for outcome, rows in self._failing]
        table["value"] = pd.concat([pd.Series(dtype="str"), *values], ignore_index=True).array
        if "file" in origin:
            table["file"] = origin["file"].array
        return pd.DataFrame(table, copy=False)


def _shown(outcome: Outcome) -> list[str]:
    return outcome.shown or ([] if outcome.column is None else [outcome.column])
