"""The default checks of ratings and bookmarks."""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.models.recommenders.scales import evident_scale
from tenfold.quality.engine import Engine
from tenfold.quality.outcome import Outcome, counted, number
from tenfold.quality.places import first_groups, group_samples
from tenfold.quality.survey import Survey
from tenfold.quality.table_checks import judged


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
