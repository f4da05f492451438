"""The default checks of ratings and bookmarks."""

import re
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tenfold.models.recommenders.scales import Scale, evident_scale
from tenfold.quality.dataset import NO_ROWS
from tenfold.quality.duplicates import repeated_pairs
from tenfold.quality.engine import Engine
from tenfold.quality.outcome import Outcome, counted, judged, number
from tenfold.quality.profiled_data import ProfiledData
from tenfold.quality.sketches import Sketch

_RATINGS_THAT_SHOW_A_SCALE = 1_000_000
_FEWEST_STEPS = 3
_MOST_CODES = 3
_USUAL_CODE = re.compile(r"-1|-?9+[78]?|-?77+|-?88+")
_USUAL_TOP = 10


def rating_checks(profiled: ProfiledData, engine: Engine) -> Iterator[Outcome]:
    data, sketches = profiled.data, profiled.sketches
    names = [name for name in ("user", "item", "rating") if name in sketches]
    failing = engine.outside([sketches[name].missing for name in names], high=0)
    for place, name in enumerate(names):
        rows = data.missing_rows(name) if place in failing else NO_ROWS
        fault = f"The {name} is missing in {counted(len(rows), 'row')}."
        check = "missing_ratings" if name == "rating" else "missing_ids"
        yield judged(check, rows, name, f"No {name} is missing.", fault)
    if "rating" in sketches:
        yield _scale(profiled, sketches["rating"], engine)
    # Without ratings, a repeat only adds weight.
    if "rating" in sketches or "repeated_pairs" in profiled.settings.severity:
        yield repeated_pairs(profiled, engine)


def _scale(profiled: ProfiledData, ratings: Sketch, engine: Engine) -> Outcome:
    stated = profiled.data.head.scale
    scale = stated or _scale_without_codes(ratings) or _scale_of(ratings, slice(None))
    ends = scale or (-sys.float_info.max, sys.float_info.max)
    off = ratings.numbers[engine.outside(ratings.numbers, *ends)]
    rows = profiled.data.rows_outside("rating", *ends) if len(off) else NO_ROWS
    amount = counted(len(rows), "row")
    fault = f"The rating is infinite in {amount}."
    if scale:
        fault = f"The rating is off the scale of {number(ends[0])} to {number(ends[1])} in {amount}"
        if 0 < len(off) <= _MOST_CODES:
            codes = " or ".join(map(number, off.tolist()))
            fault += f', where it is {codes}. If that stands for "not rated", remove those rows'
        fault += "." if stated else ". If the scale is wider, state it in `read.scale`."
    return judged("rating_scale", rows, "rating", "No rating is off the scale.", fault)


def _scale_without_codes(ratings: Sketch) -> Scale | None:
    """A code such as 99 or -1 stands apart from a scale, in however many rows."""
    values = ratings.numbers
    finite = np.flatnonzero(np.isfinite(values))
    for count in range(1, min(_MOST_CODES, len(finite) - _FEWEST_STEPS) + 1):
        for below in range(count + 1):
            kept = finite[below : len(finite) - count + below]
            others = values[np.setdiff1d(finite, kept)].tolist()
            if all(_is_code(other, values[kept], alone=count == 1) for other in others) and (
                scale := _scale_of(ratings, kept)
            ):
                return scale
    return None


def _is_code(value: float, steps: NDArray[np.float64], *, alone: bool) -> bool:
    low, high = steps[[0, -1]]
    gap, is_usual = max(value - high, low - value), _USUAL_CODE.fullmatch(number(value))
    if gap > 2 * (high - low) and not 0 <= value <= _USUAL_TOP:
        return alone or bool(is_usual)
    is_even = np.ptp(np.diff(steps)) == 0
    return bool(is_usual and is_even and (value < 0 < low or gap >= high - low))


def _scale_of(ratings: Sketch, kept: slice | np.ndarray) -> Scale | None:
    if set(ratings.numbers[kept][:3].tolist()) == {0, 1}:
        return 0.0, 1.0
    shrinking = max(1, ratings.present / _RATINGS_THAT_SHOW_A_SCALE)
    counts = np.ceil(ratings.counts[kept] / shrinking).astype(np.intp)
    return evident_scale(ratings.numbers[kept].repeat(counts))
