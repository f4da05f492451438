"""CSV and its relatives: finding the separator, and splitting lines into cells."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tenfold.errors import ConfigError
from tenfold.readers import limits
from tenfold.readers.columns import Batch, Grid
from tenfold.readers.dates import is_date
from tenfold.readers.dialects import Dialect, matches_whole, whole_records
from tenfold.readers.faults import Fault
from tenfold.readers.header import Row, Start, extent, find_start, usual
from tenfold.readers.numbers import is_number
from tenfold.readers.reading import Reading
from tenfold.readers.source import File, Request, Section
from tenfold.readers.tables import read_table
from tenfold.readers.text import Block, blocks, decode, from_line, in_groups
from tenfold.readers.words import WRITTEN_GAPS

_SEPARATORS = ("\t", ";", "::", ",", "|")  # on a tie, the first wins
_SAMPLE_BYTES = 2**16
_SAMPLE_LINES = 20
_SAMPLE_ROWS = 1000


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

    def batches(group: Callable[[], Iterator[Block]]) -> Iterator[Callable[[], Batch]]:
        return (partial(_parse, file, block, dialect, start.width) for block in group())

    for group, is_first, is_last in in_groups(records, size):
        grid = Grid(start, partial(batches, group), dialect.separator, {}, is_first, is_last)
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
    first_lines = sum(len(line) + 1 for line in data.split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES])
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


def _parse(file: File, block: Block, dialect: Dialect, width: int) -> Batch:
    if not block.data.isascii():
        decode(file, block.data, block.line)
    has_quotes = dialect.quoted and b'"' in block.data
    # Arrow takes neither spaces before a quote nor a run of spaces as one separator.
    padded = (
        has_quotes
        and b' "' in block.data
        and matches_whole(block.data, rf'(?s:.*[\n\x{ord(dialect.delimiter):02x}])? +"(?s:.*)')
    )
    if padded or (dialect.separator == " " and b"  " in block.data):
        return _parse_untidy(file, block, dialect, width)
    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block.data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(block.data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char='"' if has_quotes else False,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
                null_values=WRITTEN_GAPS,
                strings_can_be_null=dialect.bare_gaps,
                quoted_strings_can_be_null=False,
            ),
        )
    except pa.ArrowInvalid:
        return _parse_untidy(file, block, dialect, width)
    columns = [column.chunk(0) for column in table.combine_chunks().columns]
    lines = np.arange(block.line, block.line + len(table))
    if len(table) < block.line_count:
        breaks = sum(
            np.asarray(pc.count_substring(column, "\n").fill_null(0)) for column in columns
        )
        lines += np.cumsum(breaks) - breaks
    if width > 1 and not pc.min(pc.binary_length(columns[0])).as_py():  # a blank line is no row
        ends = np.flatnonzero(np.frombuffer(block.data, np.uint8) == ord("\n"))
        if not (filled := (np.diff(ends, prepend=-1) > 1)[lines - block.line]).all():
            columns, lines = [column.filter(filled) for column in columns], lines[filled]
    return Batch(columns, lines)


def _parse_untidy(file: File, block: Block, dialect: Dialect, width: int) -> Batch:
    """For what Arrow refuses: blank lines, and spare separators at the ends of lines."""
    rows, lines, ragged = [], [], {}
    for cells, line, _ in dialect.rows(dialect.without_gaps(block.data).decode(), block.line):
        if not any(cells) and len(cells) < width and width > 1:
            continue
        if 0 < len(cells) < width or any(cells[width:]):
            ragged[line] = len(cells) if len(cells) < width else extent(cells)
        else:
            rows.append(cells or [""])
            lines.append(line)
    columns = [pa.array([cells[index] for cells in rows], pa.string()) for index in range(width)]
    faults = [
        Fault(
            "",
            f"the row has {found} field{'s' * (found != 1)}, but the table has {width}",
            f"Correct the row. Put quotes around a value that holds {dialect.separator!r}.",
            np.array(list(ragged)),
        )
        for found in islice(ragged.values(), 1)
    ]
    return Batch(columns, np.array(lines, np.int64), tuple(faults))
