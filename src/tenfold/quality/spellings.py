"""Slips among a column's labels: words among numbers, and one label spelt in two ways."""

from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.quality.series import parse_numbers

_NO_LABELS = np.empty(0, np.intp)
_FREE_TEXT_LABELS = 100_000
_FEWEST_NUMBERS = 5  # fewer are codes, such as doors: 2, 3, 4, more
_MOST_STRAY_SHARE = 0.2
_MOST_STRAY_WORDS = 10
_GLANCE = 1_000


class Labelled(Protocol):
    """A column, or a sketch of one."""

    @property
    def type(self) -> str: ...
    @property
    def labels(self) -> pd.Series: ...
    @property
    def counts(self) -> NDArray[np.intp]: ...
    @property
    def present(self) -> int: ...
    @property
    def distinct(self) -> int: ...


def stray_words(column: Labelled) -> NDArray[np.intp]:
    """The few labels that keep a column of numbers from being read as numbers."""
    if column.type not in ("nominal", "text"):
        return _NO_LABELS
    used = np.flatnonzero(column.counts)
    if len(used) < _FEWEST_NUMBERS or _are_words(column.labels.take(used[:_GLANCE])).all():
        return _NO_LABELS
    words = used[_are_words(column.labels)[used]]
    share = column.counts[words].sum() / column.present
    numbers = column.distinct - len(words)
    few = len(words) <= max(_MOST_STRAY_WORDS, numbers / 1_000) and share <= _MOST_STRAY_SHARE
    mostly_numbers = len(used) - len(words) >= max(_FEWEST_NUMBERS, len(words))
    return words if few and mostly_numbers else _NO_LABELS


def _are_words(labels: pd.Series) -> NDArray[np.bool_]:
    """With a decimal comma or a unit it is still a number, and "007" is a code."""
    numbers = parse_numbers(labels.str.replace("[$€£¥₹%,]", "", regex=True))
    return np.isnan(numbers) | labels.str.contains(r"^0\d").to_numpy()


def other_spellings(column: Labelled) -> dict[int, int]:
    """Each label that differs only in case or spaces from a commoner one, and that one."""
    if column.type not in ("nominal", "text") or column.distinct > _FREE_TEXT_LABELS:
        return {}
    labels, counts = column.labels.tolist(), column.counts
    commonest: dict[str, int] = {}
    others = {}
    for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
        usual = commonest.setdefault("".join(labels[code].split()).casefold(), code)
        if usual != code:
            others[code] = usual
    return others
