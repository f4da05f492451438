"""Changes that no population makes, only a fault: of unit, of spelling, or a column gone blank.

Any real subgroup, such as one region, may differ widely from the whole. But its values lie among
those of the whole, and where it is extreme in one column it is seldom ordinary in all the others.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tenfold.quality.drift import Measure, Reference, same_kind, unseen_labels
from tenfold.quality.outcome import listed, percent
from tenfold.quality.profile import MOST_KEPT_LABELS, Profile
from tenfold.quality.results import Finding
from tenfold.quality.sketches import Sketch

Floats = NDArray[np.float64]
_BLANK = 0.95  # the share missing
_NEVER_MISSING, _OFTEN_MISSING = 0.01, 0.5
_IMPORTANT = 0.1  # of the greatest importance
_FEWEST_VALUES = 20
_USUALLY_UNSEEN = 0.15
# The least factor that shows a change of unit, with the share of values beyond the old range.
_FACTORS = {1.5: 0.5, 2.0: 0.1, 8.0: 0.02}
_FAR_OUTSIDE = 5.0
_LEVELS = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
_TEMPERATURES = {
    "Fahrenheit in place of Celsius": (5 / 9, -160 / 9),
    "Celsius in place of Fahrenheit": (1.8, 32.0),
}


def gross_faults(
    columns: list[Sketch],
    reference: Reference,
    importances: Mapping[str, float],
    drifted: list[Measure],
) -> Iterator[Finding]:
    greatest = max(importances.values(), default=0)
    moved = {each.column for each in drifted if each.measure == "distribution"}
    for new in columns:
        old = reference.profiles[new.name]
        if old.distinct < 2 and not old.missing:  # no model learns from a constant, such as a month
            continue
        # Where other columns have moved too, the rows may well be a subgroup.
        alone = not moved - {new.name}
        faults = {}
        if greatest <= 0 or importances[new.name] >= _IMPORTANT * greatest:
            faults["blank_column"] = _blank(new, old.missing / reference.rows, alone)
        if old.tally and new.type == old.type == "number":
            faults["changed_unit"] = _changed_unit(new, old, alone)
        elif old.tally and not new.is_ordered and same_kind(new.type, old.type):
            faults["unknown_categories"] = _unknown(new, old) if old.type != "number" else None
        for check, message in faults.items():
            if message:
                yield Finding("error", check, new.name, new.rows, message)


def _blank(new: Sketch, missing_before: float, alone: bool) -> str | None:
    share = new.missing / new.rows
    if share < _BLANK or missing_before > (_OFTEN_MISSING if alone else _NEVER_MISSING):
        return None
    return (
        f"{new.name!r}, which the model relies on, is missing in {percent(share)} of rows; "
        f"in training, in {percent(missing_before)}."
    )


def _unknown(new: Sketch, old: Profile) -> str | None:
    counts = list(old.tally.values())
    # Good and Turing's estimate of how often a value is new, as it is among towns or products.
    if len(counts) >= MOST_KEPT_LABELS or counts.count(1) > _USUALLY_UNSEEN * sum(counts):
        return None
    unseen = unseen_labels(new, old).sort_values(ascending=False, kind="stable")
    known = int(new.counts.sum() - unseen.sum())  # a thinned sketch has dropped only unseen ones
    if new.present < _FEWEST_VALUES or 2 * known >= new.present:
        return None
    return (
        f"{percent(1 - known / new.present)} of the values of {new.name!r} were never seen in "
        f"training, such as {listed(list(unseen.index[:3]))}. "
        f"It had {listed([label for label, count in old.tally.items() if count], 3)}."
    )


def _changed_unit(new: Sketch, old: Profile, alone: bool) -> str | None:
    """Zero is the same in every unit, so only the other values count."""
    now, before = _without_zero(new), _without_zero(_as_sketch(old))
    if now.present < _FEWEST_VALUES or not before.present:
        return None
    size, usual = _typical_size(now), _typical_size(before)
    factor = size / usual
    outside = 1 - now.share_up_to(old.max) + now.share_up_to(old.min, strictly=True)
    said = f"{new.name!r} is typically {size:,.6g}, and was {usual:,.6g} in training."
    if outside > 0.5:
        for unit, (slope, shift) in _TEMPERATURES.items():
            if _fits(now.quantiles(_LEVELS) * slope + shift, before):
                return f"{said} It looks like {unit}."
    change = max(factor, 1 / factor)
    smallest = old.min if old.min > 0 else -old.max if old.max < 0 else 0
    far = size > _FAR_OUTSIDE * max(-old.min, old.max) or size * _FAR_OUTSIDE < smallest
    unheard_of = any(change >= least and outside > share for least, share in _FACTORS.items())
    rare = alone and change >= max(_FACTORS)
    if far or ((unheard_of or rare) and _fits(now.quantiles(_LEVELS) / factor, before)):
        amount = f"{change:.3g} times {'larger' if factor > 1 else 'smaller'}"
        return f"{said} That is {amount}: has its unit changed?"
    return None


def _fits(quantiles: Floats, before: Sketch) -> bool:
    """Whether those of the new values, once converted, stand about where the old ones did."""
    slack = 0.02 * np.abs(quantiles)
    low = before.quantiles(np.clip(_LEVELS - 0.2, 0, 1))
    high = before.quantiles(np.clip(_LEVELS + 0.2, 0, 1))
    return bool(np.all((quantiles + slack >= low) & (quantiles - slack <= high)))


def _as_sketch(old: Profile) -> Sketch:
    counts = np.diff(list(old.tally.values()), prepend=0)
    numbers = np.array(list(old.tally), dtype=float)
    return Sketch(old.column, old.type, int(counts.sum()), 0, old.distinct, counts, numbers)


def _without_zero(sketch: Sketch) -> Sketch:
    kept = (sketch.numbers != 0) & np.isfinite(sketch.numbers)
    counts = sketch.counts[kept]
    return replace(
        sketch, rows=int(counts.sum()), missing=0, counts=counts, numbers=sketch.numbers[kept]
    )


def _typical_size(sketch: Sketch) -> float:
    """A geometric mean without the tails. A median would jump between two clusters of values."""
    sizes = np.abs(sketch.quantiles(np.linspace(0.1, 0.9, 41)))
    return float(np.exp(np.log(sizes).mean()))
