"""Spreadsheets: xlsx, xls and ods. A row's "line" is its number in the sheet."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from tenfold.config.mistakes import suggest
from tenfold.errors import DataError
from tenfold.readers import limits
from tenfold.readers.faults import Fault
from tenfold.readers.grid import Batch, Grid, Load
from tenfold.readers.header import Row, find_start
from tenfold.readers.names import listed
from tenfold.readers.numbers import EITHER_WAY
from tenfold.readers.reading import Reading
from tenfold.readers.sheet_files import Range, check_size, ods_merged_ranges, per_cent_columns
from tenfold.readers.source import Request, refusing_damage
from tenfold.readers.tables import read_table

_EITHER_WAY = re.compile(EITHER_WAY)
_ROWS_AT_A_TIME = 20_000
_SAMPLE_ROWS = 1000


class _SheetRows:
    def __init__(self, rows: list[list[Any]], line: int, spell: Callable[[Any], str]) -> None:
        columns = zip(*rows, strict=True)
        self._columns = [pa.array(map(spell, column), pa.string()) for column in columns]
        self.lines, self.faults = np.arange(line, line + len(rows)), list[Fault]()
        self.blank: Any = ~np.any([np.asarray(pc.binary_length(each)) for each in self._columns], 0)

    def text(self, column: int) -> pa.Array:
        return self._columns[column]

    def numbers(self, column: int) -> None:
        return None


def read_workbook(request: Request) -> Reading:
    name, content = request.file.name, request.file.content(limits.DOCUMENT_BYTES)
    if request.file.plain_name.endswith(".xlsb"):  # its size cannot be checked beforehand
        raise DataError(f"{name} is a binary workbook.", "Save it as xlsx or CSV.")
    is_zipped = content.startswith(b"PK")
    damage = partial(refusing_damage, name, CalamineError, ValueError, LookupError, SyntaxError)
    with damage():
        if is_zipped:
            check_size(name, content)
        sheet = _sheet(request, CalamineWorkbook.from_filelike(io.BytesIO(content)))
        cells = sheet.to_python(skip_empty_area=False)
        _fill_merged(name, _merged_ranges(sheet, content), cells)
    units = dict.fromkeys(_as_seconds(cells), "s")
    spell = partial(_spell, mark=request.settings.decimal or ".")
    rows = (Row(list(map(spell, row)), line, line + 1) for line, row in enumerate(cells, 1))
    start = find_start(list(islice((row for row in rows if any(row.cells)), _SAMPLE_ROWS)), request)
    with damage():
        shares = per_cent_columns(content, sheet.name, start.line) if is_zipped else ()

    def batch(first: int, mark: str | None) -> Batch:
        return _SheetRows(cells[first : first + _ROWS_AT_A_TIME], first + 1, spell)

    def batches() -> Iterator[Load]:
        return (partial(batch, at) for at in range(start.line - 1, len(cells), _ROWS_AT_A_TIME))

    grid = Grid(start, batches, units=units | dict.fromkeys(shares, "share"))
    return read_table(request, "xlsx", grid)


def _sheet(request: Request, book: CalamineWorkbook) -> CalamineSheet:
    wanted = request.settings.sheet
    if wanted is not None and wanted not in book.sheet_names:
        raise DataError(
            f"{request.file.name} has no sheet {wanted!r}.", suggest(wanted, book.sheet_names)
        )
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = (_load(book, name) for name in ([wanted] if wanted else visible))
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        raise DataError(f"{request.file.name} is empty.")
    if len(filled) == 1:
        return filled[0]
    # A cover sheet, a summary or a sheet of notes has fewer values than the data.
    chosen = max(filled, key=lambda s: sum(len(row) - row.count("") for row in s.iter_rows()))
    others = listed(sheet.name for sheet in filled if sheet is not chosen)
    request.notes.append(
        f"The largest sheet, {chosen.name!r}, was read. `read.sheet` can name {others}."
    )
    return chosen


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    with suppress(MergedCellsNotSupported):
        return book.get_sheet_by_name(name, load_merged_cells=True)
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _merged_ranges(sheet: CalamineSheet, content: bytes) -> list[Range]:
    with suppress(MergedCellsNotSupported):
        return sheet.merged_cell_ranges or []
    return ods_merged_ranges(content, sheet.name)


def _fill_merged(name: str, ranges: list[Range], cells: list[list[Any]]) -> None:
    """A cell that is merged down belongs to each row. One merged across is a title or a remark."""
    spans = [(cells[top : bottom + 1], left) for (top, left), (bottom, _) in ranges if bottom > top]
    limits.check_cells(name, sum(len(rows) for rows, _ in spans), 1, limits.SHEET_CELLS)
    for rows, left in spans:
        for row in rows[1:] if rows and left < len(rows[0]) else ():
            row[left] = rows[0][left]


def _as_seconds(cells: list[list[Any]]) -> set[int]:
    """Rewrites the columns that hold durations, in which one under a day may come as a time."""
    first = cells[: 2 * _SAMPLE_ROWS]
    found = {i for row in first for i, value in enumerate(row) if isinstance(value, timedelta)}
    for index in found:
        for row in cells:
            if isinstance(clock := row[index], time):
                parts = clock.second, clock.microsecond, 0, clock.minute, clock.hour
                row[index] = timedelta(0, *parts)
    return found


def _spell(value: Any, mark: str) -> str:
    if isinstance(value, timedelta):
        value = round(value.total_seconds(), 3)
    if isinstance(value, float):
        text = str(int(value)) if value.is_integer() and abs(value) < 1e18 else repr(value)
        return (text + "0" if _EITHER_WAY.fullmatch(text) else text).replace(".", mark)
    return value.isoformat() if isinstance(value, date | time) else str(value).strip()
