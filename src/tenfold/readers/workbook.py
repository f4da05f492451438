"""Excel's xlsx. A row's "line" is its number in the sheet."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from datetime import date, time
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from tenfold.config.mistakes import suggest
from tenfold.errors import DataError
from tenfold.readers import limits
from tenfold.readers.columns import Batch, Grid
from tenfold.readers.header import Row, find_start
from tenfold.readers.names import listed
from tenfold.readers.numbers import EITHER_WAY
from tenfold.readers.reading import Reading
from tenfold.readers.source import Request, check_archive, refusing_damage
from tenfold.readers.tables import read_table

# A cell that has content, and its place.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]++)(\d++)[^<>]*+(?<!/)>""")
_EITHER_WAY = re.compile(EITHER_WAY)
_ROWS_AT_A_TIME = 20_000
_SAMPLE_ROWS = 1000


def read_workbook(request: Request) -> Reading:
    name, content = request.file.name, request.file.content(limits.DOCUMENT_BYTES)
    with refusing_damage(name, CalamineError, ValueError):
        _check_size(name, content)
        cells = _sheet(request, CalamineWorkbook.from_filelike(io.BytesIO(content)))
    spell = partial(_spell, mark=request.settings.decimal or ".")
    rows = (Row(list(map(spell, row)), line, line + 1) for line, row in enumerate(cells, 1))
    start = find_start(list(islice((row for row in rows if any(row.cells)), _SAMPLE_ROWS)), request)

    def batch(first: int) -> Batch:
        part = cells[first : first + _ROWS_AT_A_TIME]
        columns = [pa.array(map(spell, column), pa.string()) for column in zip(*part, strict=True)]
        return Batch(columns, np.arange(first + 1, first + 1 + len(part)))

    def batches() -> Iterator[Callable[[], Batch]]:
        return (partial(batch, at) for at in range(start.line - 1, len(cells), _ROWS_AT_A_TIME))

    return read_table(request, "xlsx", Grid(start, batches))


def _check_size(name: str, content: bytes) -> None:
    """calamine makes room for the whole rectangle, so one far cell would exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_archive(name, archive, len(content))
        for member in archive.namelist():
            rows, columns = 0, {b""}
            for cell in _FILLED_CELL.finditer(archive.read(member)):
                rows = max(rows, int(cell[2]))
                columns.add(cell[1])
            limits.check_cells(name, rows, max(map(_column_number, columns)), limits.SHEET_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[:9].upper()[::-1]))


def _sheet(request: Request, book: CalamineWorkbook) -> list[list[Any]]:
    wanted = request.settings.sheet
    if wanted is not None and wanted not in book.sheet_names:
        raise DataError(
            f"{request.file.name} has no sheet {wanted!r}.", suggest(wanted, book.sheet_names)
        )
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    names = [wanted] if wanted else visible
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    filled = [sheet for sheet in sheets if sheet.height]
    if not filled:
        return []
    # A cover sheet or a summary is smaller than the data.
    chosen = max(filled, key=lambda sheet: sheet.height * sheet.width)
    if others := [sheet.name for sheet in filled if sheet is not chosen]:
        request.notes.append(
            f"The largest sheet, {chosen.name!r}, was read. `read.sheet` can name {listed(others)}."
        )
    return chosen.to_python(skip_empty_area=False)


def _spell(value: Any, mark: str) -> str:
    if isinstance(value, float):
        text = str(int(value)) if value.is_integer() and abs(value) < 1e18 else repr(value)
        return (text + "0" if _EITHER_WAY.fullmatch(text) else text).replace(".", mark)
    return value.isoformat() if isinstance(value, date | time) else str(value).strip()
