"""How the data differs from the last accepted data.

A share has drifted when its change is both large enough to matter and too large to be chance. The
bounds on chance are Hoeffding's, McDiarmid's and Dvoretzky-Kiefer-Wolfowitz's, which hold for any
distribution, with the risk of a false alarm shared between the columns.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tenfold.quality.columns import Column
from tenfold.quality.engine import Engine
from tenfold.quality.outcome import Outcome, counted, listed, percent
from tenfold.quality.profile import MOST_KEPT_LABELS, Profile
from tenfold.quality.survey import Survey, unused_columns
from tenfold.store.stages import Stage

_FALSE_ALARM_RISK = 0.001
_LEAST_SHIFT = 0.1
_LEAST_MISSING_CHANGE = 0.05
_MOST_ROW_RATIO = 2.0
_COMPARED_LABELS = 20
_RARE = 10
_MOST_COLUMNS_SINGLY = 20
_WORDS = {"nominal", "text"}
_FINE = {
    "lost_columns": "No column has gone.",
    "changed_types": "No column has changed its type.",
    "new_columns": "No column is new.",
    "row_count": "The number of rows is much as before.",
    "new_categories": "No category is new.",
    "missing_share": "No column's share of missing values has moved.",
    "distribution": "No column's distribution has moved.",
}


class Measure(NamedTuple):
    column: str | None
    measure: str
    value: float
    threshold: float
    message: str


def drift_table(survey: Survey, reference: Stage, engine: Engine) -> pd.DataFrame:
    table = pd.DataFrame(_Comparison(survey, reference).measures(), columns=Measure._fields)
    table = table.astype({"column": "str", "value": float, "threshold": float})
    drifted = np.zeros(len(table), dtype=bool)
    drifted[engine.outside(table["value"] - table["threshold"], high=0)] = True
    table.insert(4, "drifted", drifted)
    return table


def drift_checks(table: pd.DataFrame) -> Iterator[Outcome]:
    for measure, fine in _FINE.items():
        check = f"drift_{measure}"
        drifted = table[table["drifted"] & (table["measure"] == measure)]
        if drifted.empty:
            yield Outcome(check, True, fine)
        elif len(drifted) > _MOST_COLUMNS_SINGLY:
            message = f"{drifted['message'].iloc[0]} {len(drifted) - 1:,} more columns are alike."
            yield Outcome(check, False, message, count=len(drifted))
        else:
            for column, message in zip(drifted["column"], drifted["message"], strict=True):
                yield Outcome(check, False, message, None if pd.isna(column) else column, count=1)


class _Comparison:
    def __init__(self, survey: Survey, reference: Stage) -> None:
        self.survey = survey
        self.old_rows, self.rows = reference.manifest.facts["rows"], len(survey.data.frame)
        self.old = {row.column: row for row in reference.table("profile").itertuples()}
        self.sketches: dict[str, dict[Any, int]] = {name: {} for name in self.old}
        for table in map(reference.table, ("quantiles", "categories")):
            for name, value, count in zip(*(table[part].tolist() for part in table), strict=True):
                self.sketches[name][value] = count
        self.unused = unused_columns(survey.data, survey.settings)
        if survey.data.kind == "ratings":  # new users and items are the normal course of things
            self.unused |= {"user", "item", "title", "tags"}

    def measures(self) -> Iterator[Measure]:
        rows = f"There are {self.rows:,} rows; the last accepted data had {self.old_rows:,}."
        fewer, more = sorted((self.rows, max(self.old_rows, 1)))
        yield Measure(None, "row_count", more / fewer, _MOST_ROW_RATIO, rows)
        settings = self.survey.settings
        for name in self.old:
            if name not in self.survey.data.frame and name not in settings.allow_changes:
                fault = f"{name!r} was in the last accepted data, and has gone."
                yield Measure(name, "lost_columns", 1, 0, f"{fault} {_if_intended(name)}")
        for profile in self.survey.profiles:
            name = profile.column
            if name not in self.old:
                yield Measure(name, "new_columns", 1, 0, f"{name!r} is a new column.")
            elif name not in self.unused:
                yield from self._column(profile, self.old[name])

    def _column(self, new: Profile, old: Any) -> Iterator[Measure]:
        name, settings = new.column, self.survey.settings
        before, now = old.missing / max(self.old_rows, 1), new.missing / self.rows
        threshold = max(_LEAST_MISSING_CHANGE, self._chance(self.old_rows, self.rows))
        message = f"{name!r} is missing in {percent(now)} of rows; before, in {percent(before)}."
        yield Measure(name, "missing_share", abs(now - before), threshold, message)
        if not (new.distinct and old.distinct):  # the type of an empty column is a guess
            return
        sizes = self.old_rows - old.missing, self.rows - new.missing
        if new.type != old.type:
            intended = name in settings.allow_changes or name in settings.read.types
            if not (intended or same_kind(new.type, old.type)):
                fault = f"{name!r} has changed its type from {old.type} to {new.type}."
                yield Measure(name, "changed_types", 1, 0, f"{fault} {_if_intended(name)}")
        elif self.sketches[name]:  # dates move on by nature, and text has no distribution
            column = Column(self.survey.data.frame[name])
            if new.type == "number":
                yield self._numbers(column, new, old, *sizes)
            else:
                yield from self._labels(column, *sizes)

    def _numbers(self, column: Column, new: Profile, old: Any, before: int, now: int) -> Measure:
        """The Kolmogorov-Smirnov distance, at the old data's quantiles."""
        sketch = self.sketches[column.name]
        points, ordered = np.array(list(sketch)), np.sort(column.numbers)
        old_shares = np.array(list(sketch.values())) / before
        gaps = np.abs(ordered.searchsorted(points, "right") / now - old_shares)
        below_all = ordered.searchsorted(points[0]) / now
        distance = float(max(gaps.max(), below_all))
        message = (
            f"The distribution of {column.name!r} has moved by {percent(distance)}: "
            f"its mean is {new.mean:.4g}, and was {old.mean:.4g}."
        )
        threshold = max(_LEAST_SHIFT, self._chance(before, now))
        return Measure(column.name, "distribution", distance, threshold, message)

    def _labels(self, column: Column, before: int, now: int) -> Iterator[Measure]:
        """The total variation distance, over the old data's commonest labels and the rest."""
        name, sketch = column.name, self.sketches[column.name]
        counts = pd.Series(column.counts, index=column.labels)
        common = list(sketch)[:_COMPARED_LABELS]
        old_shares = np.array([sketch[label] for label in common]) / before
        shares = counts.reindex(common, fill_value=0).to_numpy() / now
        gaps = np.abs(shares - old_shares)
        distance = float(gaps.sum() + abs(shares.sum() - old_shares.sum())) / 2
        pooled = (old_shares * before + shares * now) / (before + now)
        pooled = np.append(pooled, max(1 - pooled.sum(), 0))
        usual = float(np.sqrt(pooled * (1 - pooled) * (1 / before + 1 / now)).sum()) / 2
        most = gaps.argmax()
        message = (
            f"The distribution of {name!r} has moved by {percent(distance)}: "
            f"{listed([common[most]])} is {percent(shares[most])} of it, "
            f"and was {percent(old_shares[most])}."
        )
        threshold = max(_LEAST_SHIFT, usual + self._chance(before, now))
        yield Measure(name, "distribution", distance, threshold, message)
        if len(sketch) < MOST_KEPT_LABELS:
            yield _new_categories(name, counts, sketch, now / before)

    def _chance(self, before: int, now: int) -> float:
        """A change of share that two samples of one population almost never exceed."""
        risk = _FALSE_ALARM_RISK / (2 * len(self.old))
        return math.sqrt(math.log(2 / risk) / 2 * (1 / max(before, 1) + 1 / now))


def same_kind(first: str, second: str) -> bool:
    """Whether two types differ at most as two files of one kind of data may be read."""
    types = {first, second}
    return len(types) == 1 or types <= _WORDS | {"boolean"} or types == {"boolean", "number"}


def _new_categories(name: str, counts: pd.Series, old: dict[Any, int], growth: float) -> Measure:
    unseen = counts[(counts > 0) & ~counts.index.isin(list(old))]
    rows = int(unseen.sum())
    # Where there were rare categories, more will turn up: by Good and Turing's estimate, in about
    # as many rows as had a category to themselves.
    seen = [count for count in old.values() if count]
    allowed = (3 * seen.count(1) + _RARE) * max(growth, 1) if min(seen) < _RARE else 0
    message = f"{name!r} has no new category."
    if rows:
        message = (
            f"{name!r} has new categories in {counted(rows, 'row')}: {listed(list(unseen.index))}."
        )
    return Measure(name, "new_categories", rows, allowed, message)


def _if_intended(name: str) -> str:
    return f"If that is intended, list {name!r} in the data set's `allow_changes`."
