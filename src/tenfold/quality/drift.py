"""How the data differs from other data, which is by default the last that was accepted.

A share has drifted when its change is both large enough to matter and too large to be chance. The
bounds on chance are Hoeffding's, McDiarmid's and Dvoretzky-Kiefer-Wolfowitz's, which hold for any
distribution, with the risk of a false alarm shared between the columns.
"""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from tenfold.quality.outcome import Outcome, counted, listed, percent
from tenfold.quality.profile import MOST_KEPT_LABELS, Profile, stored_profiles
from tenfold.quality.results import Validated
from tenfold.quality.sketches import Sketch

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

    @property
    def drifted(self) -> bool:
        return self.value > self.threshold


class Reference:
    """The profile of the other data, whose `name` is for messages."""

    def __init__(self, validated: Validated, name: str = "the last accepted data") -> None:
        about = validated.about
        self.rows, self.name = about.rows, about.name or name
        self.profiles = stored_profiles(validated)

    def of_layout(self, rows: int, names: list[str], excused: Collection[str]) -> Iterator[Measure]:
        message = f"There are {rows:,} rows; {self.name} had {self.rows:,}."
        fewer, more = sorted((rows, max(self.rows, 1)))
        yield Measure(None, "row_count", more / fewer, _MOST_ROW_RATIO, message)
        for name in self.profiles:
            if name not in names and name not in excused:
                fault = f"{name!r} was in {self.name}, and has gone."
                yield Measure(name, "lost_columns", 1, 0, f"{fault} {if_intended(name)}")

    def of_column(self, new: Sketch, *, may_change_type: bool) -> Iterator[Measure]:
        name, old = new.name, self.profiles[new.name]
        before, now = old.missing / max(self.rows, 1), new.missing / new.rows
        threshold = max(_LEAST_MISSING_CHANGE, self.chance(self.rows, new.rows))
        message = f"{name!r} is missing in {percent(now)} of rows; before, in {percent(before)}."
        yield Measure(name, "missing_share", abs(now - before), threshold, message)
        if not (new.distinct and old.distinct):  # the type of an empty column is a guess
            return
        if new.type != old.type:
            if not (may_change_type or same_kind(new.type, old.type)):
                fault = f"{name!r} has changed its type from {old.type} to {new.type}."
                yield Measure(name, "changed_types", 1, 0, f"{fault} {if_intended(name)}")
        elif old.tally:  # dates move on by nature, and text has no distribution
            yield from self._numbers(new, old) if new.type == "number" else self._labels(new, old)

    def shares(self, new: Sketch) -> pd.DataFrame:
        """`before` and `now`: up to each of the old quantiles, or of each common old label."""
        old = self.profiles[new.name]
        before = pd.Series(old.tally) / (self.rows - old.missing)
        if new.type == "number":
            now = new.share_up_to(before.index.to_numpy())
        else:
            before = before.iloc[:_COMPARED_LABELS]
            now = new.by_label().reindex(before.index, fill_value=0) / new.present
        return pd.DataFrame({"before": before, "now": now})

    def chance(self, before: int, now: int) -> float:
        """A change of share that two samples of one population almost never exceed."""
        risk = _FALSE_ALARM_RISK / (2 * len(self.profiles))
        return math.sqrt(math.log(2 / risk) / 2 * (1 / max(before, 1) + 1 / now))

    def _numbers(self, new: Sketch, old: Profile) -> Iterator[Measure]:
        distance = distance_between(new, old, self.rows - old.missing)
        message = (
            f"The distribution of {new.name!r} has moved by {percent(distance)}: "
            f"its mean is {new.mean:.4g}, and was {old.mean:.4g}."
        )
        threshold = max(_LEAST_SHIFT, self.chance(self.rows - old.missing, new.present))
        yield Measure(new.name, "distribution", distance, threshold, message)

    def _labels(self, new: Sketch, old: Profile) -> Iterator[Measure]:
        """The total variation distance, over the old data's commonest labels and the rest."""
        before, now, table = self.rows - old.missing, new.present, self.shares(new)
        old_shares, shares = table["before"].to_numpy(), table["now"].to_numpy()
        gaps = np.abs(shares - old_shares)
        distance = float(gaps.sum() + abs(shares.sum() - old_shares.sum())) / 2
        pooled = (old_shares * before + shares * now) / (before + now)
        pooled = np.append(pooled, max(1 - pooled.sum(), 0))
        usual = float(np.sqrt(pooled * (1 - pooled) * (1 / before + 1 / now)).sum()) / 2
        most = gaps.argmax()
        message = (
            f"The distribution of {new.name!r} has moved by {percent(distance)}: "
            f"{listed([table.index[most]])} is {percent(shares[most])} of it, "
            f"and was {percent(old_shares[most])}."
        )
        threshold = max(_LEAST_SHIFT, usual + self.chance(before, now))
        yield Measure(new.name, "distribution", distance, threshold, message)
        if len(old.tally) < MOST_KEPT_LABELS:
            yield _new_categories(new, old, now / before)


def distance_between(new: Sketch, old: Profile, old_values: int) -> float:
    """The Kolmogorov-Smirnov distance, at the old data's quantiles."""
    points, counts = np.array(list(old.tally)), np.array(list(old.tally.values()))
    gaps = np.abs(new.share_up_to(points) - counts / old_values)
    return float(max(gaps.max(), new.share_up_to(points[0], strictly=True)))


def unseen_labels(new: Sketch, old: Profile) -> pd.Series:
    counts = new.by_label()
    return counts[(counts > 0) & ~counts.index.isin(list(old.tally))]


def _new_categories(new: Sketch, old: Profile, growth: float) -> Measure:
    name, unseen = new.name, unseen_labels(new, old)
    rows = int(unseen.sum())
    # Where there were rare categories, more will turn up: by Good and Turing's estimate, in about
    # as many rows as had a category to themselves.
    seen = [count for count in old.tally.values() if count]
    allowed = (3 * seen.count(1) + _RARE) * max(growth, 1) if min(seen) < _RARE else 0
    message = f"{name!r} has no new category."
    if rows:
        message = (
            f"{name!r} has new categories in {counted(rows, 'row')}: {listed(list(unseen.index))}."
        )
    return Measure(name, "new_categories", rows, allowed, message)


def drift_checks(measures: list[Measure]) -> Iterator[Outcome]:
    """From those that have drifted."""
    for kind, fine in _FINE.items():
        check, drifted = f"drift_{kind}", [each for each in measures if each.measure == kind]
        if not drifted:
            yield Outcome(check, True, fine)
        elif len(drifted) > _MOST_COLUMNS_SINGLY:
            message = f"{drifted[0].message} {len(drifted) - 1:,} more columns are alike."
            yield Outcome(check, False, message, count=len(drifted))
        else:
            yield from (Outcome(check, False, m.message, m.column, count=1) for m in drifted)


def same_kind(first: str, second: str) -> bool:
    """Whether two types differ at most as two files of one kind of data may be read."""
    types = {first, second}
    return len(types) == 1 or types <= _WORDS | {"boolean"} or types == {"boolean", "number"}


def if_intended(name: str) -> str:
    return f"If that is intended, list {name!r} in the data set's `allow_changes`."
