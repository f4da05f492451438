"""A text file as blocks of whole lines, in UTF-8 with `\\n` endings."""

import codecs
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from tenfold.errors import ConfigError, DataError
from tenfold.readers import limits
from tenfold.readers.source import CHUNK_BYTES, File

Item = TypeVar("Item")
Result = TypeVar("Result")
ENCODING_FIX = 'Save it as UTF-8, or set `read.encoding`, such as "cp1252" or "utf-16".'
_BYTES_A_COLUMN = 2048
_MOST_THREADS = 8


class Block(NamedTuple):
    data: bytes  # ends with a newline
    line: int  # the number of its first line
    line_count: int


def blocks(file: File, encoding: str | None, columns: int = 1) -> Iterator[Block]:
    """Without `encoding` the bytes are taken as they are: see `decode`."""
    # Each column of each block has a fixed cost, so wide tables get larger blocks.
    size = min(max(CHUNK_BYTES, columns * _BYTES_A_COLUMN), limits.LINE_BYTES)
    rest, line = b"", 1
    for chunk in _with_plain_endings(_as_utf8(file, encoding, size)):
        if b"\0" in chunk:
            at = line + chunk.count(b"\n", 0, chunk.index(b"\0"))
            raise file.error(at, "this is not UTF-8 text", ENCODING_FIX)
        end = chunk.rfind(b"\n") + 1
        if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > limits.LINE_BYTES:
            longest = limits.LINE_BYTES // limits.MEGABYTE
            raise file.error(line, f"the line is longer than the limit of {longest} MB")
        if end:
            block = make_block(b"".join((rest, memoryview(chunk)[:end])), line)
            yield block
            rest, line = b"", line + block.line_count
        rest += chunk[end:]
    if rest := rest.rstrip(b"\x1a"):  # DOS's end-of-file mark
        yield Block(rest + b"\n", line, 1)


def make_block(data: bytes, line: int) -> Block:
    return Block(data, line, int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))))


def from_line(source: Iterable[Block], line: int) -> Iterator[Block]:
    for block in source:
        skipped = line - block.line
        if skipped <= 0:
            yield block
        elif skipped < block.line_count:
            yield Block(block.data.split(b"\n", skipped)[-1], line, block.line_count - skipped)


def in_groups(
    source: Callable[[], Iterator[Block]], size: int | None
) -> Iterator[tuple[Callable[[], Iterator[Block]], bool, bool]]:
    """Runs of about `size` bytes, each of which can be gone through again, and whether it is the
    first and the last. With no size there is one, which is never all in memory."""
    if size is None:
        yield source, True, True
        return
    group, held, is_first = list[Block](), 0, True
    for block in source():
        if held >= size:
            yield partial(iter, group), is_first, False
            group, held, is_first = [], 0, False
        group.append(block)
        held += len(block.data)
    yield partial(iter, group), is_first, True


def decode(file: File, data: bytes, line: int = 1, encoding: str = "utf-8") -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        line += data.count(b"\n", 0, getattr(error, "start", 0))
        raise file.error(line, f"this is not {encoding.upper()} text", ENCODING_FIX) from None


def published_encoding(file: File) -> str:
    """GroupLens uses one file name for both: movies.dat is Latin-1 in the 1M, UTF-8 in the 10M."""
    try:
        deque(codecs.iterdecode(file.chunks(), "utf-8"), maxlen=0)
    except UnicodeError:
        return "latin-1"
    return "utf-8"


def check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise ConfigError(f"There is no encoding called {encoding!r}.", ENCODING_FIX) from None


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on threads, in order, with only a few items in memory at a time."""
    threads = min(pa.cpu_count(), _MOST_THREADS)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > threads:
                    if pending[0].exception():
                        break
                    yield pending.popleft().result()
        except DataError:
            for future in pending:  # the first fault in the file wins, whatever the thread count
                yield future.result()
            raise
        while pending:
            yield pending.popleft().result()


def _as_utf8(file: File, encoding: str | None, size: int) -> Iterator[bytes]:
    chunks = file.chunks(size)
    if encoding is not None:
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding))
    try:
        yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
        yield from chunks
    except UnicodeError:
        raise DataError(f"{file.name} is not {encoding} text.", ENCODING_FIX) from None


def _with_plain_endings(chunks: Iterable[bytes]) -> Iterator[bytes]:
    after_return = False
    for chunk in chunks:
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk
