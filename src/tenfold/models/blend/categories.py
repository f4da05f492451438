"""Categories as numbers: indicators of the common levels, and the target's mean in every level."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tenfold.models.blend.inputs import Floats, Rows, Target
from tenfold.models.blend.kernels import Singles

_MOST_INDICATORS = 400
_MOST_INDICATOR_CELLS = 20_000_000
_MOST_MEANS = 6  # for a column: those of the commonest classes
_PRIOR_ROWS = 5
_RARE = 50  # rows in a level, below which a row's own label would show in the level's mean
_PARTS = 5


class Categories(NamedTuple):
    """Tables with a slot for each level of each column, after one for missing and unseen ones."""

    columns: NDArray[np.int32]
    starts: NDArray[np.int32]  # each column's first slot, and the end of the last
    indicated: NDArray[np.int32]  # the slots that have an indicator
    owners: NDArray[np.int32]  # the column of each of those
    averaged: NDArray[np.int32]  # the columns with too many levels for indicators alone
    means: Singles  # slots by outputs, in standard deviations from the overall mean

    @classmethod
    def fit(cls, values: Floats, columns: Rows, target: Target) -> "Categories":
        sizes = np.nan_to_num(values[:, columns], nan=-1).max(axis=0).astype(np.int32) + 2
        starts = np.append(0, np.cumsum(sizes)).astype(np.int32)
        slots = _slots(values[:, columns], starts)
        counts = np.bincount(slots.ravel(), minlength=starts[-1])
        owners = np.repeat(np.arange(len(columns), dtype=np.int32), sizes)
        most = min(_MOST_INDICATORS, _MOST_INDICATOR_CELLS // len(values))
        common = np.argsort(-counts, kind="stable")
        levels = np.bincount(owners[counts > 0], minlength=len(columns))
        _, commonest = np.unique(owners[common], return_index=True)
        common = np.delete(common, commonest[levels <= 2])[:most]  # the other level says the same
        common = np.sort(common[counts[common] > max(1, len(values) // 1000)])
        indicators = np.bincount(owners[common], minlength=len(columns))
        means = _means(slots, _standard_outputs(target), target.relative_weights, starts[-1])
        averaged = np.flatnonzero((levels > means.shape[1] + 1) | (indicators < levels - 1))
        return cls(
            columns.astype(np.int32),
            starts,
            common.astype(np.int32),
            owners[common],
            averaged.astype(np.int32),
            means,
        )

    def slots(self, values: Floats) -> Rows:
        return _slots(values[:, self.columns], self.starts)

    def indicators(self, slots: Rows) -> Singles:
        return (slots[:, self.owners] == self.indicated).astype(np.float32)

    def level_means(self, slots: Rows) -> Singles:
        """Rows by averaged columns by outputs."""
        return self.means[slots[:, self.averaged]]

    def training_means(self, slots: Rows, target: Target, seed: int) -> Singles:
        """The same for the rows fitted on: in a rare level, a row gets other rows' mean."""
        slots = slots[:, self.averaged]
        means = self.means[slots]
        rare = (np.bincount(slots.ravel()) < _RARE)[slots]
        if rare.any():
            outputs, weights = _standard_outputs(target), target.relative_weights
            parts = np.random.default_rng(seed).permutation(len(slots)) % _PARTS
            for part in range(_PARTS):
                others = _means(slots, outputs, weights * (parts != part), len(self.means))
                cells = rare & (parts == part)[:, None]
                means[cells] = others[slots[cells]]
        return means


def _slots(codes: Floats, starts: Rows) -> Rows:
    known = codes < np.diff(starts) - 1
    return starts[:-1] + np.where(known, codes + 1, 0).astype(np.int32)


def _standard_outputs(target: Target) -> Floats:
    outputs = target.outputs()
    outputs = outputs[:, np.argsort(-outputs.sum(axis=0), kind="stable")[:_MOST_MEANS]]
    centred = outputs - np.average(outputs, axis=0, weights=target.relative_weights)
    return centred / (centred.std(axis=0) + 1e-12)


def _means(slots: Rows, outputs: Floats, weights: Floats, size: int) -> Singles:
    def totals(of: Floats) -> np.ndarray:
        return np.bincount(slots.ravel(), np.repeat(of, slots.shape[1]), size)

    sums = np.stack([totals(output * weights) for output in outputs.T], axis=1)
    return (sums / (totals(weights) + _PRIOR_ROWS)[:, None]).astype(np.float32)
