"""Rows at the ends of a table that are not data. `cells` gives a column of trimmed text."""

import math
import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers.numbers import is_number, parse_numbers

Cells = Callable[[int], pa.Array]
_TOTAL = re.compile(r"(?i)(grand |sub)?totals?:?|sum:?")
_MOST_SUMMED_COLUMNS = 50


def is_filler(cells: Cells, width: int, row: int) -> bool:
    """A rule of dashes under the header, or a row of units that gives none."""
    return width > 1 and all(
        not cell or (not cell.strip("-=_") and pc.equal(column, cell).true_count == 1)
        for column in map(cells, range(width))
        for cell in [column[row].as_py()]
    )


def is_total(cells: Cells, width: int, worded: list[int], rows: np.ndarray) -> bool:
    """Whether the last of `rows` has a word such as "Total", and otherwise only sums."""
    if len(rows) < 3 or not any(_TOTAL.fullmatch(cells(i)[rows[-1]].as_py()) for i in worded):
        return False
    last = [cells(index)[rows[-1]].as_py() for index in range(width)]
    labels = [
        place for place, cell in enumerate(last) if cell and not is_number(cell.strip("$€£%"))
    ]
    if len(labels) != 1 or not _TOTAL.fullmatch(word := last[labels[0]]):
        return False
    own = cells(labels[0])
    if pc.equal(own, word).true_count > 1:
        return False
    if "" in last or is_number(own[rows[-2]].as_py()):
        return True
    summed = map(cells, range(min(width, _MOST_SUMMED_COLUMNS)))
    return any(_ends_in_its_sum(column.take(rows)) for column in summed)


def _ends_in_its_sum(text: pa.Array) -> bool:
    for mark in ".,":
        if (numbers := parse_numbers(text, mark)) is not None:
            *parts, whole = numbers.to_pylist()
            return whole > max(parts) and math.isclose(sum(parts), whole, rel_tol=1e-6)
    return False
