"""Finding where a table starts among a file's first rows, and whether it has a header."""

from collections import Counter
from typing import NamedTuple

from tenfold.errors import DataError
from tenfold.readers import limits
from tenfold.readers.dates import is_date
from tenfold.readers.inference import MISSING_WORDS
from tenfold.readers.names import listed
from tenfold.readers.numbers import is_number
from tenfold.readers.source import Request

_MOST_TITLE_ROWS = 50
_JUDGED_ROWS = 50
_JUDGED_COLUMNS = 200
_ABSENT = {"", "?", *MISSING_WORDS}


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
        return Start(first.cells, first.next_line, below, len(first.cells))
    return Start(None, first.line, [first.cells, *below], len(first.cells))


def usual(counts: list[int]) -> int:
    """The commonest count, and of those the greatest."""
    return max(Counter(counts).items(), key=lambda pair: (pair[1], pair[0]))[0]


def extent(cells: list[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell), 0)


def _count_titles(rows: list[Row]) -> int:
    """A title is narrower than the table, and a header follows it."""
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
        if not ((narrow or set_apart) and named and below[following] != row.cells):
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
    known = {name.casefold() for name in (*(request.settings.names or ()), *(request.hints or ()))}
    if sum(cell.casefold() in known for cell in cells) > len(cells) / 2:
        return True
    if any(
        cells[i] not in _ABSENT and not _is_value(cells[i])
        for i in _value_columns(len(cells), below)
    ):
        return not _recurs(cells, below) and sum(
            map(_is_value, cells[:_JUDGED_COLUMNS])
        ) <= _most_values(cells, below)
    values = [cell for cell in cells[:_JUDGED_COLUMNS] if _is_value(cell)]
    if values:
        return _counts_up(values)
    return request.settings.names is None and not _recurs(cells, below)


def _most_values(cells: list[str], below: list[list[str]]) -> int:
    """How many numbers a header may hold. With more, it is a row of data with a stray word."""
    values = [cell for cell in cells[:_JUDGED_COLUMNS] if _is_value(cell)]
    return len(cells) if _counts_up(values) else len(_value_columns(len(cells), below)) // 2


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
    again = sum(any(row[i] == cells[i] for row in others) for i in judged if cells[i])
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
