"""A block of a delimited file, split into cells."""

import threading
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers import limits, scan_loops
from tenfold.readers.dialects import Dialect
from tenfold.readers.faults import Fault
from tenfold.readers.grid import Batch
from tenfold.readers.scan_loops import FRACTION, GAP_WORD, OTHER
from tenfold.readers.source import File
from tenfold.readers.strings import flags, pooled, trim
from tenfold.readers.text import Block, decode, make_block
from tenfold.readers.words import WRITTEN_GAPS

_QUOTE_FIX = 'Close the quote. Within quotes, write a quote as "".'
_PLAIN_BYTES = 200_000  # which Python splits in less time than Numba takes to load


class Loops(NamedTuple):
    whole_length: Callable[..., int]
    scan: Callable[..., tuple[int, int]]
    gather: Callable[..., None]


_PLAIN = Loops(scan_loops.whole_length, scan_loops.scan, scan_loops.gather)
_choosing = threading.Lock()
_bytes_seen = 0


@cache
def compiled() -> Loops:
    """The loops, compiled or loaded from Numba's cache."""
    from numba.extending import register_jitable

    from tenfold.models.compiling import kernel

    for function in scan_loops.SUBROUTINES:
        register_jitable(forceinline=True, error_model="numpy")(function)  # called for each cell
    loops = Loops(*map(kernel, _PLAIN))
    loops.whole_length(b"\n", 0, 0)
    ScannedBlock(Block(b"\n", 1, 1), Dialect(","), 1, None, loops).text(0)
    return loops


def _loops(size: int) -> Loops:
    global _bytes_seen
    with _choosing:
        _bytes_seen += size
        is_little = _bytes_seen <= _PLAIN_BYTES and not compiled.cache_info().currsize
        return _PLAIN if is_little else compiled()


class ScannedBlock:
    """The rows that have the table's width, and the faults of the others."""

    def __init__(
        self, block: Block, dialect: Dialect, width: int, mark: str | None, loops: Loops
    ) -> None:
        self._data, self._dialect, self._loops = block.data, dialect, loops
        most = min(block.line_count, len(block.data) // width) + 1
        edges = pooled(most * (width + 1), np.int32).reshape(width + 1, most)
        numbers = pooled(width * most, np.float64).reshape(width, most)
        self._kinds, records = np.zeros(width, np.uint8), np.empty((block.line_count, 3), np.int32)
        marks = ord(dialect.delimiter), dialect.quote, _code(mark, dialect)
        rows, count = loops.scan(block.data, *marks, edges, numbers, self._kinds, records)
        self._edges, self._numbers = edges[:, :rows], numbers[:, :rows]
        lines, counts, extents = records[:count].T
        lines, whole = lines.astype(np.int64) + block.line, counts >= width
        self.lines, self.blank = lines[whole], extents[whole] == 0
        ragged = (extents > width) | (~whole & (extents > 0))
        sizes = np.where(whole, extents, counts)[ragged][:1].tolist()
        self.faults = [_ragged(size, width, dialect, lines[ragged]) for size in sizes]

    def numbers(self, column: int) -> pa.Array | None:
        """The column, if it holds only gaps and numbers that are plainly written."""
        kind, values = self._kinds[column], self._numbers[column]
        if kind & OTHER or (kind & GAP_WORD and np.isnan(values).all()):
            return None
        if kind & FRACTION:
            return pa.array(values)
        return pa.array(values, from_pandas=True).cast(pa.int64(), safe=False)

    def text(self, column: int) -> pa.Array:
        before, ends = self._edges[column : column + 2]
        rows, quote = len(ends), self._dialect.quote
        offsets, quoted = np.zeros(rows + 1, np.int32), np.empty(rows, bool)
        text = np.empty((ends - before).sum(), np.uint8)
        self._loops.gather(self._data, quote, before, ends, text, offsets, quoted)
        cells = pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer(text))
        if self._dialect.separator == " ":
            cells = trim(cells)
        if not self._dialect.bare_gaps or quoted.all():
            return cells
        gaps = flags(pc.is_in(trim(cells), pa.array(WRITTEN_GAPS))) & ~quoted
        return pc.if_else(gaps, "", cells) if gaps.any() else cells


def split(file: File, block: Block, dialect: Dialect, width: int, mark: str | None) -> Batch:
    if not block.data.isascii():
        decode(file, block.data, block.line)
    return ScannedBlock(block, dialect, width, mark, _loops(len(block.data)))


def whole_records(file: File, source: Iterator[Block], dialect: Dialect) -> Iterator[Block]:
    """Moves the blocks' ends out of quoted cells, and refuses a quote that swallows rows."""
    carried = None
    for block in source:
        if carried:
            block = make_block(carried.data + block.data, carried.line)
        end = dialect.escaped_length(block.data) or len(block.data)
        data = dialect.without_escapes(block.data[:end])
        length = len(data)
        if b'"' in data:
            length = _loops(length).whole_length(data, ord(dialect.delimiter), dialect.quote)
        rest = data[length:] + block.data[end:]
        whole = make_block(data[:length], block.line) if rest else block._replace(data=data)
        carried = make_block(rest, block.line + whole.line_count) if rest else None
        if whole.data:
            yield whole
        if len(rest) > limits.LINE_BYTES:
            break
    if carried:
        raise file.error(carried.line, "a quote is opened and never closed", _QUOTE_FIX)


def _code(mark: str | None, dialect: Dialect) -> int:
    return -1 if mark is None or mark == dialect.delimiter else ord(mark)


def _ragged(found: int, width: int, dialect: Dialect, lines: np.ndarray) -> Fault:
    return Fault(
        "",
        f"the row has {found} field{'s' * (found != 1)}, but the table has {width}",
        f"Correct the row. Put quotes around a value that holds {dialect.separator!r}.",
        lines,
    )
