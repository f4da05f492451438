"""Batches of text cells to typed columns, without holding the whole file as text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.config.read import ReadSettings
from tenfold.readers import dates, limits, numbers
from tenfold.readers.inference import Rule, Style, convert, number_column
from tenfold.readers.margins import is_filler, is_total
from tenfold.readers.names import listed
from tenfold.readers.source import File, Request
from tenfold.readers.strings import BadValue, flags, quote, raw, trim, with_nulls
from tenfold.readers.text import in_parallel

_STYLE_ROWS = 1000
_STYLE_COLUMNS = 200


class Batch(NamedTuple):
    columns: list[pa.Array]  # text, with no nulls
    lines: np.ndarray


@dataclass(frozen=True)
class Grid:
    """The cells below a table's header."""

    file: File
    names: list[str]
    # Each call starts again. A batch is a function, so that it can be parsed on another thread.
    batches: Callable[[], Iterator[Callable[[], Batch]]]
    sample: list[list[str]]  # the first rows
    header: list[str] | None = None  # as the file spells it
    separator: str | None = None


class _Pending(NamedTuple):
    load: Callable[[], Batch]
    is_first: bool
    is_last: bool


class _Packed(NamedTuple):
    columns: dict[int, pa.Array]  # numbers, or dictionary-encoded text
    lines: np.ndarray
    headers: np.ndarray  # the lines that repeat the header
    margins: dict[str, int]  # what else was left out, and its line
    padded: set[int]


def read_columns(
    grid: Grid, rules: dict[str, Rule], request: Request
) -> tuple[dict[str, Any], np.ndarray]:
    """The columns that `rules` names, and each row's line."""
    settings, notes, usual = request.settings, request.notes, request.conventions
    mark = settings.decimal or _decimal_mark(grid, settings)
    if mark is None and usual.get("separator") == grid.separator:
        mark = usual.get("decimal")
    usual |= {"separator": grid.separator, "decimal": mark}
    style = Style(settings, mark, grid.separator, usual)
    wanted = {index: rules[name] for index, name in enumerate(grid.names) if name in rules}
    as_text = {index for index, rule in wanted.items() if not _may_be_numbers(rule)}
    packs = list(in_parallel(partial(_pack, grid, wanted, as_text, style), _batches(grid)))
    pieces = {index: [pack.columns.pop(index) for pack in packs] for index in wanted}
    # A column that turns out to hold words needs the spellings that its numbers have lost.
    if mixed := {index: wanted[index] for index in wanted if _is_mixed(pieces[index])}:
        again = list(in_parallel(partial(_pack, grid, mixed, set(mixed), style), _batches(grid)))
        pieces |= {index: [pack.columns.pop(index) for pack in again] for index in mixed}
    lines = np.concatenate([np.empty(0, np.int64), *(pack.lines for pack in packs)])
    columns = {}
    for index, rule in wanted.items():
        name = grid.names[index]
        columns[name] = _finish(grid.file, name, pieces.pop(index), lines, rule, style, notes)
        if len(packs) > 1:
            pa.default_memory_pool().release_unused()
    if headers := [int(line) for pack in packs for line in pack.headers]:
        notes.append(f"The header is repeated, and was left out, on line {listed(headers)}.")
    for pack in packs:
        notes += [f"The {what} on line {line} was left out." for what, line in pack.margins.items()]
    if padded := sorted(set().union(*(pack.padded for pack in packs)) & set(wanted)):
        notes.append(
            f"Spaces around values were removed in {listed(grid.names[i] for i in padded)}."
        )
    return columns, lines


def retype(
    file: File, name: str, text: pa.Array, lines: np.ndarray, rule: Rule, style: Style
) -> Any:
    """A column of a typed format, spelt as text, under a rule that the user gave."""
    return _finish(file, name, [text.fill_null("").dictionary_encode()], lines, rule, style, [])


def _batches(grid: Grid) -> Iterator[_Pending]:
    for place, (load, following) in enumerate(pairwise(chain(grid.batches(), [None]))):
        assert load
        yield _Pending(load, place == 0, following is None)


def _decimal_mark(grid: Grid, settings: ReadSettings) -> str | None:
    cells = zip(*(row for row in grid.sample[:_STYLE_ROWS] if row != grid.header), strict=False)
    marked = [column for column in cells if {".", ","} & set("".join(column))][:_STYLE_COLUMNS]
    style = Style(settings)
    texts = (style.without_words(style.without_marks(pa.array(c), Rule())) for c in marked)
    return numbers.decimal_mark(numbers.without_unit(text)[0] for text in texts)


def _may_be_numbers(rule: Rule) -> bool:
    return rule.type in (None, "number") and rule.values is None


def _is_mixed(pieces: list[pa.Array]) -> bool:
    return len({pa.types.is_dictionary(piece.type) for piece in pieces}) > 1


def _pack(
    grid: Grid, rules: dict[int, Rule], as_text: set[int], style: Style, batch: _Pending
) -> _Packed:
    untrimmed, lines = batch.load()
    cells = [trim(column) for column in untrimmed]
    padded = {
        i for i, column in enumerate(cells) if column is not untrimmed[i] and column != untrimmed[i]
    }
    blank = _rows_equal(cells, [""] * len(cells))
    repeated = _rows_equal(cells, grid.header) & ~blank if grid.header else np.zeros_like(blank)
    kept = ~(blank | repeated)
    filled, margins = np.flatnonzero(kept), {}
    if batch.is_first and len(filled) and is_filler(cells, filled[0]):
        kept[filled[0]], margins["row of dashes"] = False, int(lines[filled[0]])
    if batch.is_last and is_total(cells, filled):
        kept[filled[-1]], margins["total"] = False, int(lines[filled[-1]])
    everything = kept.all()
    columns = {}
    for index, rule in rules.items():
        text = cells[index] if everything else cells[index].filter(kept)
        parsed = None if index in as_text else _plain_numbers(text, rule, style)
        columns[index] = text.dictionary_encode() if parsed is None else parsed
    return _Packed(columns, lines[kept], lines[repeated], margins, padded)


def _rows_equal(cells: list[pa.Array], row: list[str]) -> np.ndarray:
    equal = np.ones(len(cells[0]), bool)
    for column, value in zip(cells, row, strict=False):
        equal &= flags(pc.equal(column, value))
        if not equal.any():
            break
    return equal


def _plain_numbers(text: pa.Array, rule: Rule, style: Style) -> pa.Array | None:
    """Numbers whose meaning does not depend on the rest of the column."""
    data, starts = raw(text)
    if style.decimal is None:
        doubtful = b",." if style.separator == ";" else b","
        if any((data == mark).any() for mark in doubtful):
            return None
    parse = partial(numbers.parse_numbers, mark=style.decimal or ".", keep_codes=rule.type is None)
    # Looking up every cell costs as much as parsing it, so first try without.
    if style.settings.missing is None and data.max(initial=0) <= ord("9"):
        filled = np.diff(starts) > 0
        if (parsed := parse(text if filled.all() else with_nulls(text, filled))) is not None:
            return parsed
    marked = style.without_marks(text, rule)
    present = style.without_words(marked)
    return None if present.null_count == len(text) > marked.null_count else parse(present)


def _finish(
    file: File,
    name: str,
    pieces: list[pa.Array],
    lines: np.ndarray,
    rule: Rule,
    style: Style,
    notes: list[str],
) -> Any:
    if pieces and not pa.types.is_dictionary(pieces[0].type):
        whole = all(pa.types.is_integer(piece.type) for piece in pieces)
        empty = all(piece.null_count == len(piece) for piece in pieces)
        kind = pa.int64() if whole and not empty else pa.float64()
        values = pa.chunked_array([piece.cast(kind, safe=False) for piece in pieces])
        if not rule.is_time:
            return number_column(values)
        counts = values.to_numpy()
        if dates.are_counts(counts):
            return dates.from_epoch(counts)
        pieces = [values.combine_chunks().cast(pa.string()).fill_null("").dictionary_encode()]
    text, codes = _join(file, name, pieces)
    try:
        column, unit = convert(text, codes, rule, style)
    except BadValue as bad:
        line = lines[(codes == bad.index).argmax()]
        problem = f"{quote(text[bad.index].as_py())} in column {name!r} {bad.problem}"
        raise file.error(line, problem, bad.fix) from None
    if unit:
        notes.append(f"Column {name!r} was read as numbers, without its {unit!r}.")
    return column


def _join(file: File, name: str, pieces: list[pa.Array]) -> tuple[pa.Array, np.ndarray]:
    """Each piece's distinct values end to end, and each row's place among them."""
    starts = np.cumsum([0, *(len(piece.dictionary) for piece in pieces)]).tolist()
    codes = [
        np.asarray(piece.indices) + start for piece, start in zip(pieces, starts, strict=False)
    ]
    limits.check_text(file.name, name, sum(piece.dictionary.nbytes for piece in pieces))
    text = pa.concat_arrays([pa.array([], pa.string()), *(piece.dictionary for piece in pieces)])
    pieces.clear()
    return text, np.concatenate([np.empty(0, np.int32), *codes])
