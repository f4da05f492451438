"""The folds of Weka's stratified cross-validation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import column_or_1d

from tenfold.errors import DataError
from tenfold.models.compiling import kernel

# The generator that the documentation of java.util.Random defines.
_MULTIPLIER, _INCREMENT, _STATE_MASK = 0x5DEECE66D, 0xB, 2**48 - 1


class WekaKFold(BaseCrossValidator):
    """A scikit-learn splitter that gives the folds of Weka's `-x n_splits -s seed`.

    A class may have fewer rows than there are folds. Rows without a class are dealt out like one
    more class.

    Parameters
    ----------
    n_splits : the number of folds, from 2 up
    seed : of the shuffle that comes before the rows are dealt

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_predict
    >>> X = tenfold.read("data/raw/cleveland.arff")
    >>> y = X.pop("num")
    >>> predicted = cross_val_predict(tenfold.C45Classifier(), X, y, cv=tenfold.WekaKFold(10))
    >>> int((predicted == y).sum())
    235
    """

    def __init__(self, n_splits: int = 10, seed: int = 1) -> None:
        if not isinstance(n_splits, int | np.integer) or n_splits < 2:
            raise ValueError(f"n_splits must be a whole number from 2 up, not {n_splits!r}.")
        if not isinstance(seed, int | np.integer):
            raise ValueError(f"seed must be a whole number, not {seed!r}.")
        self.n_splits: int = n_splits
        self.seed: int = seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def _iter_test_masks(self, X: Any, y: Any, groups: Any) -> Iterator[NDArray[np.bool_]]:
        folds = self._fold_of_each_row(y)
        return (folds == fold for fold in range(self.n_splits))

    def _fold_of_each_row(self, y: Any) -> NDArray[np.int32]:
        if y is None:
            raise ValueError("WekaKFold stratifies by class, so it needs y.")
        if not isinstance(y, pd.Series | pd.Categorical):
            y = column_or_1d(y if hasattr(y, "shape") else np.array(y, dtype=object))
        labels = pd.factorize(y)[0].astype(np.int32)
        if self.n_splits > len(labels):
            raise DataError(f"Cannot make {self.n_splits} folds from {len(labels)} rows.")
        rows = np.arange(len(labels), dtype=np.int32)
        _shuffle(rows, (int(self.seed) ^ _MULTIPLIER) & _STATE_MASK)
        _group_by_class(rows, labels[rows])
        folds = np.empty_like(rows)
        folds[rows] = np.arange(len(rows)) % self.n_splits
        return folds


@kernel
def _shuffle(rows: NDArray[np.int32], state: int) -> None:
    for last in range(len(rows) - 1, 0, -1):
        bound = last + 1
        while True:  # java.util.Random.nextInt(bound)
            state = (state * _MULTIPLIER + _INCREMENT) & _STATE_MASK
            bits = state >> 17
            drawn = bits % bound if bound & last else (bound * bits) >> 31
            if bound & last == 0 or bits - drawn + last < 2**31:
                break
        rows[last], rows[drawn] = rows[drawn], rows[last]


@kernel
def _group_by_class(rows: NDArray[np.int32], labels: NDArray[np.int32]) -> None:
    """Not a stable sort: each swap moves a row of a later class, and Weka's folds depend on it."""
    placed = 0
    while placed < len(rows):
        label = labels[placed]
        for at in range(placed, len(rows)):
            if labels[at] == label:
                rows[placed], rows[at] = rows[at], rows[placed]
                labels[placed], labels[at] = label, labels[placed]
                placed += 1
