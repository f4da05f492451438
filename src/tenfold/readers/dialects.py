"""How a delimited file separates and quotes its cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tenfold.readers import limits
from tenfold.readers.header import Row

_STAND_IN = "\x1f"  # for separators that are not one byte, or could be part of a number
csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str  # a space stands for any run of spaces and tabs
    quoted: bool = True
    bare_gaps: bool = False  # NA or NULL is missing, unless it is in quotes

    @property
    def delimiter(self) -> str:
        is_plain = len(self.separator.encode()) == 1 and self.separator not in "-0123456789eE"
        return self.separator if is_plain else _STAND_IN

    @property
    def quote(self) -> int:
        return ord('"') if self.quoted else -1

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
        mark = f"\\x{ord(self.delimiter):02x}"

        def length(within: str) -> int:
            cell = rf' *+(?:"(?:{within})*+" *+|(?!")[^{mark}\n]*+)'
            found = re.match(rf"(?s)(?:(?:{cell}{mark})*+{cell}\n)*+".encode(), data)
            return found.end() if found else 0

        # "C:\" is a whole cell by the usual rule, so that rule wins wherever it reads as much.
        escaped = length(r'[^"\\]++|\\.')
        return escaped if escaped > length('[^"]++|""') else 0

    def without_escapes(self, data: bytes) -> bytes:
        """With doubled quotes, where Spark and MySQL write a backslash before each."""
        if not self.escaped_length(data):
            return data
        return re.sub(rb'\\([\\"])', lambda found: b'""' if found[1] == b'"' else b"\\", data)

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
