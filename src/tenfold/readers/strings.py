"""Small operations on Arrow arrays of text."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_PROBE = 16


def raw(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """A `string` array's bytes, and the offset at which each value starts, with the end last."""
    if not len(text):
        return np.empty(0, np.uint8), np.zeros(1, np.int32)
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]], starts - starts[0]


def pooled(count: int, dtype: Any) -> np.ndarray:
    """As `np.empty`, from Arrow's memory pool, where fresh pages cost far less."""
    return np.frombuffer(pa.allocate_buffer(count * np.dtype(dtype).itemsize), dtype)


def trim(text: pa.Array) -> pa.Array:
    data, _ = raw(text)
    # As signed bytes, whatever is not ASCII is negative. Most columns hold nothing to trim.
    return pc.utf8_trim_whitespace(text) if data.view(np.int8).min(initial=127) <= 32 else text


def flags(mask: pa.Array) -> np.ndarray:
    """A boolean array for NumPy, with null as false."""
    return np.asarray((mask.fill_null(False) if mask.null_count else mask), dtype=bool)


def matches(text: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def all_match(text: pa.Array, pattern: str) -> bool:
    """Whether every value that is not null matches. Text that does not usually fails at once."""
    present = text.drop_null()
    return all(matches(part, pattern).all() for part in (present[:_PROBE], present))


def try_cast(text: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        if len(text) > 16 * _PROBE:
            text[:_PROBE].cast(kind)  # Arrow is slow to fail: it words an error for every value
        return text.cast(kind)
    except pa.ArrowInvalid:
        return None


def blank_out(text: pa.Array, mask: Any) -> pa.Array:
    return pc.if_else(mask, pa.scalar(None, text.type), text)


def with_nulls(text: pa.Array, valid: np.ndarray) -> pa.Array:
    """As `blank_out`, without copying the text, for an array that has no nulls yet."""
    bits = np.packbits(np.append(np.zeros(text.offset, bool), valid), bitorder="little")
    buffers = [pa.py_buffer(bits), *text.buffers()[1:]]
    return pa.Array.from_buffers(text.type, len(text), buffers, offset=text.offset)


def quote(value: object) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


class BadValue(Exception):
    """A value that cannot be converted. Whoever knows the rows adds the file, line and column."""

    def __init__(self, where: Any, problem: str, fix: str | None = None) -> None:
        """`where` is the value's index, or a mask of all such values."""
        super().__init__(problem)
        self.indexes = np.flatnonzero(where) if np.ndim(where) else np.array([where])
        self.index, self.problem, self.fix = int(self.indexes[0]), problem, fix


class AmbiguousValue(BadValue):
    """A value of the right type, whose meaning cannot be told."""
