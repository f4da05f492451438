"""Numeric columns on scales that outliers cannot upset."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tenfold.models.blend.inputs import Floats, Rows
from tenfold.models.blend.kernels import Singles, interpolate

_KNOTS = 32
_LARGEST = 1e15  # in standard deviations: its square still fits single precision
_SOFT_LIMIT = 4


class Numbers(NamedTuple):
    columns: NDArray[np.int32]
    centres: NDArray[np.float64]  # medians
    scales: NDArray[np.float64]
    gappy: NDArray[np.bool_]  # whether the training rows had missing values
    curved: NDArray[np.bool_]  # whether they had more than two values
    knots: Singles  # columns by quantiles
    levels: Singles  # the share of rows below each knot, counting half of those at it

    @classmethod
    def fit(cls, values: Floats, columns: Rows) -> "Numbers":
        centres, scales = np.zeros(len(columns)), np.ones(len(columns))
        gappy, curved = np.zeros((2, len(columns)), bool)
        knots, levels = np.zeros((2, len(columns), _KNOTS), np.float32)
        for place, column in enumerate(columns):
            present = np.sort(values[np.isfinite(values[:, column]), column])
            gappy[place] = len(present) < len(values)
            if len(present) == 0:
                continue
            quantiles = present[np.linspace(0, len(present) - 1, _KNOTS).round().astype(int)]
            centres[place], scales[place] = present[len(present) // 2], _spread(present)
            curved[place] = np.count_nonzero(np.diff(present)) > 1
            knots[place] = np.clip(
                (quantiles - centres[place]) / scales[place], -_LARGEST, _LARGEST
            )
            ranks = present.searchsorted(quantiles) + present.searchsorted(quantiles, "right")
            levels[place] = ranks / (2 * len(present))
        return cls(columns.astype(np.int32), centres, scales, gappy, curved, knots, levels)

    def standardised(self, values: Floats) -> Singles:
        """Missing values stay NaN only in columns where a model could learn what they mean."""
        exact = values[:, self.columns].astype(np.float64, copy=False)
        exact -= self.centres
        exact /= self.scales
        scaled = exact.clip(-_LARGEST, _LARGEST, out=exact).astype(np.float32, order="C")
        scaled[np.isnan(scaled) & ~self.gappy] = 0
        return scaled

    def ranks(self, standardised: Singles) -> Singles:
        """From 0 to 1. There must be no NaN."""
        ranks = np.empty_like(standardised)
        interpolate(standardised, self.knots, self.levels, ranks)
        return ranks


def softly_clipped(standardised: Singles) -> Singles:
    return np.divide(standardised, np.sqrt(1 + (standardised / _SOFT_LIMIT) ** 2), dtype=np.float32)


def _spread(ordered: Floats) -> float:
    """The standard deviation, with the outer hundredths drawn in unless only they vary."""
    tail = len(ordered) // 100
    low, high = ordered[tail], ordered[-1 - tail]
    if low == high:
        low, high = ordered[0], ordered[-1]
    if low == high:
        return 1.0
    return float(((ordered.clip(low, high) - low) / (high - low)).std() * (high - low))
