"""A 64-bit key for each value or row, which is the same in every batch and on every machine.

Two texts or rows that differ share a key by a chance of one in 2**64. Two numbers never do.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
MISSING_KEY = np.uint64(2**63)  # the bits of -0.0, of NaT and of the least integer
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_ROWS_IN_CACHE = 32_768


def text_keys(text: pd.Series) -> Keys:
    return pd.util.hash_array(text.to_numpy(dtype=object), categorize=False)


def number_keys(numbers: NDArray[np.float64]) -> Keys:
    keys = (numbers + 0.0).view(np.uint64)  # -0.0 becomes 0.0
    keys[np.isnan(numbers)] = MISSING_KEY
    return keys


def mixed(columns: Iterable[Keys], rows: int) -> Keys:
    """One evenly spread key for each row. Rows that differ in just one column never share it."""
    keys = np.zeros(rows, dtype=np.uint64)
    for column in columns:
        for start in range(0, rows, _ROWS_IN_CACHE):
            some = keys[start : start + _ROWS_IN_CACHE]
            some ^= column[start : start + _ROWS_IN_CACHE]
            for _ in range(2):  # each step can be undone
                some ^= some >> _HALF
                some *= _ODD_MULTIPLIER
    return keys
