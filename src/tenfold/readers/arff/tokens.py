"""ARFF's words. Commas are white space, `%` starts a comment, and braces stand alone."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers.source import File
from tenfold.readers.text import Block, decode

_QUOTED = rb"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+\""""
_TOKEN = re.compile(rb"""%s|%%.*|[{}'"]|[^\x00-\x20,%%{}'"]+""" % _QUOTED)
_QUOTED_OR_COMMENT = re.compile(rb"""(%s|%%.*|['"].*)""" % _QUOTED)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)", re.DOTALL)
_ESCAPED = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
UNCLOSED = "a quote is opened and never closed"
UNCLOSED_FIX = r"Close it. Put a value that holds a quote in quotes, as in 'it\'s'."


class Tokens(NamedTuple):
    text: pa.Array  # unquoted; null for `?`
    lines: np.ndarray
    opens: np.ndarray  # which are `{`
    closes: np.ndarray


def split_line(line: bytes) -> list[bytes]:
    """A line's tokens, still quoted. A quote that is never closed is a token of its own."""
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith(b"%") else tokens


def unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return _ESCAPE.sub(_unescape, token[1:-1]) if "\\" in token else token[1:-1]


def split_block(file: File, block: Block) -> Tokens:
    data, quoted = _lift_quotes(file, block)
    data = data.replace(b"{", b" { ").replace(b"}", b" } ")
    characters = np.frombuffer(data, np.uint8)
    in_word = (characters > ord(" ")) & (characters != ord(","))
    edges = np.flatnonzero(np.diff(in_word, prepend=False))
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    offsets = np.zeros(len(starts) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    text = pa.StringArray.from_buffers(
        len(starts), pa.py_buffer(offsets), pa.py_buffer(characters[in_word])
    )
    first = characters[starts]
    if (missing := (first == ord("?")) & (lengths == 1)).any():
        text = pc.if_else(missing, pa.scalar(None, pa.string()), text)
    if len(quoted):
        text = pc.replace_with_mask(text, first == ord("'"), quoted)
    ends = np.searchsorted(starts, np.flatnonzero(characters == ord("\n")))
    lines = np.repeat(np.arange(block.line, block.line + len(ends)), np.diff(ends, prepend=0))
    return Tokens(text, lines, first == ord("{"), first == ord("}"))


def _lift_quotes(file: File, block: Block) -> tuple[bytes, pa.Array]:
    """The block without comments and with a lone `'` for each quoted value, and those values."""
    data = block.data
    parts = _QUOTED_OR_COMMENT.split(data) if any(mark in data for mark in b"'\"%") else [data]
    if b"%" in data:  # comments may be in any encoding
        parts[1::2] = [b"" if part.startswith(b"%") else part for part in parts[1::2]]
    if not data.isascii():
        decode(file, b"".join(parts), block.line)
    found = pa.array(parts[1::2], pa.binary()).cast(pa.string())
    present = np.asarray(pc.binary_length(found)) > 0
    closed = np.asarray(
        pc.match_substring_regex(found, r"""^(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|)$""")
    )
    if not closed.all():
        before = b"".join(parts[: 2 * int(closed.argmin()) + 1])
        raise file.error(block.line + before.count(b"\n"), UNCLOSED, UNCLOSED_FIX)
    parts[1::2] = [b" ' " if there else b"" for there in present.tolist()]
    found = found.filter(present)
    values = pc.binary_slice(found.cast(pa.binary()), 1, -1).cast(pa.string())
    if b"\\" in data:
        escaped = pc.match_substring(found, "\\")
        unescaped = pa.array(map(unquote, found.filter(escaped).to_pylist()), pa.string())
        values = pc.replace_with_mask(values, escaped, unescaped)
    return b"".join(parts), values


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPED.get(code, code)
