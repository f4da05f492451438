"""What calamine does not tell of a zipped workbook: its size, and how some cells are shown."""

import html
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import takewhile
from posixpath import join, normpath

from defusedxml.ElementTree import fromstring

from tenfold.readers import limits
from tenfold.readers.source import check_archive

Range = tuple[tuple[int, int], tuple[int, int]]  # the first and last row and column, from 0
# A cell that has content, and its place.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]++)(\d++)[^<>]*+(?<!/)>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*+)>")
_ODS_REPEATS = re.compile(rb"""repeated=["'](\d{1,12})""")
_ODS_SPAN = re.compile(rb"""rows-spanned=["'](\d{1,12})""")
_ODS_NAME = re.compile(rb"""table:name=(["'])(.*?)\1""")
_ODS_CONTENT = "content.xml"
_BUILT_IN_PER_CENTS = {"9", "10"}
_JUDGED_BYTES = 2**20
_JUDGED_ROWS = 1000


def check_size(name: str, content: bytes) -> None:
    """calamine makes room for the whole rectangle, so one far cell would exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_archive(name, archive, len(content))
        for member in archive.namelist():
            measure = _ods_extent if member == _ODS_CONTENT else _xlsx_extent
            limits.check_cells(name, *measure(archive.read(member)), limits.SHEET_CELLS)


def per_cent_columns(content: bytes, sheet: str, first_line: int) -> set[int]:
    """The columns, from 0, whose first numbers are mostly shown as per cents."""
    votes: dict[int, int] = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        find = _ods_numbers if _ODS_CONTENT in archive.namelist() else _xlsx_numbers
        for line, column, is_per_cent in find(archive, sheet):
            if line >= first_line:
                votes[column] = votes.get(column, 0) + (1 if is_per_cent else -1)
    return {column for column, vote in votes.items() if vote > 0}


def ods_merged_ranges(content: bytes, sheet: str) -> list[Range]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        cells = _ods_cells(archive.read(_ODS_CONTENT))
    return [
        ((line - 1, columns[0]), (line + int(span[1]) - 2, columns[0]))
        for name, line, columns, attributes in cells
        if name == sheet and (span := _ODS_SPAN.search(attributes))
    ]


def _xlsx_numbers(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int, bool]]:
    if "xl/styles.xml" not in archive.namelist() or not (styles := _per_cent_styles(archive)):
        return
    with archive.open(_sheet_member(archive, sheet)) as stream:
        start = stream.read(_JUDGED_BYTES)
    for cell in _FILLED_CELL.finditer(start):
        if not re.search(rb"""\st=["'][^n]""", cell[0]):
            style = re.search(rb"""\ss=["'](\d+)""", cell[0])
            yield int(cell[2]), _column_number(cell[1]) - 1, bool(style and int(style[1]) in styles)


def _ods_numbers(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int, bool]]:
    cells = (cell for cell in _ods_cells(archive.read(_ODS_CONTENT)) if cell[0] == sheet)
    for _, line, columns, attributes in takewhile(lambda cell: cell[1] < _JUDGED_ROWS, cells):
        if b"office:value=" in attributes:
            yield from ((line, column, b"percentage" in attributes) for column in columns)


def _per_cent_styles(archive: zipfile.ZipFile) -> set[int]:
    styles = fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PER_CENTS | {
        each.get("numFmtId")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in re.sub(r'"[^"]*"|\\.', "", each.get("formatCode", ""))  # in quotes, it is text
    }
    used = styles.iterfind("{*}cellXfs/{*}xf")
    return {index for index, style in enumerate(used) if style.get("numFmtId") in formats}


def _sheet_member(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    own = {each.get("name"): each.attrib for each in sheets}[sheet]
    links = [value for key, value in own.items() if key.endswith("}id")]
    targets = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    [target, *_] = [each.get("Target") for each in targets if each.get("Id") in links]
    return normpath(join("/xl", target)).lstrip("/")


def _xlsx_extent(xml: bytes) -> tuple[int, int]:
    rows, columns = 0, {b""}
    for cell in _FILLED_CELL.finditer(xml):
        rows = max(rows, int(cell[2]))
        columns.add(cell[1])
    return rows, max(map(_column_number, columns))


def _ods_extent(xml: bytes) -> tuple[int, int]:
    rows = width = 0
    for _, line, columns, _ in _ods_cells(xml):
        rows, width = max(rows, line), max(width, columns.stop)
    return rows, width


def _ods_cells(xml: bytes) -> Iterator[tuple[str, int, range, bytes]]:
    """Each filled cell's sheet, the last line and the columns that it is repeated over, and its
    attributes."""
    sheet, line, column = "", 0, 0
    for tag in _ODS_TAG.finditer(xml):
        repeats = max(int(found[1]), 1) if (found := _ODS_REPEATS.search(tag[2])) else 1
        if tag[1] == b"table":
            name = _ODS_NAME.search(tag[2])
            sheet, line = html.unescape(name[2].decode()) if name else "", 0
        elif tag[1] == b"table-row":
            line, column = line + repeats, 0
        else:
            if b"value" in tag[2]:
                yield sheet, line, range(column, column + repeats), tag[2]
            column += repeats


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[:9].upper()[::-1]))
