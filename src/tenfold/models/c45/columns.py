"""The training rows as sorted columns.

Each feature is sorted once. Splitting a node keeps the order, so every node owns one range of
`members` and the same range of each column. A column's entry is `rank << 32 | slot`: the rank of
the value among the feature's distinct values, and the row's place among its node's members.
Missing values come last.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tenfold.errors import DataError
from tenfold.models.c45.arithmetic import Floats, Integers, Records
from tenfold.models.compiling import kernel, subroutine

MISSING = 2**31 - 1  # the rank of a missing value
NUMERIC = -1  # the `n_values` of a numeric feature
GAP = 1e-5  # numbers that are closer than this are not cut apart
_TINY_RANGE = 1e-3  # a feature that spans less is in tiny units, and its gap shrinks to match
_WIDE_SHARE = 0.3

MEMBER = np.dtype([("row", "u4"), ("label", "u4"), ("weight", "f8")])
FEATURE = np.dtype(
    [
        ("n_values", "i8"),
        ("averaged", "i8"),  # whether its gain counts in the average that a split must reach
        ("n_missing", "i8"),
        ("range", "f8"),
        ("gap", "f8"),
        ("far", "i8"),  # ranks that differ by this much are surely more than `gap` apart
        ("is_sorted", "i8"),
    ]
)


def sorted_columns(
    values: Floats, n_values: Integers, threads: int, spread: Callable[..., Iterable[Any]]
) -> tuple[Integers, Records]:
    """The columns and the features of `values[feature, row]`. `spread` is a pool's `map`."""
    columns, features = np.empty(values.shape, np.int64), np.zeros(len(values), FEATURE)
    features["n_values"] = n_values
    step = -(-len(values) // threads)
    parts = [slice(start, start + step) for start in range(0, len(values), step)]
    list(spread(lambda part: _sort(values[part], columns[part], features[part]), parts))
    return columns, features


def averaged(n_values: Integers, n_rows: int) -> Any:
    """Features with very many values stay out of the average gain, unless all are like that."""
    narrow = n_values < _WIDE_SHARE * n_rows - 1e-6
    return narrow if narrow.any() else ~narrow


def _sort(values: Floats, columns: Integers, features: Records) -> None:
    # Sorting the values' leading bits, with the row in the rest, is far quicker than an argsort.
    row_mask = (1 << values.shape[1].bit_length()) - 1
    if not _pack(values, values.view(np.int64), row_mask, columns, features):
        raise DataError("X holds an infinite number.", "Make it NaN, if it is a missing value.")
    columns.sort()
    while not _rank(values, row_mask, columns, features):
        for feature in np.flatnonzero(features["is_sorted"] == 0):
            rows = columns[feature] & row_mask  # nearly in order, which a stable sort exploits
            columns[feature] = rows[np.argsort(values[feature, rows], kind="stable")]


@kernel
def _pack(
    values: Floats, bits: Integers, row_mask: int, columns: Integers, features: Records
) -> bool:
    """Fill the columns with integers that sort like the values. False if a value is infinite."""
    infinite = 0
    for index in range(len(values)):
        missing = 0
        for row in range(values.shape[1]):
            value, key = values[index, row], bits[index, row]
            key = -(key & (2**63 - 1)) if key < 0 else key
            key = key if value == value else 2**63 - 1
            columns[index, row] = key & ~row_mask | row
            missing += value != value
            infinite += abs(value) == np.inf
        features[index].n_missing = missing
    return infinite == 0


@kernel
def _rank(values: Floats, row_mask: int, columns: Integers, features: Records) -> bool:
    """Turn the columns into entries. False if values that differ in their last bits are astray."""
    all_sorted = True
    for index in range(len(values)):
        if not features[index].is_sorted:
            _rank_column(values[index], row_mask, columns[index], features[index])
            all_sorted &= features[index].is_sorted != 0
    return all_sorted


@subroutine
def _rank_column(values: Floats, row_mask: int, column: Integers, feature: Any) -> None:
    known = len(column) - feature.n_missing
    previous = window_start = values[column[0] & row_mask]
    feature.range = values[column[known - 1] & row_mask] - previous
    gap = GAP * feature.range if 0 < feature.range < _TINY_RANGE else GAP
    rank = window_rank = crowding = astray = 0
    for at in range(known):
        row = np.uint32(column[at] & row_mask)
        value = values[row]
        if value != previous:
            rank += value > previous
            astray += value < previous
            previous = value
            if window_start + gap < value:
                window_start, window_rank = value, rank
            if rank - window_rank > crowding:
                crowding = rank - window_rank
        column[at] = rank << 32 | row
    for at in range(known, len(column)):
        column[at] = MISSING << 32 | column[at] & row_mask
    # Each window is one gap wide. Ranks two full windows apart have a whole window between them.
    feature.far = 2 * (crowding + 1) if crowding else 1
    feature.gap, feature.is_sorted = gap, astray == 0


@subroutine
def end_of_rank(column: Integers, start: int, rank: int) -> int:
    """The first place after `start` whose rank is above `rank`, found by galloping."""
    low, step = start, 1
    while low + step < len(column) and column[low + step] >> 32 <= rank:
        low += step
        step *= 2
    while step > 1:
        step >>= 1
        if low + step < len(column) and column[low + step] >> 32 <= rank:
            low += step
    return low + 1


@subroutine
def level_if_spent(entries: Integers, members: Records, least_branch: float) -> None:
    """Make a column constant if its rows, apart from one value's, are too light for a branch.

    It can split no node below either. Most columns of a sparse table soon end so.
    """
    common = entries[len(entries) // 2] >> 32
    low, high, weight = 0, len(entries) - 1, 0.0
    while entries[high] >> 32 != common and weight < least_branch:
        weight += members[np.uint32(entries[high])].weight
        high -= 1
    while entries[low] >> 32 != common and weight < least_branch:
        weight += members[np.uint32(entries[low])].weight
        low += 1
    if weight < least_branch:
        for at in range(low):
            entries[at] = common << 32
        for at in range(high + 1, len(entries)):
            entries[at] = common << 32


@subroutine
def add_weights(entries: Integers, members: Records, class_weights: Floats, sign: float) -> None:
    for entry in entries:
        member = members[np.uint32(entry)]
        class_weights[member.label] += sign * member.weight
