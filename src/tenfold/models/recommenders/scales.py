"""The rating scale, and keeping ratings that are missing or off it away from the models."""

import numpy as np
import pandas as pd

from tenfold.errors import DataError
from tenfold.models.recommenders.kernels import Array

Scale = tuple[float, float]
_WIDEST_SCALE = 100
_USUAL_TOP = 10
_ROWS_THAT_SHOW_A_SCALE = 100
_MOST_STRAY_SHARE = 0.25
_RARE = 0.01


def checked_ratings(column: pd.Series, scale: Scale | None) -> tuple[Array, Scale]:
    ratings = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    if not (finite := np.isfinite(ratings)).all():
        row = np.argmin(finite)
        raise DataError(
            f"{(~finite).sum():,} ratings are missing or not numbers, first in row {row}.",
            "Drop those rows, or drop the `rating` column to use the rest as implicit feedback.",
        )
    low, high = scale or evident_scale(ratings) or (ratings.min(), ratings.max())
    if (off := (ratings < low) | (ratings > high)).any():
        row = np.argmax(off)
        raise DataError(
            f"{off.sum():,} ratings are off the scale of {low:g} to {high:g}, "
            f"first {ratings[row]:g} in row {row}.",
            "Correct those rows, or state the true `scale`.",
        )
    return ratings, (float(low), float(high))


def evident_scale(ratings: Array) -> Scale | None:
    """The range of the ratings without those that a wide gap sets apart, such as 55 among 1 to 5.

    None if they are no scale at all, as play counts and prices are not.
    """
    ordered = np.sort(ratings[np.isfinite(ratings)])
    if not len(ordered):
        return None
    median, values = ordered[(len(ordered) - 1) // 2], np.unique(ordered)
    # A gap is wide if it is longer than the whole scale up to it, counted from zero.
    bottom = min(0, ordered[len(ordered) // 10])
    ends = (np.diff(values) > np.maximum(values[:-1] - bottom, 1)) & (values[:-1] >= median)
    # Within the usual scales, only what is rare among many ratings can be a stray.
    rare = _RARE * len(ordered) * (len(ordered) >= _ROWS_THAT_SHOW_A_SCALE and median > 1)
    few_above = len(ordered) - ordered.searchsorted(values[1:]) < rare
    ends &= (values[1:] > _USUAL_TOP) | few_above
    ends |= few_above & (values[1:] >= 2 * values[:-1]) & (values[:-1] >= max(median, 3))
    high = values[np.append(ends, True).argmax()]
    only_positive = ordered.searchsorted(0, "right") < rare and ordered.searchsorted(0) > 0
    low = values[values.searchsorted(0 if only_positive else min(-abs(high), 2 * bottom))]
    kept = ordered.searchsorted(high, "right") - ordered.searchsorted(low)
    long_tailed = high - low > _USUAL_TOP / 2 and median - low <= (high - low) / 5
    too_wide = max(high, -low) > _WIDEST_SCALE
    if long_tailed or too_wide or low == high <= 0 or kept < (1 - _MOST_STRAY_SHARE) * len(ordered):
        return None
    return float(low), float(high)
