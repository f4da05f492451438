"""Checking rows that are about to be scored against the data that the model was trained on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.config.checks import Check
from tenfold.quality import named_expectations
from tenfold.quality.dataset import Dataset
from tenfold.quality.drift import Measure, Reference
from tenfold.quality.engine import Engine
from tenfold.quality.gross_faults import gross_faults
from tenfold.quality.places import MOST_SAMPLES, row_samples
from tenfold.quality.profile import describe, profile_tables
from tenfold.quality.results import Finding, Validated
from tenfold.quality.row_rules import Breaches, RowRules
from tenfold.quality.rules import Rule, rules_of
from tenfold.quality.series import Column
from tenfold.quality.sketches import RunningSketches, Sketch, sketch_of
from tenfold.readers.reading import Reading

FEWEST_ROWS = 50  # fewer say too little of where they came from


@dataclass(frozen=True)
class BatchVerdict:
    rows: int
    faults: list[Finding]  # reasons to score nothing
    warnings: list[Finding]
    moved: list[str]  # the columns that have drifted, the most important first
    profile: pd.DataFrame  # a row for each column

    @property
    def passed(self) -> bool:
        return not self.faults


@dataclass
class _Tally:
    """Of the rows that break one rule."""

    count: int = 0
    samples: tuple[str, ...] = ()
    obstacle: str | None = None


class Guard:
    """Takes the new rows batch by batch, and then gives one verdict on them all.

    `importances` has each column that the model reads, on any scale. Of `checks`, only those that
    judge a row alone apply, and none of the `target`. Rows that break them are a fault, unless
    they are few enough for the share that `quarantine` allows in training.
    """

    def __init__(
        self,
        validated: Validated,
        checks: list[Check],
        importances: Mapping[str, float],
        *,
        target: str | None = None,
        quarantine: float = 0.0,
    ) -> None:
        self._reference = Reference(validated, "the training data")
        self._importances, self._quarantine = importances, quarantine
        self._rules = [r for r in rules_of(checks) if _is_of_a_row(r) and target not in r.columns]
        self._row_rules = RowRules(self._rules, Engine(), screen=True)
        self._tallies = {rule.place: _Tally() for rule in self._rules}
        self._sketches = RunningSketches()
        self._rows = self._rows_at_fault = 0

    def add(self, frame: pd.DataFrame, lines: pd.DataFrame | None = None) -> None:
        """`frame` is typed as in training. `lines` has each row's `line`, and maybe its `file`."""
        if not len(frame):
            return
        frame = frame.reset_index(drop=True)
        columns = {name: Column(values) for name, values in frame.items()}
        for name in self._importances:
            if name in columns:
                self._sketches.add(sketch_of(columns[name]))
        if lines is None:
            lines = pd.DataFrame({"line": self._rows + 1 + np.arange(len(frame))})
        self._rows += len(frame)
        found = self._row_rules.apply(frame, columns)
        at_fault = np.zeros(len(frame), dtype=bool)
        for rule in self._rules:
            if rule.form == "max_missing" and rule.columns[0] in frame:
                found[rule.place] = Breaches(np.flatnonzero(frame[rule.columns[0]].isna()))
            if breaches := found.get(rule.place):
                self._count(rule, breaches, Reading("table", "", frame, lines))
                at_fault[breaches.rows] |= rule.check.severity == "error"
        self._rows_at_fault += int(at_fault.sum())

    def verdict(self) -> BatchVerdict:
        sketches = self._sketches.whole()
        findings = list(self._broken_rules())
        drifted: list[Measure] = []
        if self._rows >= FEWEST_ROWS:
            known = [each for each in sketches.values() if each.name in self._reference.profiles]
            drifted = list(self._drift(known))
            findings += gross_faults(known, self._reference, self._importances, drifted)
            at_fault = {each.column for each in findings if each.severity == "error"}
            findings += [
                Finding("warning", f"drift_{each.measure}", each.column, 1, each.message)
                for each in drifted
                if each.column not in at_fault
            ]
        return BatchVerdict(
            self._rows,
            [each for each in findings if each.severity == "error"],
            [each for each in findings if each.severity != "error"],
            list(dict.fromkeys(str(each.column) for each in drifted)),
            profile_tables(list(map(describe, sketches.values())))[Validated.profile],
        )

    def _count(self, rule: Rule, breaches: Breaches, batch: Reading) -> None:
        tally = self._tallies[rule.place]
        for place in range(min(len(breaches.rows), MOST_SAMPLES - len(tally.samples))):
            row = breaches.rows[place : place + 1]
            tally.samples += (row_samples(Dataset.in_memory(batch), row, rule.columns, 1),)
        tally.count += len(breaches.rows)
        tally.obstacle = tally.obstacle or breaches.obstacle

    def _broken_rules(self) -> Iterator[Finding]:
        excused = self._rows_at_fault <= self._quarantine * self._rows
        for rule in self._rules:
            tally, check = self._tallies[rule.place], rule.check
            if tally.count:
                rest = tally.count - len(tally.samples)
                samples = "; ".join([*tally.samples, f"and {rest:,} more"][: tally.count])
                message = rule.broken_in(tally.count)
                severity = "warning" if excused else check.severity
                yield Finding(severity, rule.name, check.column, tally.count, message, samples)
            elif tally.obstacle:  # it could be applied in training, so this is no fault of the rows
                message = rule.not_applicable(tally.obstacle)
                yield Finding("warning", rule.name, check.column, 0, message)

    def _drift(self, columns: list[Sketch]) -> Iterator[Measure]:
        for column in sorted(columns, key=lambda each: -self._importances[each.name]):
            measures = self._reference.of_column(column, may_change_type=True)
            yield from (measure for measure in measures if measure.drifted)


def _is_of_a_row(rule: Rule) -> bool:
    if rule.form == "max_missing":
        return rule.check.max_missing == 0
    return rule.scope == "row" and named_expectations.mostly(rule.check) == 1
