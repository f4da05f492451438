"""How a delimited file separates and quotes its cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers import limits
from tenfold.readers.header import Row
from tenfold.readers.source import File
from tenfold.readers.text import Block, make_block
from tenfold.readers.words import WRITTEN_GAPS

_STAND_IN = "\x1f"  # for separators that are not one byte
_QUOTE_FIX = 'Close the quote. Within quotes, write a quote as "".'
csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces and tabs
    quoted: bool = True
    bare_gaps: bool = False  # NA or NULL is missing, unless it is in quotes

    @property
    def delimiter(self) -> str:
        return self.separator if len(self.separator.encode()) == 1 else _STAND_IN

    @property
    def mark(self) -> str:
        """The delimiter, for a pattern."""
        return f"\\x{ord(self.delimiter):02x}"

    def simplify(self, data: bytes) -> bytes:
        """The same lines, with the one-byte `delimiter` between their cells."""
        if self.separator == " ":
            data = data.replace(b"\t", b" ")
            return data.replace(b"\n ", b"\n").replace(b" \n", b"\n").lstrip(b" ")
        if self.separator == self.delimiter:
            return data
        return data.replace(self.separator.encode(), self.delimiter.encode())

    def escaped_length(self, data: bytes) -> int:
        """The bytes of whole records, if backslashes escape their quotes, and else 0."""
        if not self.quoted or b"\\" not in data or b'\\"' not in data:
            return 0

        def length(within: str) -> int:
            cell = rf' *+(?:"(?:{within})*+" *+|(?!")[^{self.mark}\n]*+)'
            found = re.match(rf"(?s)(?:(?:{cell}{self.mark})*+{cell}\n)*+".encode(), data)
            return found.end() if found else 0

        # "C:\" is a whole cell by the usual rule, so that rule wins wherever it reads as much.
        escaped = length(r'[^"\\]++|\\.')
        return escaped if escaped > length('[^"]++|""') else 0

    def without_escapes(self, data: bytes) -> bytes:
        """With doubled quotes, where Spark and MySQL write a backslash before each."""
        if not self.escaped_length(data):
            return data
        return re.sub(rb'\\([\\"])', lambda found: b'""' if found[1] == b'"' else b"\\", data)

    def without_gaps(self, data: bytes) -> bytes:
        if not self.bare_gaps:
            return data
        words, edge = "|".join(map(re.escape, WRITTEN_GAPS)), rf"[^{self.mark}\n ]"
        pattern = rf'("[^"]*")|(?<!{edge})(?:{words})(?!{edge})'.encode()
        return re.sub(pattern, lambda found: found[1] or b'""', data)

    def rows(self, text: str, line: int = 1) -> Iterator[Row]:
        reader = csv.reader(
            io.StringIO(text, newline="\n"),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
        )
        start = line
        for cells in reader:
            yield Row(list(map(str.strip, cells)), start, line + reader.line_num)
            start = line + reader.line_num


def whole_records(file: File, source: Iterator[Block], dialect: Dialect) -> Iterator[Block]:
    """Moves the blocks' ends out of quoted cells, and refuses a quote that swallows rows."""
    mark = dialect.mark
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
        data, escaped = block.data, dialect.escaped_length(block.data)
        if not escaped and (b'"' not in data or matches_whole(data, f"(?:{record})*")):
            carried = Block(b"", 0, 0)
            yield block
            continue
        end = escaped or records.match(data).end()  # type: ignore[union-attr]
        whole = make_block(dialect.without_escapes(data[:end]), block.line)
        carried = make_block(data[end:], block.line + whole.line_count)
        if whole.data:
            yield whole
        if len(carried.data) > limits.LINE_BYTES:
            break
    if carried.data:
        raise file.error(carried.line, "a quote is opened and never closed", _QUOTE_FIX)


def matches_whole(data: bytes, pattern: str) -> bool:
    found = pc.match_substring_regex(pa.array([data], pa.binary()), rf"\A{pattern}\z")
    return bool(found[0].as_py())
