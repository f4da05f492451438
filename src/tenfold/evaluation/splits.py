"""Dividing rows into folds. A row's number is the fold that tests it, or -1 for none."""

import warnings
from dataclasses import dataclass
from typing import Any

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
DEFAULT_FOLDS = 10
_MOST_GROUPS_TO_BALANCE = 2_000  # StratifiedGroupKFold loops over the groups in Python


@dataclass(frozen=True)
class Splitter:
    """The rows to divide, and by what method."""

    method: str
    labels: Integers  # class codes; -1 only for Weka's method, which deals unlabelled rows too
    order: Integers  # each row's group, or the rank of its time

    def subset(self, rows: Mask) -> "Splitter":
        return Splitter(self.method, self.labels[rows], self.order[rows])

    def most_folds(self) -> int:
        if self.method in ("grouped", "time"):
            return len(np.unique(self.order)) - (self.method == "time")
        return int((self.labels >= 0).sum())

    def default_folds(self, wanted: int = DEFAULT_FOLDS) -> int:
        largest_class = np.bincount(self.labels[self.labels >= 0]).max()
        return max(2, min(wanted, int(largest_class), self.most_folds()))

    def assign(self, folds: int, seed: int, *, shuffle: bool = True) -> Integers:
        self._require(folds)
        if self.method == "time":
            return _time_blocks(self.order, folds + 1) - 1
        assigned = np.empty(len(self.labels), np.int32)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")  # the notes say so
            for fold, test in enumerate(self._tests(folds, seed, shuffle)):
                assigned[test] = fold
        return assigned

    def sides(self, assigned: Integers, fold: int) -> tuple[Mask, Mask]:
        """The training rows and the test rows of a fold."""
        return _sides(self.method, assigned, fold)

    def holdout(self, share: float, seed: int) -> Mask:
        """The test rows. For the usual methods, those of `train_test_split`."""
        held = np.zeros(len(self.labels), bool)
        if self.method == "time":
            held = self.order > np.quantile(self.order, 1 - share, method="lower")
        elif np.ceil(share * self.most_folds()) < self.most_folds():
            grouped = self.method == "grouped"
            splitter = (GroupShuffleSplit if grouped else ShuffleSplit)(
                1, test_size=share, random_state=seed
            )
            held[next(splitter.split(held, groups=self.order if grouped else None))[1]] = True
        if not held.any():
            raise ConfigError(f"A `holdout` of {share:g} leaves no rows to train on or to test.")
        return held

    def _require(self, folds: int) -> None:
        most = self.most_folds()
        unit = {"grouped": "groups", "time": "later times"}.get(self.method, "labelled rows")
        if most < 2:
            raise DataError(f"Cross-validation needs at least 2 {unit}, and there are {most}.")
        if folds > most:
            raise ConfigError(
                f"{folds} folds were asked for, but there are only {most} {unit}.",
                f"Use at most {most} folds.",
            )

    def _tests(self, folds: int, seed: int, shuffle: bool) -> list[Integers]:
        labels, state = self.labels, seed if shuffle else None
        # scikit-learn refuses to stratify when every class is smaller than the number of folds.
        stratifiable = np.bincount(labels + 1).max() >= folds
        if self.method == "grouped":
            return _group_tests(self, folds, state, stratifiable)
        if self.method == "random":
            splits = KFold(folds, shuffle=shuffle, random_state=state).split(labels)
        elif self.method == "stratified" and stratifiable:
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
    if split.protocol == "holdout":
        held = folds["holdout"].to_numpy()
        return ~held, held
    repeat, fold = divmod(split.fold, details["folds"])
    return _sides(details["method"], folds[f"repeat_{repeat}"].to_numpy(), fold)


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


def _sides(method: str, assigned: Integers, fold: int) -> tuple[Mask, Mask]:
    return (assigned < fold if method == "time" else assigned != fold), assigned == fold


def _group_tests(rows: Splitter, folds: int, seed: int | None, balance: bool) -> list[Integers]:
    groups, members = np.unique(rows.order, return_inverse=True)
    if balance and len(groups) <= _MOST_GROUPS_TO_BALANCE:
        splitter = StratifiedGroupKFold(folds, shuffle=seed is not None, random_state=seed)
        tests = [test for _, test in splitter.split(members, rows.labels, members)]
        if all(map(len, tests)):
            return tests
    splits = KFold(folds, shuffle=seed is not None, random_state=seed).split(groups)
    return [np.flatnonzero(np.isin(members, test)) for _, test in splits]


def _time_blocks(order: Integers, blocks: int) -> Integers:
    """Blocks of about equal size. Rows of one moment stay together, and no block is empty."""
    _, moments, counts = np.unique(order, return_inverse=True, return_counts=True)
    starts = np.searchsorted(counts.cumsum() - counts, np.arange(blocks) * len(order) / blocks)
    steps = np.arange(blocks)
    starts = np.minimum(np.maximum.accumulate(starts - steps), len(counts) - blocks) + steps
    return (np.searchsorted(starts, moments, side="right") - 1).astype(np.int32)
