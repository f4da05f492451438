"""CSV and its relatives: finding the separator, and splitting lines into cells."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from tenfold.errors import ConfigError
from tenfold.readers import limits
from tenfold.readers.dates import is_date
from tenfold.readers.dialects import Dialect
from tenfold.readers.grid import Grid, Load
from tenfold.readers.header import Row, Start, extent, find_start, usual
from tenfold.readers.numbers import is_number
from tenfold.readers.reading import Reading
from tenfold.readers.scanner import split, whole_records
from tenfold.readers.source import File, Request, Section
from tenfold.readers.tables import read_table
from tenfold.readers.text import Block, blocks, decode, from_line, in_groups
from tenfold.readers.words import WRITTEN_GAPS

_SEPARATORS = ("\t", ";", "::", ",", "|")  # on a tie, the first wins
_SAMPLE_BYTES = 2**16
_SAMPLE_LINES = 20
_SAMPLE_ROWS = 1000
_FIRST_LINES = re.compile(rb"(?:.*+\n){,%d}" % _SAMPLE_LINES)


def read_delimited(request: Request, quoted: bool = True) -> Reading:
    return next(delimited_sections(request, None, quoted))(request)


def delimited_sections(
    request: Request, size: int | None, quoted: bool = True
) -> Iterator[Section]:
    start, dialect = sniff(request, quoted)
    file, encoding = request.file, request.settings.encoding

    def records() -> Iterator[Block]:
        lines = from_line(blocks(file, encoding, start.width), start.line)
        simple = (block._replace(data=dialect.simplify(block.data)) for block in lines)
        return whole_records(file, simple, dialect) if dialect.quoted else simple

    def batches(group: Callable[[], Iterator[Block]]) -> Iterator[Load]:
        return (partial(split, file, block, dialect, start.width) for block in group())

    for group, is_first, is_last in in_groups(records, size):
        grid = Grid(
            start,
            partial(batches, group),
            dialect.separator,
            {},
            is_first,
            is_last,
            dialect.bare_gaps,
        )
        yield partial(read_table, format="csv", grid=grid)


def sniff(request: Request, quoted: bool = True) -> tuple[Start, Dialect]:
    file, separator = request.file, request.settings.separator
    sample = _sample(file, request.settings.encoding)
    if stated := re.match(rb'"?sep=(.)"?[,;\t]*(?=\n)', sample, re.IGNORECASE):  # Excel's hint
        separator, sample = separator or stated[1].decode(), sample[stated.end() :]
    if separator is not None and (not separator or set(separator) & set('"\r\n\0')):
        raise ConfigError(f"`read.separator` cannot be {separator!r}.")
    dialect = Dialect(separator or _find_separator(file, sample, quoted), quoted)
    start = find_start(_sample_rows(sample, dialect), request)
    if quoted and request.settings.missing is None and _quotes_its_words(sample, dialect, start):
        dialect = replace(dialect, bare_gaps=True)
    return start, dialect


def _quotes_its_words(sample: bytes, dialect: Dialect, start: Start) -> bool:
    """As R does. Its bare NA is then a gap, and its "NA" a value."""
    if b'"' not in sample:
        return False
    rows = dialect.simplify(sample).split(b"\n", start.line - 1)[-1]
    bare = re.sub(rb'"[^"]*(?:"|\Z)', b"", rows).decode().replace("\n", dialect.delimiter)
    cells = {cell.strip() for cell in bare.split(dialect.delimiter)}
    words = cells - {"", "TRUE", "FALSE", "NaN", *WRITTEN_GAPS}
    return all(is_number(word) or is_date(word) for word in words) and (
        b'"' in rows or sample.lstrip().startswith(b'"')
    )


def _sample(file: File, encoding: str | None) -> bytes:
    data = b""
    for block in blocks(file, encoding):
        data += block.data
        if data.strip() or len(data) > limits.LINE_BYTES:
            break
    first_lines = _FIRST_LINES.match(data).end()  # type: ignore[union-attr]
    sample = data[: data.find(b"\n", max(first_lines - 1, _SAMPLE_BYTES)) + 1] or data
    decode(file, sample)
    for line in sample.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]:
        if len(line) > limits.COLUMNS and b'"' not in line:  # refuse before making the cells
            limits.check_columns(file.name, max(line.count(s.encode()) for s in _SEPARATORS))
    return sample


def _sample_rows(sample: bytes, dialect: Dialect) -> list[Row]:
    rows = dialect.rows(dialect.without_escapes(dialect.simplify(sample)).decode())
    return list(islice((row for row in rows if any(row.cells)), _SAMPLE_ROWS))


def _find_separator(file: File, sample: bytes, quoted: bool) -> str:
    """The one that splits most rows alike, and leaves no other separator in the header."""
    scores = {}
    for separator in (s for s in _SEPARATORS if s.encode() in sample):
        rows = [row.cells for row in _sample_rows(sample, Dialect(separator, quoted))] or [[]]
        width = usual([len(cells) for cells in rows])
        alike = [cells for cells in rows if len(cells) == width]
        if width == 1 and len(rows[0]) > 1:  # a header, above rows that are broken
            scores[separator] = (False, False, 0.0)
        elif width > 1:
            clean = not any(
                other in cell
                for cell in alike[0]
                for other in _SEPARATORS[:4]
                if not is_number(cell)
            )
            scores[separator] = (len(alike) >= len(rows) / 2, clean, len(alike) / len(rows))
    if scores:
        return max(scores, key=scores.__getitem__)
    rows = [row.cells for row in _sample_rows(sample, Dialect(" "))] or [[]]
    width = usual([extent(cells) for cells in rows])
    numeric = all(map(is_number, rows[-1][:width]))
    even = all(extent(cells) == width for cells in rows) and not file.plain_name.endswith(".csv")
    return " " if width > 1 and (numeric or even) else ","
