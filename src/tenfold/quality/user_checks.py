"""The checks that a user writes in `tenfold.toml`."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from tenfold.config.checks import Check
from tenfold.config.mistakes import suggest
from tenfold.config.values import Scalar
from tenfold.errors import ConfigError
from tenfold.quality import named_expectations
from tenfold.quality.clock import fresh_since, newest_time
from tenfold.quality.columns import Column, parse_numbers
from tenfold.quality.drift import same_kind
from tenfold.quality.engine import Engine, NotApplicableError, Rows
from tenfold.quality.outcome import Outcome, counted, listed, number, percent
from tenfold.quality.places import first_groups, group_samples
from tenfold.quality.profile import spell_time
from tenfold.readers.reading import Reading

_ON_VALUES = ("type", "range", "values", "pattern", "unique")
_LEADING_FLAGS = re.compile(r"(?:\(\?[aimsux]+\))*")


def forms_of(check: Check) -> list[str]:
    """The names of what one entry of `checks` asks for."""
    asked = {
        "type": check.type is not None,
        "range": check.min is not None or check.max is not None,
        "values": check.values is not None,
        "pattern": check.pattern is not None,
        "unique": check.unique,
        "max_missing": check.max_missing is not None,
        "row_count": check.min_rows is not None or check.max_rows is not None,
        "fresh": check.fresh is not None,
        "expectation": check.expectation is not None,
    }
    return [form for form, wanted in asked.items() if wanted] or ["column"]


def refuse_unusable(checks: list[Check]) -> None:
    for position, check in enumerate(checks, 1):
        try:
            _refuse_unusable(check)
        except ConfigError as error:
            about = f" (of {check.column!r})" if check.column else ""
            raise ConfigError(f"tenfold.toml, check {position}{about}: {error}") from None


def _refuse_unusable(check: Check) -> None:
    forms = forms_of(check)
    if check.column is None and set(forms) - {"row_count", "fresh", "expectation"}:
        raise ConfigError("it names no column.", 'Add `column = "NAME"`.')
    for low, high in (("min", "max"), ("min_rows", "max_rows")):
        bounds = [
            bound for bound in (getattr(check, low), getattr(check, high)) if bound is not None
        ]
        if bounds and not bounds[0] <= bounds[-1]:
            raise ConfigError(f"`{low}` must be a number that is no more than `{high}`.")
    if check.values == []:
        raise ConfigError("`values` is empty.", "List the values that are allowed.")
    if check.pattern is not None:
        named_expectations.refuse_bad_pattern(check.pattern)
    if check.expectation:
        named_expectations.build(check)
    elif check.args:
        raise ConfigError("it has `args` but no `expectation`.")


class UserChecks:
    def __init__(self, data: Reading, engine: Engine, latest: dict[str, float], now: float) -> None:
        self.data, self.engine, self.latest, self.now = data, engine, latest, now

    def run(self, check: Check) -> Iterator[Outcome]:
        frame = self.data.frame
        column = Column(frame[check.column]) if check.column in frame else None
        for form in forms_of(check):
            name = check.expectation if check.expectation and form == "expectation" else form
            obstacle = self._obstacle(check, form)
            try:
                outcome = (
                    Outcome(name, False, obstacle) if obstacle else self._run(form, check, column)
                )
            except NotApplicableError as error:
                subject = f" to {check.column!r}" if check.column else ""
                outcome = Outcome(name, False, f"{name} cannot be applied{subject}: {error}")
            column_name = outcome.column or check.column
            yield replace(outcome, check=name, column=column_name, severity=check.severity)

    def _obstacle(self, check: Check, form: str) -> str | None:
        """Why a check fails unseen. Great Expectations passes most checks of nothing."""
        frame = self.data.frame
        names = named_expectations.columns_of(check) if form == "expectation" else []
        names = names or ([] if check.column is None else [check.column])
        for name in names:
            if name not in frame:
                return f"There is no column {name!r}. {suggest(name, frame.columns)}".strip()
        if not len(frame):
            return f"There are no rows to check{f' in {names[0]!r}' if names else ''}."
        on_values = form in _ON_VALUES or named_expectations.needs_values(check, form)
        if on_values and check.max_missing != 1:
            for name in names:
                if not frame[name].notna().any():
                    return f"{name!r} is empty, so there are no values to check."
        return None

    def _run(self, form: str, check: Check, column: Column | None) -> Outcome:
        if form == "expectation":
            return named_expectations.run(check, self.data.frame, self.engine)
        if form == "row_count":
            return row_count(check, len(self.data.frame), self.engine)
        if form == "fresh":
            return self._fresh(check)
        run: Callable[[Check, Column | None], Outcome] = getattr(self, f"_{form}")
        return run(check, column)

    def _column(self, check: Check, column: Column) -> Outcome:
        return Outcome("column", True, f"There is a column {column.name!r}.")

    def _type(self, check: Check, column: Column) -> Outcome:
        if same_kind(column.type, str(check.type)) and check.type != "boolean":
            return Outcome("type", True, f"{column.name!r} is of type {check.type}.")
        if check.type == "boolean":
            rows = self._not_among(column, column.labels.str.lower(), list(_FLAGS))
        elif check.type == "number" and column.type != "date":
            words = self.engine.missing(pd.Series(parse_numbers(column.labels)))
            rows = column.rows_with(words)
        elif (
            check.type == "nominal" and column.name in self.data.declared
        ) or not column.counts.any():
            return Outcome("type", True, f"{column.name!r} has no values of another type.")
        else:
            message = f"{column.name!r} is of type {column.type}, not {check.type}."
            return Outcome("type", False, f"{message} `read.types` says how to read a column.")
        return replace(_by_rows(column, rows, f"a {check.type}"), removable=False)

    def _range(self, check: Check, column: Column) -> Outcome:
        if column.type == "date":
            raise NotApplicableError("it holds dates. Use expect_column_values_to_be_between.")
        numbers = column.numbers
        if not column.is_ordered:  # a word is in no range
            numbers = np.where(np.isnan(numbers) & (column.codes >= 0), np.inf, numbers)
        low = -sys.float_info.max if check.min is None else check.min
        high = sys.float_info.max if check.max is None else check.max
        wanted = f"from {number(low)} to {number(high)}"
        if check.min is None or check.max is None:
            wanted = f"at most {number(high)}" if check.min is None else f"at least {number(low)}"
        return _by_rows(column, self.engine.outside(numbers, low, high), f"a number {wanted}")

    def _values(self, check: Check, column: Column) -> Outcome:
        allowed = [_spelt(value) for value in check.values or []]
        if column.type == "number":
            numbers = parse_numbers(pd.Series(allowed, dtype="str"))
            exact = [value for value in check.values or [] if isinstance(value, int)]
            rows = self.engine.unexpected(
                column.values.array,
                "expect_column_values_to_be_in_set",
                value_set=exact if len(exact) == len(allowed) else numbers.tolist(),
            )
        elif column.type == "boolean":  # the file's own spelling is gone
            flags = [_FLAGS.get(value.lower(), value) for value in allowed]
            rows = self._not_among(column, column.labels, flags)
        else:
            rows = self._not_among(column, column.labels, allowed)
        return _by_rows(column, rows, f"one of {listed(allowed, 10)}")

    def _not_among(self, column: Column, labels: pd.Series, allowed: list[str]) -> Rows:
        name = "expect_column_values_to_be_in_set"
        return column.rows_with(self.engine.unexpected(labels.array, name, value_set=allowed))

    def _pattern(self, check: Check, column: Column) -> Outcome:
        pattern = str(check.pattern)
        body = _LEADING_FLAGS.sub("", pattern, count=1)
        # The lookahead makes pandas use Python's `re`; pyarrow's \w and \d know only ASCII.
        whole = rf"{pattern.removesuffix(body)}\A(?=(?:{body})\Z)"
        name = "expect_column_values_to_match_regex"
        labels = self.engine.unexpected(column.labels.array, name, regex=whole)
        return _by_rows(column, column.rows_with(labels), f"of the pattern {pattern}")

    def _unique(self, check: Check, column: Column) -> Outcome:
        keys = column.keys()
        rows = self.engine.repeated(keys)
        if check.max_missing is not None:  # then gaps are that check's affair
            rows = rows[column.values.notna().to_numpy()[rows]]
        outcome = _by_rows(column, rows, "unique")
        samples = group_samples(self.data, first_groups(rows, keys[rows]), [column.name])
        return replace(outcome, samples=samples)

    def _max_missing(self, check: Check, column: Column) -> Outcome:
        rows, most = self.engine.missing(column.values), float(check.max_missing or 0)
        share = len(rows) / len(column.values)
        # Not through `mostly`: 1 - 0.7 is over 0.3, which would fail a share right on the limit.
        if not len(self.engine.outside([share], high=most)):
            message = f"{column.name!r} is missing in at most {percent(most)} of rows."
            return Outcome("max_missing", True, message)
        message = (
            f"{column.name!r} is missing in {counted(len(rows), 'row')} ({percent(share)}); "
            f"the most allowed is {percent(most)}."
        )
        return Outcome("max_missing", False, message, rows=rows)

    def _fresh(self, check: Check) -> Outcome:
        newest = newest_time(self.latest, check.column)
        if newest is None:
            raise NotApplicableError("there are no dates.")
        since = fresh_since(str(check.fresh), self.now)
        passed = not len(self.engine.outside([newest], low=since))
        subject = f"The latest {check.column!r}" if check.column else "The latest time"
        age = f"{'at most' if passed else 'more than'} {check.fresh} old"
        return Outcome("fresh", passed, f"{subject} is {spell_time(newest)}, which is {age}.")


def row_count(check: Check, rows: int, engine: Engine) -> Outcome:
    bounds = ("at least", check.min_rows), ("at most", check.max_rows)
    wanted = " and ".join(f"{word} {bound:,}" for word, bound in bounds if bound is not None)
    passed = engine.has_rows(rows, check.min_rows, check.max_rows)
    message = f"The data has {counted(rows, 'row')}, and must have {wanted}."
    return Outcome("row_count", passed, message, severity=check.severity)


_FLAGS = dict.fromkeys(("1", "yes", "y", "t", "true"), "true")
_FLAGS |= dict.fromkeys(("0", "no", "n", "f", "false"), "false")


def _spelt(value: Scalar) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _by_rows(column: Column, rows: Rows, wanted: str) -> Outcome:
    if not len(rows):
        return Outcome("", True, f"Every {column.name!r} is {wanted}.")
    message = f"{column.name!r} is not {wanted} in {counted(len(rows), 'row')}."
    return Outcome("", False, message, rows=rows)
