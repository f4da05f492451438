"""Dividing rows into folds. A row's number is the fold that tests it, or -1 for none."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import (
    GroupShuffleSplit,
    KFold,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
)

from tenfold.config.modelling import EvaluateSettings
from tenfold.errors import ConfigError, DataError
from tenfold.evaluation.protocols import Split
from tenfold.models.weka_folds import WekaKFold

Integers = NDArray[np.integer]
Mask = NDArray[np.bool_]
Places = NDArray[np.intp]
DEFAULT_FOLDS = 10
_MOST_GROUPS_TO_SEARCH = 100  # StratifiedGroupKFold loops over the groups in Python
_FOLDS_FOR_A_PERIOD = 3  # with groups and times, so that two thirds of the groups are left to train


@dataclass(frozen=True)
class Splitter:
    """The rows to divide, and by what method.

    Whatever the method, no group has rows on both sides of a split. With times, every training
    row is earlier than every test row.

    >>> rows = Splitter("time", np.zeros(6, int), times=np.arange(6))
    >>> [(train.tolist(), test.tolist()) for train, test in rows.splits(2, seed=0)]
    [([0, 1], [2, 3]), ([0, 1, 2, 3], [4, 5])]
    """

    method: str
    labels: Integers  # class codes, or zeros; -1 only for Weka's method, which deals those too
    groups: Integers | None = None  # a code for each person, say, or for each set of copies
    times: Integers | None = None  # ranks

    @classmethod
    def stored(
        cls, method: str, labels: Integers, folds: pd.DataFrame, order: pd.Series | None = None
    ) -> Self:
        """From a preprocess stage's `folds`. Format 1 has the group or the time as `order`."""
        if order is not None and method in ("grouped", "time"):
            folds = folds.assign(**{"group" if method == "grouped" else "time": order.to_numpy()})
        return cls(method, labels, _column(folds, "group"), _column(folds, "time"))

    def columns(self) -> dict[str, Integers]:
        """What `stored` and `stored_sides` need beside the assigned folds."""
        named = {"group": self.groups, "time": self.times}
        return {name: codes for name, codes in named.items() if codes is not None}

    @property
    def forward(self) -> bool:
        return self.times is not None

    def subset(self, rows: Mask | Places) -> "Splitter":
        groups, times = (None if each is None else each[rows] for each in (self.groups, self.times))
        return Splitter(self.method, self.labels[rows], groups, times)

    def most_folds(self) -> int:
        if self.times is not None:
            later = len(np.unique(self.times)) - 1
            return later if self.groups is None else later * _FOLDS_FOR_A_PERIOD
        if self.groups is not None:
            return len(pd.unique(self.groups))
        return int((self.labels >= 0).sum())

    def default_folds(self, wanted: int = DEFAULT_FOLDS) -> int:
        largest_class = np.bincount(self.labels[self.labels >= 0]).max()
        return max(2, min(wanted, int(largest_class), self.most_folds()))

    def assign(self, folds: int, seed: int, *, shuffle: bool = True) -> Integers:
        """Each row's fold. With both groups and times, a fold may be left with no rows."""
        self._require(folds)
        if self.times is not None and self.groups is not None:
            return _crossed(self.groups, self.times, folds, seed)
        if self.times is not None:
            return _time_blocks(self.times, folds + 1) - 1
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")  # the notes say so
            if self.groups is not None:
                return _by_group(self.labels, self.groups, folds, seed if shuffle else None)
            return _numbered(self._tests(folds, seed, shuffle), len(self.labels))

    def sides(self, assigned: Integers, fold: int) -> tuple[Mask, Mask]:
        """The training rows and the test rows of a fold."""
        test = assigned == fold
        return _training_rows(test, self.groups, self.times), test

    def splits(self, wanted: int, seed: int) -> list[tuple[Places, Places]]:
        """The training and test rows of up to so many folds, for tuning or blending."""
        if self.most_folds() < 2:
            return []
        assigned = self.assign(self.default_folds(wanted), seed)
        sides = (self.sides(assigned, fold) for fold in np.unique(assigned[assigned >= 0]))
        return [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in sides]

    def holdout(self, share: float, seed: int) -> Mask:
        """The test rows. For the usual methods, those of `train_test_split`."""
        both = self.groups is not None and self.times is not None
        part = float(np.sqrt(share)) if both else share  # the latest rows of some of the groups
        held = np.ones(len(self.labels), bool)
        if self.times is not None:
            held = self.times > np.quantile(self.times, 1 - part, method="lower")
        if both or self.times is None:
            units = len(held) if self.groups is None else len(pd.unique(self.groups))
            drawn = np.zeros_like(held)
            if np.ceil(part * units) < units:
                kind = ShuffleSplit if self.groups is None else GroupShuffleSplit
                draws = kind(1, test_size=part, random_state=seed).split(held, groups=self.groups)
                drawn[next(draws)[1]] = True
            held &= drawn
        if not held.any() or not _training_rows(held, self.groups, self.times).any():
            raise ConfigError(f"A `holdout` of {share:g} leaves no rows to train on or to test.")
        return held

    def _require(self, folds: int) -> None:
        most = self.most_folds()
        unit = "labelled rows" if self.groups is None else "different rows"
        unit = "later times" if self.forward else "groups" if self.method == "grouped" else unit
        if most < 2:
            raise DataError(f"Cross-validation needs at least 2 {unit}, and there are {most}.")
        if folds > most:
            raise ConfigError(
                f"{folds} folds were asked for, but there are only {most} {unit}.",
                f"Use at most {most} folds.",
            )

    def _tests(self, folds: int, seed: int, shuffle: bool) -> list[Integers]:
        labels, state = self.labels, seed if shuffle else None
        if self.method == "random":
            splits = KFold(folds, shuffle=shuffle, random_state=state).split(labels)
        elif self.method == "stratified" and _stratifiable(labels, folds):
            splitter = StratifiedKFold(folds, shuffle=shuffle, random_state=state)
            splits = splitter.split(labels, labels)
        else:
            classes = pd.Categorical.from_codes(labels, range(labels.max() + 1))
            splits = WekaKFold(folds, seed=seed).split(labels, classes)
        return [test for _, test in splits]


def stored_sides(folds: pd.DataFrame, details: dict[str, Any], split: Split) -> tuple[Mask, Mask]:
    """The training rows and the test rows of a split, from a preprocess stage's `folds`."""
    if split.protocol == "train":
        everything = np.ones(len(folds), bool)
        return everything, everything
    groups, times = _column(folds, "group"), _column(folds, "time")
    if split.protocol == "holdout":
        test = folds["holdout"].to_numpy()
    else:
        repeat, fold = divmod(split.fold, details["folds"])
        assigned = folds[f"repeat_{repeat}"].to_numpy()
        test = assigned == fold
        if details["method"] == "time":
            times = assigned
    return _training_rows(test, groups, times), test


def refuse_identical_repeats(method: str, protocol: EvaluateSettings) -> None:
    if protocol.repeats > 1 and (method == "time" or not protocol.shuffle):
        raise ConfigError("`repeats` needs shuffled folds; these would be the same every time.")


def rows_ratio(method: str, folds: int) -> float:
    """Test rows over training rows, in an average fold."""
    return 2 / (folds + 1) if method == "time" else 1 / (folds - 1)


def protocol_in_words(protocol: EvaluateSettings, shuffled: bool) -> str:
    """What follows the name of the method."""
    words = f", repeated {protocol.repeats} times" if protocol.repeats > 1 else ""
    words += f", seed {protocol.seed}." if shuffled else ", unshuffled."
    if protocol.holdout:
        words += f" A hold-out test on {protocol.holdout:.0%} of the rows."
    return words


def _column(folds: pd.DataFrame, name: str) -> Integers | None:
    return folds[name].to_numpy() if name in folds else None


def _training_rows(test: Mask, groups: Integers | None, times: Integers | None) -> Mask:
    if times is None or not test.any():
        return ~test  # a group is tested whole
    earlier: Mask = times < times[test].min()
    return earlier if groups is None else earlier & ~np.isin(groups, groups[test])


def _stratifiable(labels: Integers, folds: int) -> bool:
    """scikit-learn refuses to stratify when every class is smaller than the number of folds."""
    return bool(np.bincount(labels + 1).max() >= folds)


def _numbered(tests: list[Integers], rows: int) -> Integers:
    assigned = np.empty(rows, np.int32)
    for fold, test in enumerate(tests):
        assigned[test] = fold
    return assigned


def _by_group(labels: Integers, groups: Integers, folds: int, seed: int | None) -> Integers:
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) <= _MOST_GROUPS_TO_SEARCH and _stratifiable(labels, folds):
        splitter = StratifiedGroupKFold(folds, shuffle=seed is not None, random_state=seed)
        tests = [test for _, test in splitter.split(members, labels, members)]
        if all(map(len, tests)):
            return _numbered(tests, len(labels))
    # Groups that are alike in their classes and their size are dealt out in turn.
    luck = np.arange(len(sizes))
    if seed is not None:
        luck = np.random.RandomState(seed).permutation(luck)
    turns = np.empty(len(sizes), np.int32)
    turns[np.lexsort((luck, sizes, np.bincount(members, labels) / sizes))] = range(len(sizes))
    return (turns % folds)[members]


def _crossed(groups: Integers, times: Integers, folds: int, seed: int) -> Integers:
    """Each later period is tested in a few folds, which share its groups out between them."""
    later = len(np.unique(times)) - 1
    periods = min(max(folds // _FOLDS_FOR_A_PERIOD, 1), later)
    period = _time_blocks(times, periods + 1) - 1
    _, members = np.unique(groups, return_inverse=True)
    luck = np.random.RandomState(seed).permutation(members.max() + 1)[members]
    assigned = np.full(len(groups), -1, np.int32)
    for block, own in enumerate(np.array_split(np.arange(folds), periods)):
        rows = period == block
        assigned[rows] = own[np.unique(luck[rows], return_inverse=True)[1] % len(own)]
    for fold in np.unique(assigned[assigned >= 0]):
        if not _training_rows(assigned == fold, groups, times).any():
            assigned[assigned == fold] = -1
    return assigned


def _time_blocks(order: Integers, blocks: int) -> Integers:
    """Blocks of about equal size. Rows of one moment stay together, and no block is empty."""
    _, moments, counts = np.unique(order, return_inverse=True, return_counts=True)
    starts = np.searchsorted(counts.cumsum() - counts, np.arange(blocks) * len(order) / blocks)
    steps = np.arange(blocks)
    starts = np.minimum(np.maximum.accumulate(starts - steps), len(counts) - blocks) + steps
    return (np.searchsorted(starts, moments, side="right") - 1).astype(np.int32)
