"""The inner loops. They are plain Python, which `running.py` compiles when that pays.

All of them stay in this file, because Numba's cache misses an edit to a callee elsewhere. Each
row's result depends on that row alone, so it is the same however rows are dealt to threads.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DOT, TANIMOTO, COSINE, PEARSON, EUCLIDEAN = range(5)
# Rounding can leave this much of a similarity, or of a relative variance, that is exactly 0.
NOISE = 1e-12


class Rows(NamedTuple):
    """A sparse matrix by rows."""

    starts: Array  # int64
    columns: Array  # uint32, which spares a test for negative indices
    values: Array  # float64


class Product(NamedTuple):
    """`left @ right`, to be read as similarities of left's rows to right's columns."""

    left: Rows
    right: Rows
    measure: int
    width: int  # right's number of columns
    squares: Array  # the sum of squares of each of right's columns
    binary: bool  # whether all of right's values are 1


def _add_dots(product: Product, row: int, dots: Array) -> None:
    left, right = product.left, product.right
    for entry in range(left.starts[row], left.starts[row + 1]):
        shared, a = left.columns[entry], left.values[entry]
        start, stop = np.uint64(right.starts[shared]), np.uint64(right.starts[shared + 1])
        if product.binary:
            for other in range(start, stop):
                dots[right.columns[other]] += a
        else:
            for other in range(start, stop):
                dots[right.columns[other]] += a * right.values[other]


def _add_moments(product: Product, row: int, counts: Array, moments: Array) -> None:
    """Sums over the entries in common: (a - b)² for a distance, or else a, b, a², b² and ab."""
    left, right = product.left, product.right
    for entry in range(left.starts[row], left.starts[row + 1]):
        shared, a = left.columns[entry], left.values[entry]
        for other in range(right.starts[shared], right.starts[shared + 1]):
            column, b = right.columns[other], right.values[other]
            counts[column] += 1.0
            if product.measure == EUCLIDEAN:
                moments[column, 0] += (a - b) * (a - b)
            else:
                moments[column, 0] += a
                moments[column, 1] += b
                moments[column, 2] += a * a
                moments[column, 3] += b * b
                moments[column, 4] += a * b


def _take_sums(product: Product, row: int, sums: Array, found: Array, values: Array) -> int:
    """Moves the sums that are not 0 to `found` and `values`, by the shorter of two walks."""
    left, right = product.left, product.right
    steps = count = 0
    for entry in range(left.starts[row], left.starts[row + 1]):
        steps += right.starts[left.columns[entry] + 1] - right.starts[left.columns[entry]]
    if steps > product.width // 2:
        for column in range(product.width):
            found[count], values[count] = column, sums[column]
            count += 1 if sums[column] != 0 else 0
            sums[column] = 0.0
        return count
    for entry in range(left.starts[row], left.starts[row + 1]):
        shared = left.columns[entry]
        for other in range(right.starts[shared], right.starts[shared + 1]):
            touched = right.columns[other]
            found[count], values[count] = touched, sums[touched]
            count += 1 if sums[touched] != 0 else 0
            sums[touched] = 0.0
    return count


def _take_moments(measure: int, found: Array, values: Array, moments: Array) -> None:
    """Turns counts into similarities, and clears the moments."""
    for place in range(len(found)):
        column, n = found[place], values[place]
        if measure == EUCLIDEAN:
            values[place] = 1 / (1 + np.sqrt(moments[column, 0]))
        else:
            a, b = moments[column, 0], moments[column, 1]
            aa, bb = n * moments[column, 2], n * moments[column, 3]
            values[place] = 0.0
            if aa - a * a > NOISE * aa and bb - b * b > NOISE * bb:
                spread = np.sqrt((aa - a * a) * (bb - b * b))
                values[place] = min((n * moments[column, 4] - a * b) / spread, 1.0)
        for moment in range(5):
            moments[column, moment] = 0.0


def _similarities(
    product: Product, row: int, sums: Array, moments: Array, found: Array, values: Array
) -> int:
    """One row's similarities to the columns that it touches. `sums` and `moments` stay 0."""
    if product.measure >= PEARSON:
        _add_moments(product, row, sums, moments)
    else:
        _add_dots(product, row, sums)
    count = _take_sums(product, row, sums, found, values)
    square = 0.0
    for entry in range(product.left.starts[row], product.left.starts[row + 1]):
        square += product.left.values[entry] * product.left.values[entry]
    if product.measure == TANIMOTO:
        for place in range(count):
            values[place] /= square + product.squares[found[place]] - values[place]
    elif product.measure == COSINE:
        for place in range(count):
            values[place] /= np.sqrt(square * product.squares[found[place]])
    elif product.measure != DOT:
        _take_moments(product.measure, found[:count], values[:count], moments)
    return count


def _kth_largest(spare: Array, count: int, k: int) -> float:
    """Quickselect over `spare[:count]`, without branches. The rest of `spare` is scratch."""
    here, there = 0, count
    while True:
        a, b, c = spare[here], spare[here + count // 2], spare[here + count - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        above, below = np.uint64(here), np.uint64(there)
        for place in range(np.uint64(here), np.uint64(here + count)):
            value = spare[place]
            spare[above] = spare[below] = value
            above += np.uint64(value > pivot)
            below += np.uint64(value < pivot)
        larger, smaller = int(np.int64(above)) - here, int(np.int64(below)) - there
        if k <= larger:
            count = larger
        elif k <= count - smaller:
            return pivot
        else:
            k, count, here, there = k - (count - smaller), smaller, there, here


def _keep_best(found: Array, values: Array, count: int, k: int, spare: Array) -> float:
    """Moves the k largest of `count > k` values to the front, and returns the least of them.

    Among equal values, the lowest of `found` stay.
    """
    for place in range(count):
        spare[place] = values[place]
    least = _kth_largest(spare, count, k)
    larger = ties = 0
    for place in range(count):
        larger += 1 if values[place] > least else 0
        if values[place] == least:
            spare[ties] = -float(found[place])
            ties += 1
    last = -_kth_largest(spare, ties, k - larger)
    kept = 0
    for place in range(count):
        column, value = found[place], values[place]
        found[kept], values[kept] = column, value
        kept += 1 if (value > least) | ((value == least) & (column <= last)) else 0
    return least


def top_products(
    first: int,
    stop: int,
    product: Product,
    barred: Rows,
    allowed: Array,
    floor: float,
    k: int,
    best: Rows,
) -> None:
    """Fills `best` with each row's k largest similarities of at least `floor`, in no order.

    A row gets only columns that are `allowed`, and none that it has in `barred`.
    """
    width, allowed = product.width, allowed.copy()
    sums, values, spare = np.zeros(width), np.zeros(width + 1), np.zeros(2 * width + 2)
    moments = np.zeros((width if product.measure >= PEARSON else 0, 5))
    found = np.empty(width + 1, np.uint32)
    filled = 0
    for row in range(first, stop):
        count = _similarities(product, row, sums, moments, found, values)
        for entry in range(barred.starts[row], barred.starts[row + 1]):
            allowed[barred.columns[entry]] -= 1
        kept, least = 0, floor
        for place in range(count):
            if values[place] >= least and allowed[found[place]] > 0:
                found[kept], values[kept] = found[place], values[place]
                kept += 1
                if kept == 2 * k + 32:
                    least, kept = _keep_best(found, values, kept, k, spare), k
        if kept > k:
            least, kept = _keep_best(found, values, kept, k, spare), k
        for entry in range(barred.starts[row], barred.starts[row + 1]):
            allowed[barred.columns[entry]] += 1
        for place in range(kept):
            best.columns[filled + place], best.values[filled + place] = found[place], values[place]
        filled += kept
        best.starts[row - first + 1] = filled


def neighbour_sums(
    first: int,
    stop: int,
    product: Product,
    own: Array,
    wanted: Rows,
    raters: Rows,
    k: int,
    weighted: Array,
    weights: Array,
) -> None:
    """For each entry of `wanted`, sums over the k neighbours most like its row that rated it.

    An entry's column picks a row of `raters`: the neighbours that have a rating, and that rating.
    `own` is each row's column in the product, or -1.
    """
    width = product.width
    sums, values, spare = np.zeros(width), np.zeros(width + 1), np.zeros(2 * width + 2)
    moments = np.zeros((width if product.measure >= PEARSON else 0, 5))
    found, places = np.empty(width + 1, np.uint32), np.empty(width + 1, np.uint32)
    for row in range(first, stop):
        count = _similarities(product, row, sums, moments, found, values)
        for place in range(count):
            sums[found[place]] = 0.0 if found[place] == own[row] else values[place]
        for pair in range(wanted.starts[row], wanted.starts[row + 1]):
            start, kept = raters.starts[wanted.columns[pair]], 0
            for entry in range(start, raters.starts[wanted.columns[pair] + 1]):
                similarity = sums[raters.columns[np.uint64(entry)]]
                places[np.uint64(kept)], values[np.uint64(kept)] = entry - start, similarity
                kept += 1 if similarity >= NOISE else 0
            if kept > k:
                _keep_best(places, values, kept, k, spare)
            total = weight = 0.0
            for place in range(min(kept, k)):
                total += values[place] * raters.values[start + places[place]]
                weight += values[place]
            weighted[pair], weights[pair] = total, weight
        for place in range(count):
            sums[found[place]] = 0.0


def gram_rows(first: int, stop: int, product: Product, gram: Array) -> None:
    for row in range(first, stop):
        _add_dots(product, row, gram[row])


def quadratic_forms(first: int, stop: int, rows: Rows, symmetric: Array, forms: Array) -> None:
    """x @ symmetric @ x for each row x."""
    for row in range(first, stop):
        total = 0.0
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            column, value = rows.columns[entry], rows.values[entry]
            total += value * value * symmetric[column, column]
            for other in range(rows.starts[row], entry):
                total += 2 * value * rows.values[other] * symmetric[column, rows.columns[other]]
        forms[row] = total


HELPERS = (
    _add_dots,
    _add_moments,
    _take_sums,
    _take_moments,
    _similarities,
    _kth_largest,
    _keep_best,
)
