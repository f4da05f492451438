"""The loops over a delimited file's bytes, which run as plain Python or compiled: see `scanner`.

`data` is whole lines. `quote` is -1 in a file without quoting, and `mark` is -1 while the decimal
mark is in doubt. A space as `delimiter` stands for any run of them.
"""

import numpy as np

FRACTION, GAP, GAP_WORD, OTHER = 1, 2, 4, 8  # what a column has held, as bits
_NEWLINE, _SPACE, _MINUS, _ZERO, _QUERY, _N, _A = b"\n -0?NA"
_EXACT_DIGITS = 15  # up to which a whole number over a power of ten is the nearest float
_POWERS = 10.0 ** np.arange(_EXACT_DIGITS + 1)
# `at & _PLACE` is `at`, but shows the compiler that it is no index from the end: twice as fast.
_PLACE = 2**62 - 1


def after_spaces(data: bytes, at: int) -> int:
    while data[at & _PLACE] == _SPACE:
        at += 1
    return at


def after_quotes(data: bytes, at: int, quote: int) -> tuple[int, int]:
    """From an opening quote: the place after the closing one or -1, and the line breaks within."""
    breaks = 0
    at += 1
    while at < len(data):
        if data[at & _PLACE] == quote:
            at += 1
            if data[at] != quote:
                return at, breaks
        breaks += data[at & _PLACE] == _NEWLINE
        at += 1
    return -1, breaks


def after_text(data: bytes, at: int, delimiter: int, quote: int) -> tuple[int, int, bool]:
    """A cell's end or -1, its line breaks, and whether it holds more than spaces."""
    first, breaks, filled = after_spaces(data, at), 0, False
    if data[first] == quote:
        at, breaks = after_quotes(data, first, quote)
        if at < 0:
            return -1, 0, False
        filled = after_spaces(data, first + 1) < at - 1
    while data[at & _PLACE] != delimiter and data[at & _PLACE] != _NEWLINE:
        if data[at & _PLACE] > _SPACE:
            # Text may follow the closing quote on one line, as in `"Big" Al`. After several lines,
            # it shows that the quote which seems to close the cell is the start of another.
            if breaks:
                return -1, 0, False
            filled = True
        at += 1
    return at, breaks, filled


def read_digits(data: bytes, at: int, digits: int) -> tuple[int, int]:
    """Where they end, and `digits` with them appended. Too many give nonsense."""
    while _ZERO <= data[at & _PLACE] <= _ZERO + 9:
        digits = (10 * digits + data[at & _PLACE] - _ZERO) & _PLACE
        at += 1
    return at, digits


def read_number(data: bytes, at: int, mark: int) -> tuple[int, float, int]:
    """Where a plain, short number such as -12.5 ends, its value and its kind."""
    negative = data[at & _PLACE] == _MINUS
    first = at + negative
    point, digits = read_digits(data, first, 0)
    at, whole, places, kind = point, point - first, 0, 0
    if data[point & _PLACE] == mark:
        at, digits = read_digits(data, point + 1, digits)
        places, kind = at - point - 1, FRACTION
    if whole == 0 or whole + places > _EXACT_DIGITS or (whole > 1 and data[first] == _ZERO):
        return at, np.nan, OTHER
    return at, (1 - 2 * negative) * (digits / _POWERS[places & _PLACE]), kind


def gap_kind(data: bytes, start: int, end: int) -> int:
    if end == start or (end - start == 1 and data[start] == _QUERY):
        return GAP
    return GAP_WORD if end - start == 2 and data[start] == _N and data[start + 1] == _A else OTHER


SUBROUTINES = after_spaces, after_quotes, after_text, read_digits, read_number, gap_kind


def whole_length(data: bytes, delimiter: int, quote: int) -> int:
    """The bytes of the records up to the first whose quote is not closed."""
    at = whole = 0
    while at < len(data):
        at = after_text(data, after_spaces(data, at), delimiter, quote)[0] + 1
        if not at:
            break
        if data[at - 1] == _NEWLINE:
            whole = at
    return whole


def scan(
    data: bytes,
    delimiter: int,
    quote: int,
    mark: int,
    edges: np.ndarray,
    numbers: np.ndarray,
    kinds: np.ndarray,
    records: np.ndarray,
) -> tuple[int, int]:
    """Splits whole records, and gives the counts of those that are wide enough, and of all.

    For the first it fills `edges[row]`, the places between which the cells lie, and
    `numbers[column, row]`. For all it fills `records`: the line from 0, the number of cells,
    and the number up to the last that is filled.
    """
    width = len(kinds)
    at = row = record = line = 0
    while at < len(data):
        records[record, 0], edges[row, 0] = line, at - 1
        count = extent = 0
        ending = delimiter
        while ending != _NEWLINE:
            start = after_spaces(data, at) if delimiter == _SPACE else at
            at, number, kind = read_number(data, start, mark)
            filled, ending = True, data[at & _PLACE]
            if kind == OTHER or (ending != delimiter and ending != _NEWLINE):
                at, breaks, filled = after_text(data, start, delimiter, quote)
                number, kind, line = np.nan, gap_kind(data, start, at), line + breaks
                ending = data[at & _PLACE]
            if count < width:
                column = count & _PLACE
                edges[row & _PLACE, column + 1], numbers[column, row & _PLACE] = at, number
                kinds[column] |= kind
            at, count = at + 1, count + 1
            extent = count if filled else extent
        records[record, 1], records[record, 2] = count, extent
        row, record, line = row + (count >= width), record + 1, line + 1
    return row, record


def gather(
    data: bytes,
    quote: int,
    edges: np.ndarray,
    column: int,
    text: np.ndarray,
    offsets: np.ndarray,
    quoted: np.ndarray,
) -> None:
    """Copies one column's cells, without their quotes, as Arrow lays out strings."""
    size = 0
    for row in range(len(quoted)):
        at, end = int(edges[row, column]) + 1, int(edges[row, column + 1])
        first = after_spaces(data, at)
        within = quoted[row] = first < end and data[first] == quote
        at = first + 1 if within else at
        while at < end:
            if within and data[at] == quote:
                at += 1
                within = data[at] == quote
                if not within:
                    continue
            text[size & _PLACE] = data[at & _PLACE]
            size, at = size + 1, at + 1
        offsets[row + 1] = size
