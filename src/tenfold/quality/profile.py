"""A description of each column: for the report, and for later data to be compared with."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tenfold.quality.columns import Column, as_text
from tenfold.quality.outcome import number

MOST_KEPT_LABELS = 1_000
_BARS = 12
_MOST_CLASS_BARS = 100
_SKETCH_POINTS = 50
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
    infinite: int = 0
    min: float = np.nan  # the four figures are of a number column's finite values
    max: float = np.nan
    mean: float = np.nan
    std: float = np.nan
    top: str | None = None
    bars: dict[str, int] = field(default_factory=dict)
    # For drift: the commonest labels with their counts, or for numbers,
    # some quantiles with the count of values up to each.
    sketch: dict[Any, int] = field(default_factory=dict)


def describe(column: Column, *, is_target: bool = False) -> Profile:
    most_bars = _MOST_CLASS_BARS if is_target else _BARS
    if column.is_ordered:
        return _describe_ordered(column, most_bars)
    counts = column.counts
    commonest = np.argsort(-counts, kind="stable")[:MOST_KEPT_LABELS]
    sketch = _tally(column, commonest)
    present = int(counts.sum())
    return Profile(
        column.name,
        column.type,
        missing=len(column.values) - present,
        distinct=int(np.count_nonzero(counts)),
        top=next(iter(sketch)) if present else None,
        bars=_tally(column, slice(None) if len(counts) <= most_bars else commonest[:most_bars]),
        sketch=sketch if column.type != "text" else {},
    )


def describe_lists(values: pd.Series) -> Profile:
    """A column such as `tags`, by its members."""
    lists = pa.array(values, pa.list_(pa.string()))
    members = pd.Series(pd.array(pc.list_flatten(lists), dtype="str"), name=values.name)
    profile = describe(Column(members))
    profile.missing = int(np.sum(np.asarray(pc.list_value_length(lists).fill_null(0)) == 0))
    return profile


def profile_tables(profiles: list[Profile]) -> dict[str, pd.DataFrame]:
    figures = {name: [getattr(profile, name) for profile in profiles] for name in _STORED}
    numbers = [each for each in profiles if each.type == "number"]
    others = [each for each in profiles if each.type != "number"]
    return {
        "profile": pd.DataFrame(figures).astype(_STORED),
        "distribution": _long({each.column: each.bars for each in profiles}, "label", "str"),
        "quantiles": _long({each.column: each.sketch for each in numbers}, "value", "float64"),
        "categories": _long({each.column: each.sketch for each in others}, "value", "str"),
    }


def _long(tallies: dict[str, dict[Any, int]], key: str, dtype: str) -> pd.DataFrame:
    names = pd.array(list(tallies), dtype="str")
    return pd.DataFrame(
        {
            "column": names.repeat([len(tally) for tally in tallies.values()]),
            key: pd.array([value for tally in tallies.values() for value in tally], dtype=dtype),
            "count": np.array([n for tally in tallies.values() for n in tally.values()], np.int64),
        }
    )


def _tally(column: Column, codes: Any) -> dict[str, int]:
    labels, counts = column.labels.array[codes].tolist(), column.counts[codes].tolist()
    return dict(zip(labels, counts, strict=True))


def _describe_ordered(column: Column, most_bars: int) -> Profile:
    ordered = np.sort(column.numbers)  # NaN comes last
    ordered = ordered[: ordered.searchsorted(np.nan)]
    missing = len(column.values) - len(ordered)
    if not len(ordered):
        return Profile(column.name, column.type, missing, distinct=0)
    edges = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1], [True])))
    counts, starts = np.diff(edges), edges[:-1]
    finite = ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]
    profile = Profile(column.name, column.type, missing, len(counts), len(ordered) - len(finite))
    (profile.top,) = _spell(ordered[starts[[counts.argmax()]]], column.type)
    if len(counts) <= most_bars or not len(finite):
        profile.bars = dict(zip(_spell(ordered[starts], column.type), counts.tolist(), strict=True))
    else:
        profile.bars = _histogram(finite, column.type)
    if column.type == "number" and len(finite):
        profile.min, profile.max = float(finite[0]), float(finite[-1])
        with np.errstate(over="ignore", invalid="ignore"):
            profile.mean = float(finite.mean())
            profile.std = float(finite.std(ddof=1)) if len(finite) > 1 else np.nan
        points = ordered[np.arange(_SKETCH_POINTS + 1) * (len(ordered) - 1) // _SKETCH_POINTS]
        up_to = ordered.searchsorted(points, "right")
        profile.sketch = dict(zip(points.tolist(), up_to.tolist(), strict=True))
    return profile


def _histogram(ordered: NDArray[np.float64], kind: str) -> dict[str, int]:
    steps = np.arange(_BARS + 1) / _BARS
    edges = ordered[0] * (1 - steps) + ordered[-1] * steps  # a difference could overflow
    edges = np.maximum.accumulate(edges)
    counts = np.diff([0, *ordered.searchsorted(edges[1:-1]), len(ordered)])
    names = _edge_names(edges, kind)
    bars: dict[str, int] = {}
    for low, high, count in zip(names, names[1:], counts.tolist(), strict=False):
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
