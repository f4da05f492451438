"""Two runs' models with their rows, and what each may be asked of the other's rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tenfold.errors import DataError
from tenfold.evaluation.facts import FoldKind
from tenfold.evaluation.splits import Mask, Places, Splitter
from tenfold.problems.damage import Array, has_prediction
from tenfold.problems.tabular.chronology import time_ranks
from tenfold.problems.tabular.entities import group_codes
from tenfold.problems.tabular.hashes import hash_values
from tenfold.problems.tabular.matching import Matches

Predict = Callable[[pd.DataFrame], Array]  # raises DataError if it lacks a column
_REFITS, _REFITS_IN_TIME, _PERIODS = 3, 2, 5
_ROWS_TO_TEST = 10_000


@dataclass(frozen=True)
class Contestant:
    """A model and the rows that it was trained on. Both contestants number the classes alike."""

    frame: pd.DataFrame  # as the rows were read
    actual: Array
    weights: Array
    held_out: Array  # its cross-validated predictions; NaN for a row that no fold tested
    predict: Predict
    refit: Callable[[Mask], Predict]
    metric: str
    needed: list[str]
    identifiers: list[str]
    splitter: Splitter
    folds: int
    kind: FoldKind
    copies: int | None  # how many its folds keep together; None if it did not look for any
    unlabelled: float = 0.0  # the share of its file

    def outputs(self, frame: pd.DataFrame, predict: Predict | None = None) -> Array:
        """NaN if the rows lack a column that the model needs."""
        blank = np.full((len(frame), *self.held_out.shape[1:]), np.nan)
        try:
            return (predict or self.predict)(frame) if len(frame) else blank
        except DataError:
            return blank

    def judged(self) -> Mask:
        """Early folds in time are trained on too few rows to speak for the model."""
        tested, times = has_prediction(self.held_out), self.splitter.times
        return tested if times is None else tested & (times >= np.median(times))


@dataclass(frozen=True)
class FairPredictions:
    """Both models' predictions for one file's rows; NaN where none would be fair."""

    home: Array
    guest: Array

    @property
    def both(self) -> Mask:
        return has_prediction(self.home) & has_prediction(self.guest)


def same_folds(old: Contestant, new: Contestant) -> bool:
    """Whether the two runs' own cross-validated predictions are equally hard to make."""
    copies_alike = (old.copies is None) == (new.copies is None) or not (old.copies or new.copies)
    return (
        (old.kind.group, old.splitter.forward) == (new.kind.group, new.splitter.forward)
        and abs(1 / old.folds - 1 / new.folds) <= 0.11
        and copies_alike
    )


def guest_predictions(
    home: Contestant, guest: Contestant, matches: Matches, most: int | None = None
) -> Array:
    """For a row that the guest was trained on, what it predicted without that row.

    Of the other rows, about `most` are predicted.
    """
    found = _only(guest.held_out[matches.equal], matches.equal >= 0)
    unseen = np.flatnonzero(matches.equal < 0)
    unseen = unseen[:: 1 + len(unseen) // most] if most else unseen
    found[unseen] = guest.outputs(home.frame.iloc[unseen])
    return np.asarray(found)


def stored_predictions(
    home: Contestant, guest: Contestant, matches: Matches, guessed: Array, rules: FoldKind
) -> FairPredictions:
    """From `guest_predictions`, without those that profit from a neighbour that the folds hide."""
    near = matches.edited | _in_groups(home.frame, guest.frame, rules.group)
    if rules.time in home.frame and rules.time in guest.frame:
        times, known = home.frame[rules.time], guest.frame[rules.time]
        if times.dtype.kind == known.dtype.kind:
            near |= times.between(known.min(), known.max(), "neither").to_numpy(
                bool, na_value=False
            )
    unfair = np.where(matches.equal >= 0, matches.edited | (not same_folds(home, guest)), near)
    return FairPredictions(_only(home.held_out, home.judged()), _only(guessed, ~unfair))


def refitted_predictions(
    old: Contestant, new: Contestant, of_old: Matches, of_new: Matches
) -> tuple[FairPredictions, FairPredictions]:
    """For the old file and the new: both models fitted again under the challenger's kind of folds.

    Each is trained on its own file, and tested on each file's own version of the test rows.
    """
    on_old, on_new = (
        FairPredictions(*np.full((2, *side.held_out.shape), np.nan)) for side in (old, new)
    )
    partner = np.where(of_old.same >= 0, of_old.same, of_old.equal)
    for train, test in _splits(new.splitter):
        tested = np.bincount(test, minlength=len(new.frame)) > 0
        old_test = (partner >= 0) & tested[partner]
        old_train = ~old_test & _may_train(old.frame, new.frame[tested], new.kind)
        old_train[of_new.equal[tested & (of_new.equal >= 0)]] = False
        if not old_train.any():
            continue
        theirs = old.refit(old_train)
        ours = new.refit(np.bincount(train, minlength=len(tested)) > 0)
        on_new.home[tested] = new.outputs(new.frame[tested], ours)
        on_new.guest[tested] = old.outputs(new.frame[tested], theirs)
        on_old.home[old_test] = old.outputs(old.frame[old_test], theirs)
        on_old.guest[old_test] = new.outputs(old.frame[old_test], ours)
    # A model that needs a column which only its own file has is judged on that version.
    for here, there, matches in ((on_new, on_old, of_new), (on_old, on_new, of_old)):
        lacking = (matches.equal >= 0) & ~has_prediction(here.guest)
        here.guest[lacking] = there.home[matches.equal[lacking]]
    return on_old, on_new


def under_folds(side: Contestant, kind: FoldKind) -> Contestant:
    """The same model, cross-validated again under another kind of folds, if its file allows."""
    groups = group_codes(side.frame[kind.group]) if kind.group in side.frame else None
    times = time_ranks(side.frame[kind.time]) if kind.time in side.frame else None
    if groups is None and times is None:
        return side
    splitter = Splitter(
        "time" if groups is None else "grouped", side.splitter.labels, groups, times
    )
    held_out = np.full(side.held_out.shape, np.nan)
    for train, test in _splits(splitter):
        refitted = side.refit(np.bincount(train, minlength=len(held_out)) > 0)
        held_out[test] = side.outputs(side.frame.iloc[test], refitted)
    return replace(side, held_out=held_out, splitter=splitter, kind=kind)


def _splits(splitter: Splitter) -> list[tuple[Places, Places]]:
    """Few, because each costs two fits."""
    if splitter.forward:
        splits = splitter.splits(_PERIODS, 0)[-_REFITS_IN_TIME:]
    else:
        splits = splitter.splits(_REFITS, 0)
    return splits[-1:] if splits and len(splits[-1][1]) >= _ROWS_TO_TEST else splits


def _may_train(frame: pd.DataFrame, test: pd.DataFrame, rules: FoldKind) -> Mask:
    allowed = ~_in_groups(frame, test, rules.group)
    if rules.time in frame and frame[rules.time].dtype.kind == test[rules.time].dtype.kind:
        allowed &= ~(frame[rules.time] >= test[rules.time].min()).to_numpy(bool, na_value=False)
    return allowed


def _in_groups(frame: pd.DataFrame, other: pd.DataFrame, group: str | None) -> Mask:
    if group not in frame or group not in other:
        return np.zeros(len(frame), bool)
    here, there = comparable(frame[group], other[group])
    return np.asarray(pd.Index(hash_values(here)).isin(hash_values(there.dropna())))


def comparable(first: pd.Series, second: pd.Series) -> tuple[pd.Series, pd.Series]:
    """One column of both files. If only one was read as numbers, both are spelt out."""
    if (first.dtype.kind in "iuf") == (second.dtype.kind in "iuf"):
        return first, second
    return first.convert_dtypes().astype("str"), second.convert_dtypes().astype("str")


def _only(predictions: Array, rows: Mask) -> Array:
    return np.where(rows.reshape(-1, *[1] * (predictions.ndim - 1)), predictions, np.nan)
