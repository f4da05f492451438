"""Features that nearly settle the target, alone or in a pair.

A feature's skill is the share of the target's variance that goes once the feature is known: the
rows are put in bins by it, and each is predicted by the other rows of its bin.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
SETTLES_CLASSES, SETTLES_NUMBERS = 0.88, 0.97
_ECHO = 2  # times as much may be left unsettled, beside a column that settles the target
_MOST_ROWS = 5_000
_FEWEST_ROWS, _FEWEST_FOR_PAIRS = 30, 100
_MOST_CLASSES = 20
_MOST_FOR_PAIRS = 200
_STRONGEST, _BEST_LINEAR = 5, 5
_PULL = 0.2  # of the overall mean on each bin's, in rows


class Skills:
    """How much single columns say of one target.

    Rows that share a value of `apart`, such as a person's, never predict each other.
    """

    def __init__(self, target: pd.Series, apart: NDArray[np.integer] | None = None) -> None:
        self.classes = isinstance(target.dtype, pd.CategoricalDtype)
        if self.classes:
            codes = target.cat.codes.to_numpy()
            by_size = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
            actual = np.eye(_MOST_CLASSES)[np.minimum(by_size, _MOST_CLASSES - 1)]
            actual = actual[:, : 1 if by_size.max() < 2 else by_size.max() + 1]
        else:
            actual = target.rank(pct=True).to_numpy(float)[:, None]
        self.actual = actual - actual.mean(axis=0)
        self._variance = float((self.actual**2).sum())
        self._apart = None if apart is None else pd.factorize(apart)[0]
        self._bins = int(np.clip(len(target) // 8, 4, 64))

    def of(self, column: pd.Series, bins: int | None = None) -> float:
        """About 0 for an unrelated column, and 1 for one that settles the target.

        Few `bins` suit a weak column.
        """
        return self._of_cells(_binned(column, bins or self._bins))

    def of_pair(self, first: pd.Series, second: pd.Series) -> float:
        side = int(np.clip(np.sqrt(len(first) / 8), 2, 16))
        across, down = _binned(first, side), _binned(second, side)
        best = self._of_cells(pd.factorize(across * (down.max() + 1) + down)[0])
        if _is_number(first) and _is_number(second):
            joined = self._combinations(_numbers(first), _numbers(second))
            best = max(best, *(self.of(pd.Series(each)) for each in joined))
        return best

    def _combinations(self, first: Floats, second: Floats) -> Iterator[Floats]:
        """A grid is too coarse for a sum, a difference, a product or a ratio."""
        with np.errstate(all="ignore"):
            found = [first - second, first + second, first * second, first / second]
        yield from found
        both = _standardised(np.column_stack([first, second]))
        yield both @ np.linalg.lstsq(both, self.actual[:, 0])[0]

    def _of_cells(self, cells: Codes) -> float:
        if self._variance < 1e-9:
            return 0.0
        own = None
        if self._apart is not None:
            own = pd.factorize(cells * (self._apart.max() + 1) + self._apart)[0]
        others = np.bincount(cells)[cells] - (1 if own is None else np.bincount(own)[own])
        error = 0.0
        for actual in self.actual.T:
            sums = np.bincount(cells, actual)[cells]
            sums -= actual if own is None else np.bincount(own, actual)[own]
            error += float(((actual - sums / (others + _PULL)) ** 2).sum())
        return 1 - error / self._variance


def settling_columns(
    features: pd.DataFrame, target: pd.Series, apart: NDArray[np.integer] | None = None
) -> list[tuple[str, ...]]:
    """Each column, and each pair of the others, that nearly settles the target.

    A categorical target holds classes, and any other numbers. See `Skills` for `apart`.

    >>> rows = pd.DataFrame({"paid": [0, 0, 5, 9] * 20, "age": range(80)})
    >>> settling_columns(rows, (rows["paid"] > 0).astype("category"))
    [('paid',)]
    """
    rows = np.flatnonzero(target.notna())
    if len(rows) < _FEWEST_ROWS:
        return []
    if len(rows) > _MOST_ROWS:
        rows = np.random.RandomState(0).choice(rows, _MOST_ROWS, replace=False)
    features = features.iloc[rows]
    skills = Skills(target.iloc[rows], None if apart is None else apart[rows])
    enough = SETTLES_CLASSES if skills.classes else SETTLES_NUMBERS
    alone = {str(name): skills.of(column) for name, column in features.items()}
    ranked = sorted(alone, key=lambda name: -alone[name])
    # What is worked out from a leak leaks too, if less cleanly.
    least = 1 - _ECHO * (1 - enough) if ranked and alone[ranked[0]] >= enough else enough
    found: list[tuple[str, ...]] = [(name,) for name in ranked if alone[name] >= least]
    if len(rows) < _FEWEST_FOR_PAIRS:
        return found
    rest = ranked[len(found) : len(found) + _MOST_FOR_PAIRS]
    pairs = {
        pair: skills.of_pair(features[pair[0]], features[pair[1]])
        for pair in _likely_pairs(features[rest], skills.actual)
    }
    for pair in sorted(pairs, key=lambda pair: -pairs[pair]):
        if pairs[pair] >= enough and not any(name in each for each in found for name in pair):
            found.append(pair)
    return found


def _likely_pairs(ranked: pd.DataFrame, actual: Floats) -> list[tuple[str, str]]:
    """Pairs of the strongest columns, and those that do best together in a straight line."""
    pairs = list(combinations(ranked.columns[:_STRONGEST], 2))
    names = [name for name in ranked if _is_number(ranked[name])]
    if len(names) > 1:
        values = _standardised(np.column_stack([_numbers(ranked[name]) for name in names]))
        between, (first, second) = values.T @ values, np.triu_indices(len(names), 1)
        with_target, overlap = values.T @ actual, between[first, second]
        a, b = with_target[first], with_target[second]
        explained = (a**2 + b**2 - 2 * a * b * overlap[:, None]).sum(axis=1)
        explained /= np.maximum(1 - overlap**2, 1e-9)
        best = np.argsort(-explained.round(9), kind="stable")[:_BEST_LINEAR]
        pairs += [(names[first[place]], names[second[place]]) for place in best]
    return list(dict.fromkeys(pairs))


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iufM"


def _numbers(column: pd.Series) -> Floats:
    if column.dtype.kind == "M":
        return (
            (column - pd.Timestamp(0, unit="s", tz=column.dt.tz)).dt.total_seconds().to_numpy(float)
        )
    numbers = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _standardised(values: Floats) -> Floats:
    """Columns with mean 0 and length 1. A missing value counts as the mean."""
    known = ~np.isnan(values)
    values = np.where(known, values, 0)
    values = values / np.maximum(np.abs(values).max(axis=0), np.finfo(float).tiny)
    centred = np.where(known, values - values.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-12))


def _binned(column: pd.Series, bins: int) -> Codes:
    """Bins of about equal size. A common value has its own, and so has no value."""
    if not _is_number(column):
        return pd.factorize(column, use_na_sentinel=False)[0]
    numbers = _numbers(column)
    known = np.sort(numbers[~np.isnan(numbers)])
    if not len(known):
        return np.zeros(len(numbers), np.intp)
    cuts = known[np.arange(2 * bins) * len(known) // (2 * bins)]
    common = np.unique(cuts[1:][cuts[1:] == cuts[:-1]])
    cells = np.searchsorted(np.union1d(cuts[::2], common), numbers, side="right")
    cells += np.searchsorted(common, numbers, side="left")
    return np.where(np.isnan(numbers), 0, cells + 1)
