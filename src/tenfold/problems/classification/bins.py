"""Numbers as yes-or-no columns, for naive Bayes.

scikit-learn's KBinsDiscretizer takes no missing values, and gives a two-valued column twice.
Stored models name this class, so it must stay importable from here.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

_MOST_BINS = 10
_ROWS_FOR_QUANTILES = 50_000


class Bins(TransformerMixin, BaseEstimator):
    """One column for each bin of about equal size. A missing number is in no bin."""

    def fit(self, X: NDArray[np.float64], y: Any = None) -> Self:
        count = int(np.clip(round(len(X) ** (1 / 3)), 2, _MOST_BINS))
        self.cuts_ = [_cuts(column[~np.isnan(column)], count) for column in X.T]
        return self

    def transform(self, X: NDArray[np.float64]) -> sparse.csr_matrix:
        places = np.empty(X.shape, np.int32, order="F")
        start = 0
        for column, cuts, out in zip(X.T, self.cuts_, places.T, strict=True):
            unnamed = len(cuts) < 2  # of two bins, the second says everything
            bins = np.searchsorted(cuts, column) - unnamed
            out[:] = np.where((bins < 0) | np.isnan(column), -1, bins + start)
            start += len(cuts) + 1 if len(cuts) > 1 else 1
        present = places >= 0
        ends = np.append(0, present.sum(axis=1).cumsum())
        return sparse.csr_matrix((np.ones(ends[-1]), places[present], ends), (len(X), start))

    def get_feature_names_out(self, input_features: Sequence[str]) -> NDArray[np.object_]:
        names = [
            f"{name}_{words}"
            for name, cuts in zip(input_features, self.cuts_, strict=True)
            for words in _bins_in_words([f"{cut:.6g}" for cut in cuts])
        ]
        return np.array(names, object)


def _cuts(known: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """The upper ends of all bins but the last."""
    if not len(known):
        return np.array([np.inf])
    sample = np.sort(known[:: 1 + len(known) // _ROWS_FOR_QUANTILES])
    lowest, highest = known.min(), known.max()
    # Both sides of a common value are cuts, so that a mostly constant column keeps its rest.
    ends = sample[np.arange(1, count) * (len(sample) - 1) // count]
    below = sample[np.maximum(np.searchsorted(sample, ends) - 1, 0)]
    cuts = np.unique(np.where(ends == highest, below, ends))
    cuts = cuts[cuts < highest]
    return cuts if len(cuts) else np.array([lowest])


def _bins_in_words(cuts: list[str]) -> list[str]:
    if len(cuts) == 1:
        return [f"> {cuts[0]}"]
    between = [f"in ({low}, {high}]" for low, high in pairwise(cuts)]
    return [f"<= {cuts[0]}", *between, f"> {cuts[-1]}"]
