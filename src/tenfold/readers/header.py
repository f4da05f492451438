"""Finding where a table starts among a file's first rows, and whether it has a header."""

import re
from collections import Counter
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from tenfold.errors import DataError
from tenfold.readers import limits
from tenfold.readers.dates import is_date
from tenfold.readers.names import listed
from tenfold.readers.numbers import is_number
from tenfold.readers.source import Request
from tenfold.readers.words import MISSING_WORDS

_MOST_TITLE_ROWS = 50
_JUDGED_ROWS = 50
_JUDGED_COLUMNS = 200
_ABSENT = {"", "?", *MISSING_WORDS}
_UNIT = re.compile(
    r"[(\[][^\d()\[\]][^()\[\]]{0,14}[)\]]|[$€£¥₹%]|°[CF]?|USD|EUR|GBP|lbs?|mph|mmHg|bpm|sec|min"
    r"|(year|month|day|hour)s|[kcmµ]?[gmslL][23²³]?(/[dm]?[hslL])?|h|k?(W|Wh|Hz|Pa)"
)


class Row(NamedTuple):
    cells: list[str]  # trimmed
    line: int
    next_line: int


class Start(NamedTuple):
    header: list[str] | None
    line: int  # where the data starts
    rows: list[list[str]]  # the first rows of data
    width: int


def find_start(rows: list[Row], request: Request) -> Start:
    settings = request.settings
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        raise DataError(f"{request.file.name} is empty.")
    skipped = _count_titles(rows)
    if skipped:
        lines = listed(row.line for row in rows[:skipped])
        request.notes.append(f"The text above the table, on line {lines}, was left out.")
    first, below = rows[skipped], [row.cells for row in rows[skipped + 1 :]]
    limits.check_columns(request.file.name, len(first.cells))
    has_header = settings.header
    if has_header is None:
        has_header = _is_header(first.cells, below, request)
    if has_header:
        header = _as_wide_as_the_rows(first.cells, below)
        if below and _gives_units(below[0], below[1:]):
            units = rows[skipped + 1]
            request.notes.append(f"The row of units on line {units.line} was left out.")
            return Start(header, units.next_line, below[1:], len(header))
        return Start(header, first.next_line, below, len(header))
    return Start(None, first.line, [first.cells, *below], len(first.cells))


def _as_wide_as_the_rows(header: list[str], below: list[list[str]]) -> list[str]:
    widths = {len(cells) for cells in below}
    if len(widths) == 1 and extent(header) <= min(widths) < len(header):  # a spare separator
        return header[: min(widths)]
    if widths == {len(header) + 1} and any(cells[-1] for cells in below):
        numbered = [cells[0] for cells in below] == list(map(str, range(1, len(below) + 1)))
        return ["", *header] if numbered and len(below) > 1 else header  # R's row numbers
    return header


def _gives_units(cells: list[str], below: list[list[str]]) -> bool:
    given = {index for index, cell in enumerate(cells) if cell.strip("-")}
    if not given or not all(_UNIT.fullmatch(cells[index]) for index in given):
        return False
    return given <= set(_value_columns(len(cells), below))


def usual(counts: list[int]) -> int:
    """The commonest count, and of those the greatest."""
    return max(Counter(counts).items(), key=lambda pair: (pair[1], pair[0]))[0]


def extent(cells: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell), 0)


def _count_titles(rows: list[Row]) -> int:
    """A title is narrower than the table, or names groups of columns, and a header follows it."""
    width = usual([extent(row.cells) for row in rows])
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        below = [other.cells for other in rows[index + 1 : index + 1 + _JUDGED_ROWS]]
        if not below:
            return index
        filled = sum(map(bool, row.cells))
        narrow = extent(row.cells) < width or (filled == 1 and row.cells[0] == "" and width > 2)
        set_apart = rows[index + 1].line > row.next_line or row.cells[0].startswith("#")
        if narrow and filled == 1 and not is_number(max(row.cells)):
            continue
        following = next((n for n, cells in enumerate(below) if extent(cells) >= width), 0)
        named = _names_values(below[following], below[following + 1 :])
        groups = 0 < filled < width - (not row.cells[0]) and all(below[following][:width])
        if not ((narrow or set_apart or groups) and named and below[following] != row.cells):
            return index
    return 0


def _names_values(cells: list[str], below: list[list[str]]) -> bool:
    """Whether this row has only words, above columns of which some hold numbers or dates."""
    words = all(
        not _is_value(cell) and (not cell or cell not in _ABSENT)
        for cell in cells[:_JUDGED_COLUMNS]
    )
    return words and any(cells[i] for i in _value_columns(len(cells), below))


def _is_header(cells: list[str], below: list[list[str]], request: Request) -> bool:
    before = request.schema.columns if request.schema and request.scoring else ()
    names = *(request.settings.names or ()), *(request.hints or ()), *before
    known = {name.casefold() for name in names}
    if sum(cell.casefold() in known for cell in cells) > len(cells) / 2:
        return True
    if _names_the_target(cells, below, request.target) or _is_an_axis(cells, below):
        return True
    values = [cell for cell in cells[:_JUDGED_COLUMNS] if _is_value(cell)]
    columns = _value_columns(len(cells), below)
    if any(cells[i] not in _ABSENT and not _is_value(cells[i]) for i in columns):
        # With more numbers than these, it is a row of data with a stray word.
        most = len(cells) if _counts_up(values) else len(columns) // 2
        return len(values) <= most and not _recurs(cells, below)
    if values:
        return _counts_up(values)
    return request.settings.names is None and not _recurs(cells, below)


def _names_the_target(cells: list[str], below: list[list[str]], target: str | None) -> bool:
    return any(
        cell.casefold() == (target or "").casefold()
        and all(row[i : i + 1] != [cell] for row in below)
        for i, cell in enumerate(cells)
        if cell
    )


def _is_an_axis(cells: list[str], below: list[list[str]]) -> bool:
    """Names that are dates, rising years or even steps, above rows that are nothing of the kind."""

    def kind(row: list[str]) -> str | None:
        values = [cell for cell in row[:_JUDGED_COLUMNS] if _is_value(cell)]
        if len(values) > 1 and all(map(is_date, values)):
            return "dates"
        if len(values) < 2 or not all(re.fullmatch("[0-9]{1,9}", value) for value in values):
            return None
        steps = {int(after) - int(before) for before, after in pairwise(values)}
        if len(values) > 3 and len(steps) == 1 and min(steps) > 0:
            return "steps"
        return "years" if all(1900 <= int(value) <= 2100 for value in values) else None

    own, rows = kind(cells), below[:_JUDGED_ROWS]
    if own == "steps":  # by chance, small whole numbers may rise evenly
        top = max(int(cell) for cell in cells[:_JUDGED_COLUMNS] if _is_value(cell))
        whole = (cell.isdecimal() for row in rows for cell in row if _is_value(cell))
        return bool(rows) and not any(map(kind, rows)) and (top > 100 or not all(whole))
    like = is_date if own == "dates" else re.compile(r"(19|20)\d\d(\.\d*)?").fullmatch
    return bool(own and rows) and not any(like(cell) for row in rows for cell in row)


def _counts_up(values: list[str]) -> bool:
    """Years, or the 0, 1, 2 that pandas gives to unnamed columns."""
    if not all(value.isdecimal() for value in values) or len(values) < 2:
        return False
    first = int(values[0])
    in_order = values == [str(first + step) for step in range(len(values))]
    return in_order and (1900 <= first <= 2100 or (first == 0 and len(values) > 2))


def _recurs(cells: list[str], below: list[list[str]]) -> bool:
    """Whether most of the row's cells come again in their own columns, as values do."""
    others = [row for row in below if row != cells and len(row) == len(cells)]
    judged = range(min(len(cells), _JUDGED_COLUMNS))
    again = sum(cells[i] in map(itemgetter(i), others) for i in judged if cells[i])
    return again > len(judged) / 2


def _value_columns(width: int, rows: list[list[str]]) -> list[int]:
    """The columns that hold mostly numbers or dates."""
    found = []
    for index in range(min(width, _JUDGED_COLUMNS)):
        cells = [row[index] for row in rows[:_JUDGED_ROWS] if index < len(row)]
        present = [cell for cell in cells if cell not in _ABSENT]
        if sum(map(_is_value, present)) > len(present) / 2:
            found.append(index)
    return found


def _is_value(cell: str) -> bool:
    return is_number(cell.strip("$€£% ")) or is_date(cell)
