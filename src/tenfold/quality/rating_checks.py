"""The default checks of ratings and bookmarks."""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.quality.engine import Engine
from tenfold.quality.outcome import Outcome, counted, number
from tenfold.quality.places import first_groups, group_samples
from tenfold.quality.survey import Survey
from tenfold.quality.table_checks import judged

_WIDEST_SCALE = 100
_USUAL_TOP = 10
_ROWS_THAT_SHOW_A_SCALE = 100
_MOST_STRAY_SHARE = 0.25


def rating_checks(survey: Survey, engine: Engine) -> Iterator[Outcome]:
    frame = survey.data.frame
    for name in ("user", "item", "rating"):
        if name in frame:
            rows = engine.missing(frame[name])
            fault = f"The {name} is missing in {counted(len(rows), 'row')}."
            check = "missing_ratings" if name == "rating" else "missing_ids"
            yield judged(check, rows, name, f"No {name} is missing.", fault)
    if "rating" in frame:
        yield _scale(frame["rating"].to_numpy(), survey.data.scale, engine)
    yield _repeated_pairs(survey, engine)


def evident_scale(ratings: NDArray[np.float64]) -> tuple[float, float] | None:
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
    if len(ordered) < _ROWS_THAT_SHOW_A_SCALE or median <= 1:  # the gap may be mere chance
        ends &= values[1:] > _USUAL_TOP
    high = values[np.append(ends, True).argmax()]
    low = values[values.searchsorted(min(-abs(high), 2 * bottom))]
    kept = ordered.searchsorted(high, "right") - ordered.searchsorted(low)
    long_tailed = high - low > _USUAL_TOP and median - low <= (high - low) / 5
    too_wide = max(high, -low) > _WIDEST_SCALE
    if long_tailed or too_wide or kept < (1 - _MOST_STRAY_SHARE) * len(ordered):
        return None
    return float(low), float(high)


def _scale(
    ratings: NDArray[np.float64], stated: tuple[float, float] | None, engine: Engine
) -> Outcome:
    scale = stated or evident_scale(ratings)
    rows = engine.outside(ratings, *(scale or (-sys.float_info.max, sys.float_info.max)))
    amount = counted(len(rows), "row")
    if scale is None:
        fault = f"The rating is infinite in {amount}."
    else:
        fault = (
            f"The rating is off the scale of {number(scale[0])} to {number(scale[1])} in {amount}."
        )
        fault += "" if stated else " If the scale is wider, state it in `read.scale`."
    return judged("rating_scale", rows, "rating", "No rating is off the scale.", fault)


def _repeated_pairs(survey: Survey, engine: Engine) -> Outcome:
    pair = ["user", "item"]
    rows = engine.repeated(survey.row_keys)
    rows = rows[survey.data.frame[pair].take(rows).notna().all(axis=1).to_numpy()]
    if not len(rows):
        return Outcome("repeated_pairs", True, "No user has an item twice.")
    keys = survey.row_keys[rows]
    pairs = len(pd.unique(keys))
    message = f"{counted(pairs, 'repeated pair')} of user and item; the latest of each is kept."
    samples = group_samples(survey.data, first_groups(rows, keys), pair)
    return Outcome("repeated_pairs", False, message, rows=rows, shown=pair, samples=samples)
