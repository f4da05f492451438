"""The verdicts of the user's rules on the whole of the data."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from tenfold.config.checks import Check
from tenfold.config.mistakes import suggest
from tenfold.quality import large_columns
from tenfold.quality import named_expectations as named
from tenfold.quality.clock import fresh_since, newest_time
from tenfold.quality.dataset import NO_ROWS, Rows
from tenfold.quality.drift import same_kind
from tenfold.quality.engine import Engine, NotApplicableError, Verdict
from tenfold.quality.hashing import MISSING_KEY
from tenfold.quality.outcome import Outcome, counted, listed, percent, shortened
from tenfold.quality.parts import key_name
from tenfold.quality.places import MOST_SAMPLES, group_samples
from tenfold.quality.profile import spell_time
from tenfold.quality.profiled_data import ProfiledData
from tenfold.quality.repeats import Repeats
from tenfold.quality.row_rules import is_judged_by_rows
from tenfold.quality.rules import Rule
from tenfold.quality.series import Column

_ON_VALUES = ("type", "range", "values", "pattern", "unique", "references")
# Beyond so many rows with equal keys, a chance collision cannot have decided the verdict.
_MOST_CONFIRMED = 200_000
_NO_KEYS = pd.Index([], dtype="str")


class UserChecks:
    """`keys` has the values of each column that a `references` check names, as text."""

    def __init__(
        self, profiled: ProfiledData, engine: Engine, now: float, keys: dict[str, pd.Index]
    ) -> None:
        self._profiled, self._data, self._sketches = profiled, profiled.data, profiled.sketches
        self._engine, self._now, self._keys = engine, now, keys

    def outcomes(self, rules: list[Rule]) -> Iterator[Outcome]:
        for rule in rules:
            check = rule.check
            run: Callable[[Rule], Outcome] = getattr(self, f"_{rule.form}")
            try:
                obstacle = self._obstacle(rule)
                outcome = Outcome("", False, obstacle) if obstacle else run(rule)
            except NotApplicableError as error:
                outcome = Outcome("", False, rule.not_applicable(str(error)))
            column = outcome.column or check.column
            yield replace(outcome, check=rule.name, column=column, severity=check.severity)

    def _obstacle(self, rule: Rule) -> str | None:
        """Why a rule fails unseen. Great Expectations passes most checks of nothing."""
        for name in rule.columns:
            if name not in self._sketches:
                return f"There is no column {name!r}. {suggest(name, self._data.columns)}".strip()
        if not self._data.rows:
            where = f" in {rule.columns[0]!r}" if rule.columns else ""
            return f"There are no rows to check{where}."
        is_named = rule.form == "expectation"
        on_values = named.needs_values(rule.check) if is_named else rule.form in _ON_VALUES
        if on_values and rule.check.max_missing != 1:
            for name in rule.columns:
                if not self._sketches[name].present:
                    return f"{name!r} is empty, so there are no values to check."
        return None

    def _column(self, rule: Rule) -> Outcome:
        return Outcome("", True, f"There is a column {rule.check.column!r}.")

    def _by_rows(self, rule: Rule) -> Outcome:
        breaches = self._profiled.breaches(rule.place)
        if breaches.obstacle:
            raise NotApplicableError(breaches.obstacle)
        return _short_form_outcome(rule, breaches.rows)

    _range = _values = _pattern = _by_rows

    def _type(self, rule: Rule) -> Outcome:
        wanted, column = str(rule.check.type), self._sketches[rule.columns[0]]
        if is_judged_by_rows(rule.check, column.type):
            return replace(self._by_rows(rule), removable=False)
        if same_kind(column.type, wanted):
            return Outcome("", True, f"{column.name!r} is of type {wanted}.")
        if (wanted == "nominal" and column.name in self._data.head.declared) or not column.present:
            return Outcome("", True, f"{column.name!r} has no values of another type.")
        message = f"{column.name!r} is of type {column.type}, not {wanted}."
        return Outcome("", False, f"{message} `read.types` says how to read a column.")

    def _unique(self, rule: Rule) -> Outcome:
        # With `max_missing`, gaps are that check's affair.
        repeats, rows = self._repeated(rule, with_gaps=rule.check.max_missing is None)
        if 0 < len(rows) <= _MOST_CONFIRMED:
            codes = Column(self._data.take(rows, rule.columns).iloc[:, 0]).codes
            rows = rows[self._engine.unexpected(codes, "expect_column_values_to_be_unique")]
        outcome = _short_form_outcome(rule, rows)
        if outcome.passed:
            return outcome
        groups = repeats.first_groups(rows, MOST_SAMPLES)
        return replace(outcome, samples=group_samples(self._data, groups, rule.columns, len(rows)))

    def _repeated(self, rule: Rule, *, with_gaps: bool) -> tuple[Repeats, Rows]:
        repeats = Repeats(lambda: self._profiled.keys(key_name(rule)), self._data.rows)
        return repeats, repeats.rows(None if with_gaps else repeats.keys != MISSING_KEY)

    def _max_missing(self, rule: Rule) -> Outcome:
        column, most = self._sketches[rule.columns[0]], float(rule.check.max_missing or 0)
        share = column.missing / column.rows
        # Not through `mostly`: 1 - 0.7 is over 0.3, which would fail a share right on the limit.
        if not column.missing or self._engine.within(share, high=most):
            message = f"{column.name!r} is missing in at most {percent(most)} of rows."
            return Outcome("", True, message)
        message = (
            f"{column.name!r} is missing in {counted(column.missing, 'row')} ({percent(share)}); "
            f"the most allowed is {percent(most)}."
        )
        return Outcome("", False, message, rows=self._data.missing_rows(column.name))

    def _row_count(self, rule: Rule) -> Outcome:
        return row_count(rule.check, self._data.rows, self._engine)

    def _fresh(self, rule: Rule) -> Outcome:
        check = rule.check
        newest = newest_time(self._profiled.latest_times, check.column)
        if newest is None:
            raise NotApplicableError("there are no dates.")
        passed = self._engine.within(newest, low=fresh_since(str(check.fresh), self._now))
        subject = f"The latest {check.column!r}" if check.column else "The latest time"
        age = f"{'at most' if passed else 'more than'} {check.fresh} old"
        return Outcome("", passed, f"{subject} is {spell_time(newest)}, which is {age}.")

    def _references(self, rule: Rule) -> Outcome:
        known, sketch = (
            self._keys.get(str(rule.check.references), _NO_KEYS),
            self._sketches[rule.columns[0]],
        )

        def unknown(labels: pd.Series) -> Rows:
            return np.flatnonzero(known.get_indexer(labels) < 0)

        rows = NO_ROWS
        if sketch.is_ordered or not sketch.is_exact or sketch.counts[unknown(sketch.labels)].any():
            rows = self._data.rows_where(sketch.name, lambda c: c.rows_with(unknown(c.labels)))
        return _short_form_outcome(rule, rows)

    def _expectation(self, rule: Rule) -> Outcome:
        check = rule.check
        if rule.scope == "whole":
            return self._on_whole_columns(rule)
        if rule.scope == "key":
            _, rows = self._repeated(rule, with_gaps=False)
            if 0 < len(rows) <= _MOST_CONFIRMED:
                suspects = self._data.take(rows, rule.columns)
                rows = rows[named.judge(check, suspects, self._engine).blamed()]
            return _named_outcome(rule, not len(rows), rows)
        found = self._profiled.breaches(rule.place)
        if found.obstacle:
            raise NotApplicableError(found.obstacle)
        if not found.selected and named.condition_of(check):
            return _nothing_selected(rule)
        passed = named.holds_mostly(check, len(found.rows), found.considered)
        outcome = _named_outcome(rule, passed, found.rows)
        if not passed and named.judges_spelling(check) and self._holds_dates(rule):
            hint = 'Dates are judged as 2024-01-31, unless `read.types` makes the column "text".'
            return replace(outcome, message=f"{outcome.message} {hint}")
        return outcome

    def _holds_dates(self, rule: Rule) -> bool:
        return self._sketches[rule.columns[0]].type == "date"

    def _on_whole_columns(self, rule: Rule) -> Outcome:
        check, data = rule.check, self._data
        verdict: Verdict | None
        if named.judges_layout(check):
            verdict = named.judge(check, data.head.frame, self._engine)
        elif not (verdict := self._without_the_columns(rule)):
            frame = data.whole(named.columns_to_read(check, data.columns) or data.columns[:1])
            conditional = rule.columns and named.condition_of(check)
            if conditional and not named.selects_rows(check, frame, self._engine):
                return _nothing_selected(rule)
            verdict = named.judge(check, frame, self._engine)
        return _named_outcome(rule, verdict.passed, verdict.rows, verdict.observed)

    def _without_the_columns(self, rule: Rule) -> Verdict | None:
        check, data = rule.check, self._data
        if named.condition_of(check) or len(rule.columns) > 1:
            return None
        if not rule.columns:
            return large_columns.judge_row_count(check, data.rows, self._engine)
        if data.rows <= large_columns.MOST_ROWS_AT_ONCE:
            return None
        sketch = self._sketches[rule.columns[0]]
        return large_columns.LargeColumn(data, sketch, self._engine).judge(check)


def row_count(check: Check, rows: int, engine: Engine) -> Outcome:
    bounds = ("at least", check.min_rows), ("at most", check.max_rows)
    wanted = " and ".join(f"{word} {bound:,}" for word, bound in bounds if bound is not None)
    passed = engine.within(rows, check.min_rows, check.max_rows)
    message = f"The data has {counted(rows, 'row')}, and must have {wanted}."
    return Outcome("row_count", passed, message, severity=check.severity)


def _short_form_outcome(rule: Rule, rows: Rows) -> Outcome:
    if len(rows):
        return Outcome("", False, rule.broken_in(len(rows)), rows=rows)
    return Outcome("", True, f"Every {rule.columns[0]!r} is {rule.wanted}.")


def _named_outcome(rule: Rule, passed: bool, rows: Rows, observed: object = None) -> Outcome:
    names = rule.columns
    subject, column = listed(names) or "The table", names[0] if len(names) == 1 else None
    if passed:
        return Outcome("", True, f"{subject}: {rule.name} holds.", column)
    shown = ", ".join(map(str, observed)) if isinstance(observed, list) else str(observed)
    found = "" if observed is None else f"; found {shortened(shown)}"
    message = rule.broken_in(len(rows)) if len(rows) else f"{subject}: {rule.name} fails{found}."
    return Outcome("", False, message, column, rows=rows, shown=names)


def _nothing_selected(rule: Rule) -> Outcome:
    message = f"No row meets the condition of {rule.name}, so there are no values to check."
    return Outcome("", False, f"{listed(rule.columns)}: {message}")
