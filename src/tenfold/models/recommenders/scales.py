"""The rating scale, and keeping ratings that are missing or off it away from the models."""

import numpy as np
import pandas as pd

from tenfold.errors import DataError
from tenfold.models.recommenders.kernels import Array

Scale = tuple[float, float]
_MOST_LEVELS = 25
_RARE = 0.05


def checked_ratings(column: pd.Series, scale: Scale | None) -> tuple[Array, Scale]:
    ratings = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if not (finite := np.isfinite(ratings)).all():
        row = np.argmin(finite)
        raise DataError(
            f"{(~finite).sum():,} ratings are missing or not numbers, first in row {row}.",
            "Drop those rows, or drop the `rating` column to use the rest as implicit feedback.",
        )
    low, high = scale or apparent_scale(ratings)
    if (off := (ratings < low) | (ratings > high)).any():
        row = np.argmax(off)
        raise DataError(
            f"{off.sum():,} ratings are off the scale of {low:g} to {high:g}, "
            f"first {ratings[row]:g} in row {row}.",
            "Correct those rows, or state the true `scale`.",
        )
    return ratings, (float(low), float(high))


def apparent_scale(ratings: Array) -> Scale:
    """The range of the ratings, less rare strays such as a 55 among 1 to 5.

    A stray is further from the other levels than they are wide. Counts and measurements have
    many levels and long tails, so nothing is a stray among them.
    """
    counts = pd.Series(ratings).value_counts().sort_index()
    levels, rare = counts.index.to_numpy(), max(1, _RARE * len(ratings))
    if len(levels) > _MOST_LEVELS:
        return float(levels[0]), float(levels[-1])
    below = np.concatenate([[0], counts.cumsum()])
    inner = np.flatnonzero((below[1:] > rare) & (len(ratings) - below[:-1] > rare))
    if len(inner) < 2:
        return float(levels[0]), float(levels[-1])
    low, high = levels[inner[0]], levels[inner[-1]]
    while True:
        reach = max(high - low, 4 * np.diff(levels).min())
        near = levels[(levels >= low - reach) & (levels <= high + reach)]
        if (near[0], near[-1]) == (low, high):
            return float(low), float(high)
        low, high = near[0], near[-1]
