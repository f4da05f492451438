"""Dividing pairs into folds, and events into the past and the future."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from tenfold.config.modelling import EvaluateSettings
from tenfold.errors import ConfigError
from tenfold.evaluation.protocols import Split
from tenfold.evaluation.splits import Splitter, refuse_identical_repeats, stored_sides
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.loading import last_loaded
from tenfold.problems.recommendation.ratings import Ratings, load_ratings
from tenfold.problems.recommendation.results import PreparedRatings
from tenfold.store.stages import Stage

METHODS = {
    "random": "{}-fold cross-validation over pairs of user and item",
    "given": "The data set's own {} splits",
    "time": "{} time-ordered folds, each trained on all earlier pairs",
}
MOST_PAIRS_FOR_FIVE_FOLDS = 3_000_000
_BLOCKS_OF_TIME = 10
_MOST_TIMES_TO_DIVIDE = 500_000  # an even sample of more has the same tenths
_FEWEST_WINDOWS = 3
_FEWEST_RETURNING, _FEWEST_IN_A_WINDOW = 40, 8
_VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Sides:
    train: Ratings
    test: Ratings
    forward: bool = False  # whether all that is tested came later


def choose_method(origin: pd.DataFrame, protocol: EvaluateSettings) -> str:
    own_folds = origin["split"].nunique() if "split" in origin else 0
    as_given = own_folds > 1 and protocol.folds in (None, own_folds) and protocol.repeats == 1
    method = protocol.method or ("time" if protocol.time else "given" if as_given else "random")
    if method not in METHODS:
        raise ConfigError(f"For ratings, `method` is random, given or time, not {method!r}.")
    if method == "given" and not as_given:
        raise ConfigError(
            '`method = "given"` needs the data set\'s own splits, such as u1.test to u5.test, '
            "and no other `folds` or `repeats`."
        )
    refuse_identical_repeats(method, protocol)
    return method


def usual_folds(pairs: int) -> int:
    return 5 if pairs <= MOST_PAIRS_FOR_FIVE_FOLDS else 3


def assign_folds(
    method: str, protocol: EvaluateSettings, ratings: Ratings, origin: pd.DataFrame
) -> tuple[pd.DataFrame, int]:
    """The `folds` table, and the number of folds. `origin` has a row for each pair."""
    splitter = _splitter(len(ratings), _first_times(ratings) if method == "time" else None)
    assigned: dict[str, Array]
    if method == "given":
        distinct, given = np.unique(origin["split"].to_numpy(), return_inverse=True)
        folds, assigned = len(distinct), {"repeat_0": given.astype(np.int32)}
    else:
        folds = protocol.folds or splitter.default_folds(usual_folds(len(ratings)))
        assigned = {
            f"repeat_{repeat}": splitter.assign(
                folds, protocol.seed + repeat, shuffle=protocol.shuffle
            )
            for repeat in range(protocol.repeats)
        }
    if protocol.holdout:
        assigned |= {"holdout": splitter.holdout(protocol.holdout, protocol.seed)}
        assigned |= splitter.columns()
    return pd.DataFrame(assigned | {"row": origin["row"].to_numpy()}), folds


def find_windows(ratings: Ratings, *, used_before: bool) -> list[tuple[float, float]]:
    """The latest tenths of the events, or none if too few users come back in them to tell.

    Half as many will do if they were `used_before`, so that the choice holds from run to run.
    """
    moments = ratings.moments[:: 1 + len(ratings.moments) // _MOST_TIMES_TO_DIVIDE]
    splitter = _splitter(len(moments), moments)
    later = min(_BLOCKS_OF_TIME - 1, splitter.most_folds())
    if later < _FEWEST_WINDOWS:
        return []
    blocks = splitter.assign(later, seed=0)
    starts = [float(moments[blocks == block].min()) for block in range(later)]
    windows = list(pairwise([*starts, float(ratings.moments.max()) + 1]))
    returning = {
        window: _returning(around(ratings, *window))
        for window in windows[-usual_folds(len(ratings)) :]
    }
    slack = 2 if used_before else 1
    kept = {w: users for w, users in returning.items() if len(users) * slack >= _FEWEST_IN_A_WINDOW}
    if len(kept) < _FEWEST_WINDOWS:
        return []
    people = len(np.unique(np.concatenate(list(kept.values()))))
    return list(kept) if people * slack >= _FEWEST_RETURNING else []


def around(ratings: Ratings, start: float, stop: float) -> Sides:
    """All that came before `start`, and what came from then until `stop`."""
    train, test = ratings.during(-np.inf, start), ratings.during(start, stop)
    if ratings.events and not ratings.details.repeats:
        test = test[~np.isin(test.place, train.place, kind="table")]
    return Sides(train, test, forward=True)


def sides_of(prepared: PreparedRatings, split: Split) -> Sides:
    ratings = load_ratings(prepared)
    if split.protocol == "forward":
        return around(ratings, *ratings.details.windows[split.fold])
    masks = stored_sides(load_folds(prepared), prepared.design.details, split)
    train, test = (ratings[mask] for mask in masks)
    if ratings.details.method != "time" or split.protocol == "train":
        return Sides(train, test)
    return Sides(train.during(-np.inf, test.moments.min()), test, forward=True)


def validation_sides(ratings: Ratings, seed: int, *, forward: bool) -> Sides | None:
    """A fifth to tune on: the latest events, or else random pairs. None if there is no such."""
    times = ratings.moments if forward else None
    try:
        held = _splitter(len(ratings) if times is None else len(times), times).holdout(
            _VALIDATION_SHARE, seed
        )
    except ConfigError:
        return None
    if times is None:
        return Sides(ratings[~held], ratings[held])
    return around(ratings, times[held].min(), np.inf)


@last_loaded
def load_folds(prepared: Stage) -> pd.DataFrame:
    return prepared.view(PreparedRatings).folds


def _splitter(rows: int, times: Array | None) -> Splitter:
    labels = np.zeros(rows, np.int8)
    if times is None:
        return Splitter("random", labels)
    return Splitter("time", labels, times=pd.factorize(times, sort=True)[0])


def _first_times(ratings: Ratings) -> Array:
    if ratings.events is None:
        return ratings.moments
    return ratings.moments[ratings.events.pair.searchsorted(np.arange(len(ratings)))]


def _returning(sides: Sides) -> Array:
    """The users who have a history, and then something that they like."""
    test = sides.test.had()
    return np.flatnonzero(sides.train.had().counts() * test[test.liked()].counts())
