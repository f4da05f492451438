"""The tolerance and the formulas that C4.5's choices rest on."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenfold.models.compiling import subroutine

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Records = NDArray[Any]

EPSILON = 1e-6  # weights and gains that are closer than this are equal

_TABLE_SIZE = 4096
_X_LOG_X = np.array([0.0] + [x * math.log2(x) for x in range(1, _TABLE_SIZE)])


@subroutine
def x_log_x(x: float) -> float:
    """A group's impurity in bits is this of its weight, less this of each class's weight."""
    if 0 <= x < _TABLE_SIZE and x == int(x):  # first, so that a zero is no unpredictable jump
        return _X_LOG_X[np.uint32(int(x))]
    return x * np.log2(x) if x >= EPSILON else 0.0


@subroutine
def estimated_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """The upper confidence limit of a leaf's errors. `z` is the quantile at 1 - `confidence`."""
    if weight < EPSILON:
        return 0.0
    whole = errors if errors > 1.0 else 1.0
    if whole + 0.5 >= weight:
        extra = weight - whole if weight > whole else 0.0
    else:
        rate = (whole + 0.5) / weight
        spread = math.sqrt(rate / weight - rate * rate / weight + z * z / (4 * weight * weight))
        extra = weight * (rate + z * z / (2 * weight) + z * spread) / (1 + z * z / weight) - whole
    if errors < 1.0:
        extra_if_none = weight * (1 - confidence ** (1 / weight))
        extra = extra_if_none + errors * (extra - extra_if_none)
    return errors + extra


def enlarged(array: NDArray[Any], used: int, needed: int) -> NDArray[Any]:
    """The array, or a copy of its `used` part with room for `needed` more along the last axis."""
    if used + needed <= array.shape[-1]:
        return array
    larger = np.empty((*array.shape[:-1], 2 * (used + needed)), array.dtype)
    larger[..., :used] = array[..., :used]
    return larger
