"""ARFF's data section: dense rows, sparse rows and weights."""

import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tenfold.config.mistakes import suggest
from tenfold.errors import DataError
from tenfold.readers.arff.attributes import Attribute
from tenfold.readers.arff.tokens import Tokens, split_block
from tenfold.readers.arff.values import to_dates, to_numbers
from tenfold.readers.faults import Fault, value_fault
from tenfold.readers.source import File
from tenfold.readers.strings import BadValue, flags, quote
from tenfold.readers.text import Block, make_block

_ALL = slice(None)
_COMMENT_LINE = re.compile(rb"\n%.*")


class Rows(NamedTuple):
    columns: dict[int, tuple[Any, Any]]  # for each attribute, some rows and their values
    lines: np.ndarray
    weights: np.ndarray | None = None
    faults: tuple[Fault, ...] = ()


def parse_rows(file: File, attributes: list[Attribute], block: Block) -> Rows:
    return _parse_plain(file, attributes, block) or _parse_tokens(file, attributes, block)


def _parse_plain(file: File, attributes: list[Attribute], block: Block) -> Rows | None:
    """Arrow's CSV parser, for a block in which each comma ends one value. None for any other."""
    data, lines = _without_comment_lines(block)
    if not len(lines) or data.startswith(b"{"):
        return None
    words = pa.dictionary(pa.int32(), pa.binary())
    types = {
        str(i): pa.float64() if a.type == "numeric" else words for i, a in enumerate(attributes)
    }
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=list(types), use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(quote_char=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=["?", " ?"]),
        )
        cells = [column.chunk(0) for column in table.combine_chunks().columns]
        spellings = [cell.dictionary for cell in cells if cell.type == words]
        distinct = _one_token_each(file, spellings)
        if distinct is None:
            return None
        columns, start = {}, 0
        for index, (attribute, cell) in enumerate(zip(attributes, cells, strict=True)):
            if attribute.type == "numeric":
                values = cell.to_numpy(zero_copy_only=False)
            else:
                end = start + len(cell.dictionary)
                values, start = (
                    _convert(attribute, distinct[start:end]).take(np.asarray(cell.indices)),
                    end,
                )
            columns[index] = (_ALL, values)
    except (pa.ArrowInvalid, BadValue, DataError):
        return None  # the tokenizer either reads it or names the line
    return Rows(columns, lines)


def _without_comment_lines(block: Block) -> tuple[bytes, np.ndarray]:
    """The block with such lines emptied, and the numbers of the lines that are not empty."""
    data = block.data
    if b"%" in data:
        data = _COMMENT_LINE.sub(b"\n", b"\n" + data)[1:]
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return data, block.line + np.flatnonzero(np.diff(ends, prepend=-1) > 1)


def _one_token_each(file: File, spellings: list[pa.Array]) -> pa.Array | None:
    """What the cells say, if each is one value, perhaps quoted or padded."""
    cells = pa.concat_arrays([pa.array([], pa.binary()), *spellings])
    if pc.match_substring_regex(cells, r"""^[^'"]*%|%[^'"]*$""").true_count:  # a comment
        return None
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(cells)], cells), b"\n")[0].as_py()
    tokens = split_block(file, make_block(joined + b"\n", 0))
    one_each = np.array_equal(tokens.lines, np.arange(len(cells)))
    return tokens.text if one_each and not (tokens.opens | tokens.closes).any() else None


def _parse_tokens(file: File, attributes: list[Attribute], block: Block) -> Rows:
    tokens = split_block(file, block)
    starts = np.flatnonzero(np.diff(tokens.lines, prepend=0))
    lines = tokens.lines[starts]
    ends, weights = _take_weights(file, tokens, starts)
    faults, whole = _misshapen(tokens, starts, ends, len(attributes))
    starts, ends, lines = starts[whole], ends[whole], lines[whole]
    rows, indexes, places = _locate(file, tokens, starts, ends, len(attributes))
    order = np.argsort(indexes.astype(np.min_scalar_type(len(attributes))), kind="stable")
    rows, text = rows[order], tokens.text.take(places[order])
    bounds = np.cumsum([0, *np.bincount(indexes, minlength=len(attributes))]).tolist()
    columns = {}
    for index, attribute in enumerate(attributes):
        own = slice(bounds[index], bounds[index + 1])
        try:
            columns[index] = (rows[own], _convert(attribute, text[own]))
        except BadValue as bad:
            cells = np.arange(own.stop - own.start)
            faults.append(value_fault(attribute.name, bad, text[own], cells, lines[rows[own]]))
    return Rows(columns, lines, weights, tuple(faults))


def _take_weights(
    file: File, tokens: Tokens, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """Where each row's values end, and the weights in the `{w}` that may follow them."""
    ends = np.append(starts[1:], len(tokens.lines))[: len(starts)]
    weighted = (ends - starts > 3) & tokens.closes[ends - 1] & tokens.opens[np.maximum(ends - 3, 0)]
    if not weighted.any():
        return ends, None
    weights, text = np.ones(len(starts)), tokens.text.take(ends[weighted] - 2)
    try:
        given = to_numbers(text)
        if not (usable := np.isfinite(given) & (given >= 0)).all():
            raise BadValue(usable.argmin(), "is negative or not finite")
    except BadValue as bad:
        problem = f"the weight {quote(text[bad.index].as_py() or '?')} {bad.problem}"
        raise file.error(tokens.lines[starts[weighted][bad.index]], problem) from None
    weights[weighted] = given
    return ends - 3 * weighted, weights


def _misshapen(
    tokens: Tokens, starts: np.ndarray, ends: np.ndarray, width: int
) -> tuple[list[Fault], np.ndarray]:
    """The faults of rows with misplaced braces or the wrong width, and a mask of the others."""
    lines, sizes, sparse = tokens.lines[starts], ends - starts, tokens.opens[starts]
    braces = np.concatenate([[0], np.cumsum(tokens.opens | tokens.closes)])
    malformed = braces[ends] - braces[starts] != 2 * sparse
    malformed |= sparse & (~tokens.closes[ends - 1] | (sizes % 2 == 1))
    ragged, faults = ~malformed & ~sparse & (sizes != width), []
    if malformed.any():
        fix = "Write a sparse row as {index value, ...}, and a weight as {2} after the row."
        faults.append(Fault("{", "the braces in this row are misplaced", fix, lines[malformed]))
    if ragged.any():
        size = int(sizes[ragged.argmax()])
        problem = f"the row has {size} field{'s' * (size != 1)}, but the header has {width}"
        fix = "Write a missing value as ?, and put quotes around one that holds spaces or commas."
        faults.append(Fault("", problem, fix, lines[ragged]))
    return faults, ~(malformed | ragged)


def _locate(
    file: File, tokens: Tokens, starts: np.ndarray, ends: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each value its row, its attribute's index, and its place among the tokens."""
    lines, sizes, sparse = tokens.lines[starts], ends - starts, tokens.opens[starts]
    counts = np.where(sparse, sizes // 2 - 1, width)
    rows = np.repeat(np.arange(len(starts)), counts)
    indexes = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    paired = sparse[rows]
    places = starts[rows] + indexes + paired * (indexes + 2)
    if paired.any():
        named = tokens.text.take(places[paired] - 1)
        indexes[paired] = _sparse_indexes(file, named, lines[rows[paired]], width)
    return rows, indexes, places


def _sparse_indexes(file: File, text: pa.Array, lines: np.ndarray, width: int) -> np.ndarray:
    whole = flags(pc.ascii_is_decimal(text)) & flags(pc.less(pc.binary_length(text), 10))
    if not whole.all():
        at = int(whole.argmin())
        raise file.error(lines[at], f"{quote(text[at].as_py() or '?')} is not an attribute's index")
    indexes = np.asarray(text.cast(pa.int64()))
    if (beyond := indexes >= width).any():
        at = int(beyond.argmax())
        raise file.error(lines[at], f"index {indexes[at]} is past the last attribute, {width - 1}")
    if (unordered := (np.diff(indexes) <= 0) & (np.diff(lines) == 0)).any():
        raise file.error(lines[unordered.argmax()], "the indexes of a sparse row must ascend")
    return indexes


def _convert(attribute: Attribute, text: pa.Array) -> Any:
    if attribute.type == "numeric":
        return to_numbers(text)
    if attribute.type == "date":
        return to_dates(text, attribute.pattern)
    if attribute.type == "string":
        return text
    codes = pc.index_in(text, attribute.value_array)
    if codes.null_count > text.null_count:
        bad = flags(codes.is_null()) & flags(text.is_valid())
        fix = suggest(text[int(bad.argmax())].as_py(), attribute.values)
        raise BadValue(bad, "is not one of the values that the header declares", fix)
    return np.asarray(codes.fill_null(-1) if codes.null_count else codes)
