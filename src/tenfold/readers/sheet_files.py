"""What calamine does not tell of a zipped workbook: its size, and which cells show per cents."""

import io
import re
import zipfile
from posixpath import join, normpath

from defusedxml.ElementTree import fromstring

from tenfold.readers import limits
from tenfold.readers.source import check_archive

# A cell that has content, and its place.
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]++)(\d++)[^<>]*+(?<!/)>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^<>]*+)>")
_ODS_REPEATS = re.compile(rb"""repeated=["'](\d{1,12})""")
_BUILT_IN_PER_CENTS = {"9", "10"}
_JUDGED_BYTES = 2**20


def check_size(name: str, content: bytes) -> None:
    """calamine makes room for the whole rectangle, so one far cell would exhaust the memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_archive(name, archive, len(content))
        for member in archive.namelist():
            measure = _ods_extent if member == "content.xml" else _xlsx_extent
            limits.check_cells(name, *measure(archive.read(member)), limits.SHEET_CELLS)


def per_cent_columns(content: bytes, sheet: str, first_line: int) -> set[int]:
    """The columns, from 0, of an xlsx sheet whose first values are mostly shown as per cents."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/styles.xml" not in archive.namelist() or not (styles := _per_cent_styles(archive)):
            return set()
        with archive.open(_sheet_member(archive, sheet)) as stream:
            start = stream.read(_JUDGED_BYTES)
    votes: dict[int, int] = {}
    for cell in _FILLED_CELL.finditer(start):
        if int(cell[2]) >= first_line and not re.search(rb"""\st=["'][^n]""", cell[0]):
            style = re.search(rb"""\ss=["'](\d+)""", cell[0])
            column = _column_number(cell[1]) - 1
            votes[column] = votes.get(column, 0) + (1 if style and int(style[1]) in styles else -1)
    return {column for column, vote in votes.items() if vote > 0}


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
    rows = columns = row = column = 0
    for tag in _ODS_TAG.finditer(xml):
        repeats = int(found[1]) if (found := _ODS_REPEATS.search(tag[2])) else 1
        if tag[1] == b"table":
            row = 0
        elif tag[1] == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"value" in tag[2]:
                rows, columns = max(rows, row), max(columns, column)
    return rows, columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[:9].upper()[::-1]))
