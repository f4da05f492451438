"""Compiled loops. Unlike BLAS, they give a row the same bits whatever rows come with it."""

import numpy as np
from numpy.typing import NDArray

from tenfold.models.compiling import kernel

Singles = NDArray[np.float32]


def product(left: Singles, right: Singles) -> Singles:
    """The matrix product. It is fastest when `right` has many columns."""
    out = np.zeros((len(left), right.shape[1]), np.float32)
    _add_product(np.ascontiguousarray(left), np.ascontiguousarray(right), out)
    return out


@kernel
def _add_product(left: Singles, right: Singles, out: Singles) -> None:
    for row in range(left.shape[0]):
        for inner in range(left.shape[1]):
            factor = left[row, inner]
            if factor != 0:
                for column in range(right.shape[1]):
                    out[row, column] += factor * right[inner, column]


def dot_rows(left: Singles, right: Singles) -> NDArray[np.float64]:
    """`left @ right.T`, in double precision."""
    if len(right) > 4:
        return product(left, right.T).astype(np.float64)
    return np.stack([(left * row).sum(axis=1) for row in right], axis=1, dtype=np.float64)


@kernel
def interpolate(values: Singles, knots: Singles, levels: Singles, out: Singles) -> None:
    """`numpy.interp` for every column at once."""
    last = knots.shape[1] - 1
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            value = values[row, column]
            above = 0
            for knot in range(last + 1):
                above += knots[column, knot] <= value
            if above == 0 or above > last:
                out[row, column] = levels[column, min(above, last)]
            else:
                low, high = knots[column, above - 1], knots[column, above]
                start, end = levels[column, above - 1], levels[column, above]
                out[row, column] = start + (end - start) * ((value - low) / (high - low))


@kernel
def add_leaves(
    values: Singles,
    roots: NDArray[np.int32],
    columns: NDArray[np.uint16],
    numbers: Singles,
    children: NDArray[np.uint16],
    cursors: NDArray[np.uint16],
    out: NDArray[np.float64],
) -> None:
    """Add each tree's leaf to its output. A block of rows descends in step, with no branch."""
    for first in range(0, len(values), len(cursors)):
        block = values[first : first + len(cursors)]
        for tree in range(len(roots)):
            root = np.uint64(roots[tree])
            for row in range(len(block)):
                cursors[row] = 0
            moved = 1
            while moved:
                moved = 0
                for row in range(len(block)):
                    node = root + cursors[row]
                    value = block[row, columns[node]]
                    child = children[node, np.uint8((value > numbers[node]) + 2 * (value != value))]
                    moved |= child ^ cursors[row]
                    cursors[row] = child
            output = tree % out.shape[1]
            for row in range(len(block)):
                out[first + row, output] += numbers[root + cursors[row]]
