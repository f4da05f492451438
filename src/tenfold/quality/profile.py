"""A description of each column: for the report, and for later data to be compared with."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.quality.outcome import number
from tenfold.quality.results import Validated
from tenfold.quality.series import as_text
from tenfold.quality.sketches import Sketch

MOST_KEPT_LABELS = 1_000
_BARS = 12
_MOST_CLASS_BARS = 100
_QUANTILES = 50
_EVIDENT_MODE_SHARE = 0.002
_STORED = {
    "column": "str",
    "type": "str",
    "missing": "int64",
    "distinct": "int64",
    "min": "float64",
    "max": "float64",
    "mean": "float64",
    "std": "float64",
    "top": "str",
}


@dataclass
class Profile:
    column: str
    type: str
    missing: int
    distinct: int
    min: float = np.nan  # the four figures are of a number column's finite values
    max: float = np.nan
    mean: float = np.nan
    std: float = np.nan
    top: str | None = None
    bars: dict[str, int] = field(default_factory=dict)
    # For drift: the commonest labels with their counts, or for numbers,
    # some quantiles with the count of values up to each.
    tally: dict[Any, int] = field(default_factory=dict)


def describe(sketch: Sketch, *, is_target: bool = False) -> Profile:
    profile = Profile(sketch.name, sketch.type, sketch.missing, sketch.distinct)
    describe_values = _describe_ordered if sketch.is_ordered else _describe_labels
    describe_values(profile, sketch, _MOST_CLASS_BARS if is_target else _BARS)
    return profile


def profile_tables(profiles: list[Profile]) -> dict[str, pd.DataFrame]:
    figures = {name: [getattr(profile, name) for profile in profiles] for name in _STORED}
    numbers = [each for each in profiles if each.type == "number"]
    others = [each for each in profiles if each.type != "number"]
    bars = {each.column: each.bars for each in profiles}
    return {
        Validated.profile: pd.DataFrame(figures).astype(_STORED),
        Validated.distribution: _long(bars, "label", "str"),
        Validated.quantiles: _long({each.column: each.tally for each in numbers}, "value", "float"),
        Validated.categories: _long({each.column: each.tally for each in others}, "value", "str"),
    }


def stored_profiles(validated: Validated) -> dict[str, Profile]:
    """By column, without their bars."""
    profiles = {row["column"]: Profile(**row) for row in validated.profile.to_dict("records")}
    for table in (validated.quantiles, validated.categories):
        for name, value, count in zip(*(table[part].tolist() for part in table), strict=True):
            profiles[name].tally[value] = count
    return profiles


def _long(tallies: dict[str, dict[Any, int]], key: str, dtype: str) -> pd.DataFrame:
    names = pd.array(list(tallies), dtype="str")
    return pd.DataFrame(
        {
            "column": names.repeat([len(tally) for tally in tallies.values()]),
            key: pd.array([value for tally in tallies.values() for value in tally], dtype=dtype),
            "count": np.array([n for tally in tallies.values() for n in tally.values()], np.int64),
        }
    )


def _describe_labels(profile: Profile, sketch: Sketch, most_bars: int) -> None:
    def tally(places: Any) -> dict[str, int]:
        labels, counts = sketch.labels.array[places].tolist(), sketch.counts[places].tolist()
        return dict(zip(labels, counts, strict=True))

    commonest = np.argsort(-sketch.counts, kind="stable")[:MOST_KEPT_LABELS]
    profile.top = next(iter(tally(commonest[:1]))) if sketch.counts.any() else None
    profile.bars = tally(slice(None) if len(sketch.counts) <= most_bars else commonest[:most_bars])
    profile.tally = {} if sketch.type == "text" else tally(commonest)


def _describe_ordered(profile: Profile, sketch: Sketch, most_bars: int) -> None:
    values, counts = sketch.numbers, sketch.counts
    if not len(values):
        return
    # In a thinned sketch, a count also holds the rows of the values that were dropped below it.
    if sketch.is_exact or counts.max() > _EVIDENT_MODE_SHARE * sketch.present:
        (profile.top,) = _spell(values[[counts.argmax()]], sketch.type)
    finite = np.isfinite(values)
    if len(counts) <= most_bars or not finite.any():
        profile.bars = dict(zip(_spell(values, sketch.type), counts.tolist(), strict=True))
    else:
        profile.bars = _histogram(values[finite], counts[finite], sketch.type)
    if sketch.type == "number" and finite.any():
        profile.min, profile.max = values[finite][[0, -1]].tolist()
        profile.mean, profile.std = sketch.mean, math.sqrt(sketch.variance)
        up_to = counts.cumsum()
        ranks = np.arange(_QUANTILES + 1) * (sketch.present - 1) // _QUANTILES
        places = up_to.searchsorted(ranks, "right")
        profile.tally = dict(zip(values[places].tolist(), up_to[places].tolist(), strict=True))


def _histogram(values: NDArray[np.float64], counts: NDArray[np.intp], kind: str) -> dict[str, int]:
    steps = np.arange(_BARS + 1) / _BARS
    edges = values[0] * (1 - steps) + values[-1] * steps  # a difference could overflow
    edges = np.maximum.accumulate(edges)
    below = np.append(0, counts.cumsum())
    heights = np.diff(below[[0, *values.searchsorted(edges[1:-1]), -1]])
    names = _edge_names(edges, kind)
    bars: dict[str, int] = {}
    for low, high, count in zip(names, names[1:], heights.tolist(), strict=False):
        bars[f"{low} to {high}"] = bars.get(f"{low} to {high}", 0) + count
    return bars


def _edge_names(edges: NDArray[np.float64], kind: str) -> list[str]:
    """As short as will tell the edges apart."""
    for digits, unit in ((3, 86_400), (5, 60), (8, 1), (12, 1)):
        if kind == "date":
            names = _spell(edges // unit * unit, kind)
        else:
            names = [number(float(f"{edge:.{digits}g}")) for edge in edges.tolist()]
        if len(set(names)) == len(names):
            break
    return names


def _spell(values: NDArray[np.float64], kind: str) -> list[str]:
    if kind == "date":
        return [spell_time(value) for value in values.tolist()]
    return [repr(value).removesuffix(".0") for value in values.tolist()]


def spell_time(epoch_seconds: float) -> str:
    return str(as_text(pd.Series([np.datetime64(round(epoch_seconds * 1e6), "us")]))[0])
