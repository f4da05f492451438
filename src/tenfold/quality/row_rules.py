"""Applying the rules that judge each row alone, to one batch at a time."""

import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tenfold.config.checks import Check
from tenfold.quality import named_expectations
from tenfold.quality.dataset import NO_ROWS, Rows, beyond
from tenfold.quality.engine import Engine, NotApplicableError
from tenfold.quality.rules import Rule, allowed_labels
from tenfold.quality.series import Column, parse_numbers
from tenfold.readers.words import TRUTHS

_LEADING_FLAGS = re.compile(r"(?:\(\?[aimsux]+\))*")
_MANY_LABELS = 1_000


@dataclass(frozen=True)
class Breaches:
    """The rows that break a rule."""

    rows: Rows
    selected: int = 0  # see `Verdict`
    considered: int = 0
    obstacle: str | None = None  # why the rule could not be applied


class RowRules:
    """A short form gives Great Expectations a column's extremes or distinct values, not its rows.

    With `screen`, it gets only those that look wrong, so clean data does not wait for its import.
    """

    def __init__(self, rules: list[Rule], engine: Engine, *, screen: bool = False) -> None:
        self.rules = [rule for rule in rules if rule.scope == "row"]
        self._engine, self._screen = engine, screen

    def apply(self, batch: pd.DataFrame, columns: dict[str, Column]) -> dict[int, Breaches]:
        """By each rule's place. A rule is left out if the batch lacks one of its columns."""
        rules = [rule for rule in self.rules if columns.keys() >= set(rule.columns)]
        found = self._ranges([rule for rule in rules if rule.form == "range"], columns)
        for rule in (rule for rule in rules if rule.form != "range"):
            try:
                found[rule.place] = self._apply(rule, batch, columns[rule.columns[0]])
            except NotApplicableError as error:
                found[rule.place] = Breaches(NO_ROWS, obstacle=str(error))
        return found

    def _apply(self, rule: Rule, batch: pd.DataFrame, column: Column) -> Breaches:
        if rule.form == "expectation":
            given = batch[named_expectations.columns_to_read(rule.check, list(batch))]
            verdict = named_expectations.judge(rule.check, given, self._engine)
            return Breaches(verdict.blamed(), verdict.selected, verdict.considered)
        find = {"type": self._type, "values": self._values, "pattern": self._pattern}[rule.form]
        labels = find(rule.check, column)
        return Breaches(column.rows_with(labels) if len(labels) else NO_ROWS)

    def _ranges(self, rules: list[Rule], columns: dict[str, Column]) -> dict[int, Breaches]:
        """One expectation judges them all, by how far each column's extremes are from its ends."""
        dates = Breaches(
            NO_ROWS, obstacle="it holds dates. Use expect_column_values_to_be_between."
        )
        found = {r.place: dates for r in rules if columns[r.columns[0]].type == "date"}
        ranges = {
            rule.place: (_numbers(columns[rule.columns[0]]), *bounds(rule.check))
            for rule in rules
            if rule.place not in found
        }
        margins = [
            min(float(np.fmin.reduce(numbers)) - low, high - float(np.fmax.reduce(numbers)))
            for numbers, low, high in ranges.values()
        ]
        suspect = not self._screen or any(margin < 0 for margin in margins)
        broken = self._engine.outside(margins, low=0) if suspect else NO_ROWS
        for index, place in enumerate(ranges):
            found[place] = Breaches(beyond(*ranges[place]) if index in broken else NO_ROWS)
        return found

    def _type(self, check: Check, column: Column) -> Rows:
        if not is_judged_by_rows(check, column.type):
            return NO_ROWS
        if check.type == "boolean":
            return self._not_among(column.labels.str.lower().array, list(TRUTHS))
        return self._not_among(np.isnan(parse_numbers(column.labels)), [False])

    def _values(self, check: Check, column: Column) -> Rows:
        values = column.uniques if column.type == "number" else column.labels
        return self._not_among(values, allowed_values(check, column.type))

    def _not_among(self, values: Any, allowed: list[Any]) -> Rows:
        values = pd.Series(values)
        places = np.arange(len(values))
        if self._screen or len(values) > _MANY_LABELS:
            places = places[~values.isin(allowed)]
        name = "expect_column_values_to_be_in_set"
        return places[self._engine.unexpected(values.take(places), name, value_set=allowed)]

    def _pattern(self, check: Check, column: Column) -> Rows:
        labels, pattern = column.labels, str(check.pattern)
        places = np.arange(len(labels))
        if self._screen or len(labels) > _MANY_LABELS:
            places = places[~_surely_match(labels, pattern)]
        name, regex = "expect_column_values_to_match_regex", whole_value_regex(pattern)
        return places[self._engine.unexpected(labels.take(places), name, regex=regex)]


def is_judged_by_rows(check: Check, kind: str) -> bool:
    """Whether a `type` check of a column of that kind blames rows, and not the whole column."""
    return check.type == "boolean" or (check.type == "number" and kind in ("nominal", "text"))


def bounds(check: Check) -> tuple[float, float]:
    """Infinity is in no range."""
    most = sys.float_info.max
    return -most if check.min is None else check.min, most if check.max is None else check.max


def allowed_values(check: Check, kind: str) -> list[Any]:
    """As numbers for a column of numbers, and else as its labels."""
    labels = allowed_labels(check)
    if kind == "number":
        if all(isinstance(value, int) for value in check.values or []):
            return list(check.values or [])
        return parse_numbers(pd.Series(labels, dtype="str")).tolist()
    if kind == "boolean":  # the file's own spelling is gone
        return [str(TRUTHS.get(label.lower(), label)).lower() for label in labels]
    return labels


def whole_value_regex(pattern: str) -> str:
    body = _LEADING_FLAGS.sub("", pattern, count=1)
    # The lookahead makes pandas use Python's `re`; pyarrow's \w and \d know only ASCII.
    return rf"{pattern.removesuffix(body)}\A(?=(?:{body})\Z)"


def _surely_match(labels: pd.Series, pattern: str) -> NDArray[np.bool_]:
    """By pyarrow, which is far quicker than `re`, where the two cannot disagree."""
    if "[:" not in pattern and "{," not in pattern and pattern.isascii():
        with suppress(pa.ArrowInvalid):  # it has no lookaround
            text = pa.array(labels)
            matched = pc.match_substring_regex(text, f"^(?:{pattern})$")
            return np.asarray(pc.and_(matched, pc.ascii_is_printable(text)))
    return np.zeros(len(labels), dtype=bool)


def _numbers(column: Column) -> NDArray[np.float64]:
    if column.is_ordered:
        return column.numbers
    return np.where(np.isnan(column.numbers) & (column.codes >= 0), np.inf, column.numbers)
