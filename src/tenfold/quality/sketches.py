"""A summary of a column that has a bounded size, and that merges with those of other batches.

It is each distinct value with its count. Past a limit it is thinned: numbers to evenly spaced
ranks, and labels to the commonest. The count of distinct values is then an estimate from their
least hashes (Bar-Yossef's k minimum values), within about 3%. All other figures stay exact.
"""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tenfold.quality.hashing import Keys, mixed, number_keys, text_keys
from tenfold.quality.series import ORDERED_TYPES, Column, as_text
from tenfold.quality.spellings import stray_words

EXACT_VALUES = 100_000
_STORED_NUMBERS, _STORED_LABELS = 2_000, 10_000
_VALUES_OF_A_TABLE = 2_500_000  # the columns of a wide one get fewer each
_LEAST_HASHES = 1_024
_NO_LABELS = pd.Series(dtype="str")


@dataclass(frozen=True)
class Sketch:
    name: str
    type: str
    rows: int
    missing: int
    distinct: int
    counts: NDArray[np.intp]  # of `numbers` or of `labels`
    numbers: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))  # ascending
    labels: pd.Series = field(default_factory=lambda: _NO_LABELS)
    hashes: Keys = field(default_factory=lambda: np.empty(0, np.uint64))  # if it was thinned
    infinite: int = 0
    mean: float = np.nan  # the two figures are of the finite numbers
    variance: float = np.nan

    @property
    def is_ordered(self) -> bool:
        return self.type in ORDERED_TYPES

    @property
    def is_exact(self) -> bool:
        return not len(self.hashes)

    @property
    def present(self) -> int:
        return self.rows - self.missing

    def share_up_to(self, points: Any, *, strictly: bool = False) -> Any:
        """The numbers' cumulative distribution."""
        places = self.numbers.searchsorted(points, "left" if strictly else "right")
        return np.append(0, self.counts.cumsum())[places] / self.present

    def quantiles(self, shares: Any) -> Any:
        ranks = np.asarray(shares) * (self.present - 1)
        return self.numbers[self.counts.cumsum().searchsorted(ranks, "right")]

    def by_label(self) -> pd.Series:
        """The counts, by each value as text."""
        if not self.is_ordered:
            return pd.Series(self.counts, index=self.labels)
        values = pd.Series(self.numbers)
        times = pd.to_datetime(values, unit="s") if self.type == "date" else None
        return pd.Series(self.counts, index=as_text(values if times is None else times))

    def in_order(self, dtype: Any) -> "Sketch":
        """With a nominal column's labels in their own order, the unused ones among them."""
        if self.type not in ("nominal", "boolean") or not self.is_exact:
            return self
        counts = self.by_label()
        if self.type == "boolean":
            counts = counts.sort_index()
        else:
            order = pd.Index(as_text(pd.Series(dtype.categories))).union(counts.index, sort=False)
            counts = counts.reindex(order, fill_value=0)
        return replace(self, labels=pd.Series(counts.index, dtype="str"), counts=counts.to_numpy())

    def for_storing(self) -> "Sketch":
        return self.thinned(_STORED_NUMBERS if self.is_ordered else _STORED_LABELS)

    def thinned(self, most: int, keys: Keys | None = None) -> "Sketch":
        """With about `most` values. `keys` are those of all its values, if they are at hand."""
        if len(self.counts) <= most:
            return self
        hashes = self._least_hashes(keys)
        if self.is_ordered:
            up_to, last = self.counts.cumsum(), len(self.counts) - 1
            picked = np.zeros(last + 1, dtype=bool)
            picked[up_to.searchsorted(np.arange(1, most) * self.present // most)] = True
            picked[[0, 1, last - 1, last]] = True  # the finite extremes, even beside infinities
            counts = np.diff(up_to[picked], prepend=0)
            return replace(self, numbers=self.numbers[picked], counts=counts, hashes=hashes)
        weights = self.counts.copy()
        weights[stray_words(self)] = self.rows  # however rare, they must be found
        kept = np.sort(np.argsort(-weights, kind="stable")[:most])
        labels = self.labels.take(kept).reset_index(drop=True)
        return replace(self, labels=labels, counts=self.counts[kept], hashes=hashes)

    def _least_hashes(self, keys: Keys | None = None) -> Keys:
        if not self.is_exact:
            return self.hashes
        if keys is None:
            keys = number_keys(self.numbers) if self.is_ordered else text_keys(self.labels)
        hashes = mixed([keys], len(keys))
        if len(hashes) > _LEAST_HASHES:
            hashes = np.partition(hashes, _LEAST_HASHES)[:_LEAST_HASHES]
        return np.sort(hashes)


def sketch_of(column: Column) -> Sketch:
    if column.is_ordered:
        return _of_numbers(column).thinned(EXACT_VALUES)
    used, rows = np.flatnonzero(column.counts), len(column.values)
    labels = column.labels.take(used).reset_index(drop=True)
    about = column.name, column.type, rows, rows - column.present, len(used)
    sketch = Sketch(*about, column.counts[used], labels=labels)
    if len(used) > EXACT_VALUES:
        return sketch.thinned(EXACT_VALUES, column.label_keys[used])
    return sketch


def sketch_of_lists(values: pd.Series) -> Sketch:
    """A column such as `tags`, by its members."""
    lists = pa.array(values, pa.list_(pa.string()))
    members = pd.Series(pd.array(pc.list_flatten(lists), dtype="str"), name=values.name)
    empty = int(np.sum(np.asarray(pc.list_value_length(lists).fill_null(0)) == 0))
    return replace(sketch_of(Column(members)), rows=len(members) + empty, missing=empty)


def _of_numbers(column: Column) -> Sketch:
    ordered = np.sort(column.numbers)  # NaN comes last
    ordered = ordered[: ordered.searchsorted(np.nan)]
    is_first = np.ones(len(ordered), dtype=bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    starts, rows = np.flatnonzero(is_first), len(column.values)
    finite = ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(finite.mean()) if len(finite) else np.nan
        variance = float(finite.var(ddof=1)) if len(finite) > 1 else np.nan
    return Sketch(
        *(column.name, column.type, rows, rows - len(ordered), len(starts)),
        counts=np.diff(starts, append=len(ordered)),
        numbers=ordered[starts],
        infinite=len(ordered) - len(finite),
        mean=mean,
        variance=variance,
    )


def merged(sketches: list[Sketch], most: int = EXACT_VALUES) -> Sketch:
    """Of the batches of one column."""
    rows, missing = sum(each.rows for each in sketches), sum(each.missing for each in sketches)
    # The type of a batch with no values may be a guess.
    filled = [each for each in sketches if each.present] or sketches[:1]
    whole = replace(filled[0], rows=rows, missing=missing)
    if len(filled) == 1:
        return whole
    counts = np.concatenate([each.counts for each in filled])
    if whole.is_ordered:
        numbers, places = np.unique(np.concatenate([e.numbers for e in filled]), False, True)
        whole = replace(whole, numbers=numbers, **_moments(filled))
    else:
        places, labels = pd.concat([each.labels for each in filled]).factorize()
        whole = replace(whole, labels=pd.Series(labels, dtype="str"))
    counts = np.bincount(places, counts).astype(np.intp)
    whole = replace(whole, counts=counts, distinct=len(counts))
    if not all(each.is_exact for each in filled):
        hashes = np.unique(np.concatenate([e._least_hashes() for e in filled]))[:_LEAST_HASHES]
        estimate = round((len(hashes) - 1) * 2.0**64 / float(hashes[-1]))
        distincts = [each.distinct for each in filled]
        distinct = min(max(estimate, *distincts, len(counts)), sum(distincts))
        whole = replace(whole, hashes=hashes, distinct=distinct)
    return whole.thinned(most)


def _moments(sketches: list[Sketch]) -> dict[str, Any]:
    """By Chan, Golub and LeVeque's formula."""
    figures = [(each.present - each.infinite, each.mean, each.variance) for each in sketches]
    sizes, means, variances = np.array([row for row in figures if row[0]]).reshape(-1, 3).T
    total = sizes.sum()
    with np.errstate(all="ignore"):
        mean = (sizes * means).sum() / total
        squares = np.where(sizes > 1, (sizes - 1) * variances, 0) + sizes * (means - mean) ** 2
        variance = squares.sum() / (total - 1) if total > 1 else np.nan
    infinite = sum(each.infinite for each in sketches)
    return {"infinite": infinite, "mean": float(mean), "variance": float(variance)}


class RunningSketches:
    """Of each column, over any number of batches."""

    def __init__(self) -> None:
        self._pending: dict[str, list[Sketch]] = {}
        self._sizes: dict[str, int] = {}

    def add(self, sketch: Sketch) -> None:
        name = sketch.name
        self._pending.setdefault(name, []).append(sketch)
        self._sizes[name] = self._sizes.get(name, 0) + len(sketch.counts)
        if self._sizes[name] > 3 * self._most:
            self._pending[name] = [merged(self._pending[name], self._most)]
            self._sizes[name] = len(self._pending[name][0].counts)

    def whole(self) -> dict[str, Sketch]:
        return {name: merged(pending, self._most) for name, pending in self._pending.items()}

    @property
    def _most(self) -> int:
        return min(max(_VALUES_OF_A_TABLE // len(self._pending), _STORED_LABELS), EXACT_VALUES)


def sketch_table(sketches: list[Sketch]) -> pd.DataFrame:
    """A row for each, with arrays in some cells."""
    table = {each.name: [getattr(s, each.name) for s in sketches] for each in fields(Sketch)}
    table["labels"] = [labels.to_numpy(dtype=object) for labels in table["labels"]]
    return pd.DataFrame(table)


def sketches_in(table: pd.DataFrame) -> list[Sketch]:
    rows = table.to_dict("records")
    labels = (pd.Series(r["labels"], dtype="str") if len(r["labels"]) else _NO_LABELS for r in rows)
    return [Sketch(**row | {"labels": own}) for row, own in zip(rows, labels, strict=True)]
