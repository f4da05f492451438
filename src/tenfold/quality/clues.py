"""Signs that a column is not what it seems."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.quality.columns import Column, parse_numbers

_NO_LABELS = np.empty(0, np.intp)
_FREE_TEXT_LABELS = 100_000
_FEWEST_NUMBERS = 5  # fewer are codes, such as doors: 2, 3, 4, more
_MOST_STRAY_SHARE = 0.2
_MOST_STRAY_WORDS = 10
_GLANCE = 1_000
_LEAK_SAMPLE = 20_000
_FEWEST_CHANCE_CHANGES = 15


def stray_words(column: Column) -> NDArray[np.intp]:
    """The few labels that keep a column of numbers from being read as numbers."""
    if column.type not in ("nominal", "text"):
        return _NO_LABELS
    used = np.flatnonzero(column.counts)
    if len(used) < _FEWEST_NUMBERS or _are_words(column.labels.take(used[:_GLANCE])).all():
        return _NO_LABELS
    words = used[_are_words(column.labels)[used]]
    share = column.counts[words].sum() / column.counts.sum()
    numbers = len(used) - len(words)
    few = len(words) <= max(_MOST_STRAY_WORDS, numbers / 1_000) and share <= _MOST_STRAY_SHARE
    return words if few and numbers >= max(_FEWEST_NUMBERS, len(words)) else _NO_LABELS


def _are_words(labels: pd.Series) -> NDArray[np.bool_]:
    """With a decimal comma or a unit it is still a number, and "007" is a code."""
    numbers = parse_numbers(labels.str.replace("[$€£¥₹%,]", "", regex=True))
    return np.isnan(numbers) | labels.str.contains(r"^0\d").to_numpy()


def other_spellings(column: Column) -> dict[int, int]:
    """Each label that differs only in case or spaces from a commoner one, and that one."""
    if column.type not in ("nominal", "text") or len(column.counts) > _FREE_TEXT_LABELS:
        return {}
    labels, counts = column.labels.tolist(), column.counts
    commonest: dict[str, int] = {}
    others = {}
    for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
        usual = commonest.setdefault("".join(labels[code].split()).casefold(), code)
        if usual != code:
            others[code] = usual
    return others


class LeakTest:
    """Sorts rows by one feature, and counts how often the class changes between neighbours."""

    def __init__(self, target: Column) -> None:
        labelled = np.flatnonzero(target.codes >= 0)
        # In random order, so that a file sorted by class does not make ties look telling.
        size = min(len(labelled), _LEAK_SAMPLE)
        self._rows = np.random.default_rng(0).choice(labelled, size, replace=False)
        self._classes = target.codes[self._rows]
        shares = np.bincount(self._classes) / max(size, 1)
        self._chance = 1 - float(np.sum(shares**2))
        self._boundaries = np.count_nonzero(shares) - 1

    def doubt(self, feature: Column) -> float:
        """About 1 for an unrelated feature, and 0 for one that settles the class."""
        values = (feature.numbers if feature.is_ordered else feature.codes)[self._rows]
        order = np.argsort(values, kind="stable")
        values, classes = values[order], self._classes[order]
        changes = classes[1:] != classes[:-1]
        ties = values[1:] == values[:-1]
        doubt = 1.0
        if 2 * np.count_nonzero(ties) >= len(ties):  # each value has its class
            doubt = self._against_chance(np.count_nonzero(changes & ties), np.count_nonzero(ties))
        if feature.is_ordered:  # each class has its range
            needless = np.count_nonzero(changes) - self._boundaries
            doubt = min(doubt, self._against_chance(needless, len(changes) - self._boundaries))
        return doubt

    def _against_chance(self, changes: int | np.intp, pairs: int | np.intp) -> float:
        expected = pairs * self._chance
        return float(changes / expected) if expected >= _FEWEST_CHANCE_CHANGES else 1.0
