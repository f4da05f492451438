"""The loops over a delimited file's bytes, which run as plain Python or compiled: see `scanner`.

`data` is whole lines. `quote` is -1 in a file without quoting, and `mark` is -1 while the decimal
mark is in doubt. A space as `delimiter` stands for any run of them.
"""

import numpy as np

FRACTION, GAP, GAP_WORD, OTHER = 1, 2, 4, 8  # what a column has held, as bits
_NEWLINE, _SPACE, _MINUS, _ZERO, _QUERY, _N, _A, _E = b"\n -0?NAe"
_LOWER_CASE = 0x20
_TOO_MANY_DIGITS = 10**18
_EXACT_WHOLE = 2**53
_POWERS = np.array([float(10**places) for places in range(23)])  # all that a float holds exactly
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
    """Where they end, and `digits` with them appended, or at least `_TOO_MANY_DIGITS`."""
    while _ZERO <= data[at & _PLACE] <= _ZERO + 9:
        digits = 10 * min(digits, _TOO_MANY_DIGITS // 10) + (data[at & _PLACE] - _ZERO)
        at += 1
    return at, digits


def halves(number: float) -> tuple[float, float]:
    """Two floats of 26 bits that add up to it, so that their products are exact (Veltkamp)."""
    spread = number * (2.0**27 + 1)
    high = spread - (spread - number)
    return high, number - high


def nearest_quotient(digits: int, power: float) -> float:
    """For more digits than a float holds. NaN if it is too near a tie to tell."""
    rounded = float(digits)
    quotient = rounded / power
    (a, b), (c, d), product = halves(quotient), halves(power), quotient * power
    lost = ((a * c - product) + a * d + b * c) + b * d  # by the product (Dekker)
    rest = ((rounded - product) - lost + (digits - int(rounded))) / power
    nearest = quotient + rest * (1 + 1e-9)
    return nearest if nearest == quotient + rest * (1 - 1e-9) else np.nan


def read_number(data: bytes, at: int, mark: int) -> tuple[int, float, int]:
    """Where a plainly written number such as -12.5 ends, the nearest float, and its kind."""
    negative = data[at & _PLACE] == _MINUS
    first = at + negative
    point, digits = read_digits(data, first, 0)
    at, places, kind = point, 0, 0
    if point == first or (point > first + 1 and data[first] == _ZERO):  # or a code, such as 007
        return at, np.nan, OTHER
    if data[point & _PLACE] == mark:
        at, digits = read_digits(data, point + 1, digits)
        places, kind = at - point - 1, FRACTION
    if data[at & _PLACE] | _LOWER_CASE == _E and data[at + 1] == _MINUS:
        end, exponent = read_digits(data, at + 2, 0)
        at, places, kind = end, places + exponent, FRACTION if end > at + 2 else OTHER
    if places >= len(_POWERS) or digits >= (_TOO_MANY_DIGITS if kind else _EXACT_WHOLE):
        return at, np.nan, OTHER
    power = _POWERS[places & _PLACE]
    if digits < _EXACT_WHOLE:
        return at, (1 - 2 * negative) * (digits / power), kind
    size = nearest_quotient(digits, power)
    return at, (1 - 2 * negative) * size, OTHER if np.isnan(size) else kind


def gap_kind(data: bytes, start: int, end: int) -> int:
    if end == start or (end - start == 1 and data[start] == _QUERY):
        return GAP
    return GAP_WORD if end - start == 2 and data[start] == _N and data[start + 1] == _A else OTHER


SUBROUTINES = (
    *(after_spaces, after_quotes, after_text),
    *(read_digits, halves, nearest_quotient, read_number, gap_kind),
)


def whole_length(data: bytes, delimiter: int, quote: int) -> int:
    """The bytes of the records up to the first whose quote is not closed."""
    at = whole = 0
    while at < len(data):
        if data[at & _PLACE] == quote:
            before = at - 1
            while before >= 0 and data[before] == _SPACE and delimiter != _SPACE:
                before -= 1
            if before < 0 or data[before] == delimiter or data[before] == _NEWLINE:
                at = after_text(data, at, delimiter, quote)[0]
                if at < 0:
                    break
        at += 1
        whole = at if data[(at - 1) & _PLACE] == _NEWLINE else whole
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

    For the first it fills `edges[:, row]`, the places between which the cells lie, and
    `numbers[column, row]`. For all it fills `records`: the line from 0, the number of cells,
    and the number up to the last that is filled.
    """
    width = len(kinds)
    at = row = record = line = 0
    while at < len(data):
        records[record, 0], edges[0, row] = line, at - 1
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
                edges[column + 1, row & _PLACE], numbers[column, row & _PLACE] = at, number
                kinds[column] |= kind
            at, count = at + 1, count + 1
            extent = count if filled else extent
        records[record, 1], records[record, 2] = count, extent
        row, record, line = row + (count >= width), record + 1, line + 1
    return row, record


def gather(
    data: bytes,
    quote: int,
    before: np.ndarray,
    ends: np.ndarray,
    text: np.ndarray,
    offsets: np.ndarray,
    quoted: np.ndarray,
) -> None:
    """Copies cells, without their quotes, as Arrow lays out strings."""
    size = 0
    for row in range(len(quoted)):
        at, end = int(before[row]) + 1, int(ends[row])
        first = after_spaces(data, at)
        within = quoted[row] = first < end and data[first & _PLACE] == quote
        at = first + 1 if within else at
        while at < end:
            if within and data[at & _PLACE] == quote:
                at += 1
                within = data[at] == quote
                if not within:
                    continue
            text[size & _PLACE] = data[at & _PLACE]
            size, at = size + 1, at + 1
        offsets[row + 1] = size
