"""CSV and its relatives: finding the separator, and splitting lines into cells."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tenfold.errors import ConfigError
from tenfold.readers import limits
from tenfold.readers.columns import Batch
from tenfold.readers.header import Row, Start, extent, find_start, usual
from tenfold.readers.numbers import is_number
from tenfold.readers.reading import Reading
from tenfold.readers.source import File, Request
from tenfold.readers.tables import read_table
from tenfold.readers.text import Block, blocks, decode, from_line, make_block

_SEPARATORS = ("\t", ";", "::", ",", "|")  # on a tie, the first wins
_STAND_IN = "\x1f"  # for separators that are not one byte
_SAMPLE_BYTES = 2**16
_SAMPLE_LINES = 20
_SAMPLE_ROWS = 1000
_QUOTE_FIX = 'Close the quote. Within quotes, write a quote as "".'
csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces and tabs
    quoted: bool = True

    @property
    def delimiter(self) -> str:
        return self.separator if len(self.separator.encode()) == 1 else _STAND_IN

    def simplify(self, data: bytes) -> bytes:
        """The same lines, with the one-byte `delimiter` between their cells."""
        if self.separator == " ":
            data = data.replace(b"\t", b" ")
            return data.replace(b"\n ", b"\n").replace(b" \n", b"\n").lstrip(b" ")
        if self.separator == self.delimiter:
            return data
        return data.replace(self.separator.encode(), self.delimiter.encode())

    def rows(self, text: str, line: int = 1) -> Iterator[Row]:
        reader = csv.reader(
            io.StringIO(text, newline="\n"),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
        )
        start = line
        for cells in reader:
            yield Row([cell.strip() for cell in cells], start, line + reader.line_num)
            start = line + reader.line_num


def read_delimited(request: Request, quoted: bool = True) -> Reading:
    start, dialect = sniff(request, quoted)
    batches = partial(split, request.file, request.settings.encoding, dialect, start)
    return read_table(request, "csv", start, batches, dialect.separator)


def sniff(request: Request, quoted: bool = True) -> tuple[Start, Dialect]:
    file, separator = request.file, request.settings.separator
    sample = _sample(file, request.settings.encoding)
    if stated := re.match(rb'"?sep=(.)"?[,;\t]*(?=\n)', sample, re.IGNORECASE):  # Excel's hint
        separator, sample = separator or stated[1].decode(), sample[stated.end() :]
    if separator is not None and (not separator or set(separator) & set('"\r\n\0')):
        raise ConfigError(f"`read.separator` cannot be {separator!r}.")
    dialect = Dialect(separator or _find_separator(file, sample, quoted), quoted)
    return find_start(_sample_rows(sample, dialect), request), dialect


def split(
    file: File, encoding: str | None, dialect: Dialect, start: Start
) -> Iterator[Callable[[], Batch]]:
    lines = from_line(blocks(file, encoding, start.width), start.line)
    simple = (block._replace(data=dialect.simplify(block.data)) for block in lines)
    for block in _whole_records(file, simple, dialect) if dialect.quoted else simple:
        yield partial(_parse, file, block, dialect, start.width)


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
    rows = dialect.rows(dialect.simplify(sample).decode())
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


def _whole_records(file: File, source: Iterator[Block], dialect: Dialect) -> Iterator[Block]:
    """Moves the blocks' ends out of quoted cells, and refuses a quote that swallows rows."""
    mark = f"\\x{ord(dialect.delimiter):02x}"
    rest = rf"[^{mark}\n]*"
    # Text may follow the closing quote on one line, as in `"Big" Al`. After several lines, it
    # shows that the quote which seems to close the cell is the start of another.
    cell = rf' *(?:"(?:[^"]|"")*" *|"(?:[^"\n]|"")*"[^"{mark}\n]{rest}|[^" {mark}\n]{rest}|)'
    if dialect.separator == " ":
        cell = cell.replace(" *", "")
    record = rf"(?:{cell}{mark})*{cell}\n"
    # The same for Python, which would otherwise keep a place to return to for every byte.
    possessive = record.replace('|"")*', '|"")*+').replace(f"{mark})*", f"{mark})*+")
    records = re.compile(f"(?:{possessive})*+".encode())
    carried = Block(b"", 0, 0)
    for block in source:
        if carried.data:
            block = make_block(carried.data + block.data, carried.line)
        if b'"' not in block.data or _matches(block.data, f"(?:{record})*"):
            carried = Block(b"", 0, 0)
            yield block
            continue
        whole = make_block(records.match(block.data)[0], block.line)  # type: ignore[index]
        carried = make_block(block.data[len(whole.data) :], block.line + whole.line_count)
        if whole.data:
            yield whole
        if len(carried.data) > limits.LINE_BYTES:
            break
    if carried.data:
        raise file.error(carried.line, "a quote is opened and never closed", _QUOTE_FIX)


def _matches(data: bytes, pattern: str) -> bool:
    return bool(
        pc.match_substring_regex(pa.array([data], pa.binary()), rf"\A{pattern}\z")[0].as_py()
    )


def _parse(file: File, block: Block, dialect: Dialect, width: int) -> Batch:
    if not block.data.isascii():
        decode(file, block.data, block.line)
    has_quotes = dialect.quoted and b'"' in block.data
    # Arrow takes neither spaces before a quote nor a run of spaces as one separator.
    padded = has_quotes and _matches(
        block.data, rf'(?s:.*[\n\x{ord(dialect.delimiter):02x}])? +"(?s:.*)'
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
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return _parse_untidy(file, block, dialect, width)
    columns = [column.chunk(0) for column in table.combine_chunks().columns]
    lines = np.arange(block.line, block.line + len(table))
    if len(table) < block.line_count:
        breaks = sum(np.asarray(pc.count_substring(column, "\n")) for column in columns)
        lines += np.cumsum(breaks) - breaks
    return Batch(columns, lines)


def _parse_untidy(file: File, block: Block, dialect: Dialect, width: int) -> Batch:
    """For what Arrow refuses: blank lines, and spare separators at the ends of lines."""
    rows, lines = [], []
    for cells, line, _ in dialect.rows(block.data.decode(), block.line):
        if not any(cells):
            continue
        if len(cells) < width or any(cells[width:]):
            found = len(cells) if len(cells) < width else extent(cells)
            raise file.error(
                line,
                f"the row has {found} field{'s' * (found != 1)}, but the table has {width}",
                f"Correct the row. Put quotes around a value that holds {dialect.separator!r}.",
            )
        rows.append(cells)
        lines.append(line)
    columns = [pa.array([cells[index] for cells in rows], pa.string()) for index in range(width)]
    return Batch(columns, np.array(lines, np.int64))
