"""Batches of text cells to typed columns, without holding the whole file as text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.config.read import ReadSettings
from tenfold.readers import dates, limits, numbers
from tenfold.readers.faults import Fault, refuse, value_fault
from tenfold.readers.header import Start
from tenfold.readers.inference import (
    Converted,
    Rule,
    Style,
    convert,
    number_column,
    settle_numbers,
    settle_times,
)
from tenfold.readers.margins import is_filler, is_total
from tenfold.readers.names import listed
from tenfold.readers.source import File, Request
from tenfold.readers.strings import BadValue, flags, raw, trim, with_nulls
from tenfold.readers.text import in_parallel

_STYLE_ROWS = 1000
_STYLE_COLUMNS = 200
_MANY_ROWS = 2_000_000


class Batch(NamedTuple):
    columns: list[pa.Array]  # text, which is null only where the file's way of quoting says so
    lines: np.ndarray
    faults: tuple[Fault, ...] = ()  # of rows that are left out


@dataclass(frozen=True)
class Grid:
    """The cells below a table's header, or a run of them."""

    start: Start
    # Each call starts again. A batch is a function, so that it can be parsed on another thread.
    batches: Callable[[], Iterator[Callable[[], Batch]]]
    separator: str | None = None
    units: dict[int, str] = field(default_factory=dict)
    is_first: bool = True
    is_last: bool = True
    constants: list[str] = field(default_factory=list)  # further columns, of one value each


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
    faults: tuple[Fault, ...]


def read_columns(
    grid: Grid, names: list[str], rules: dict[str, Rule], request: Request
) -> tuple[dict[str, Any], np.ndarray]:
    """The columns that `rules` names, and each row's line."""
    settings, usual = request.settings, request.conventions
    mark = settings.decimal or _decimal_mark(grid.start, settings)
    if mark is None and usual.get("separator") == grid.separator:
        mark = usual.get("decimal")
    usual |= {"separator": grid.separator, "decimal": mark}
    style = Style(settings, mark, grid.separator, usual)
    wanted = {index: rules[name] for index, name in enumerate(names) if name in rules}
    as_text = {index for index, rule in wanted.items() if not _may_be_numbers(rule)}
    pack = partial(_pack, grid, style, request.scoring is not None)
    packs = list(in_parallel(partial(pack, wanted, as_text), _batches(grid)))
    faults = [fault for each in packs for fault in each.faults]
    pieces = {index: [each.columns.pop(index) for each in packs] for index in wanted}
    # A column that turns out to hold words needs the spellings that its numbers have lost.
    if mixed := {index: wanted[index] for index in wanted if _is_mixed(pieces[index])}:
        again = list(in_parallel(partial(pack, mixed, set(mixed)), _batches(grid)))
        pieces |= {index: [each.columns.pop(index) for each in again] for index in mixed}
    lines = np.concatenate([np.empty(0, np.int64), *(each.lines for each in packs)])
    columns = {}
    for index, rule in wanted.items():
        found = _typed(request.file, names[index], pieces.pop(index), lines, rule, style)
        if isinstance(found, Fault):
            faults.append(found)
        else:
            columns[names[index]] = finish(request, names[index], found)
        if len(lines) > _MANY_ROWS:
            pa.default_memory_pool().release_unused()
    refuse(request.file, faults)
    request.notes.extend(_notes(packs, {index: names[index] for index in wanted}))
    return columns, lines


def finish(request: Request, name: str, found: Converted) -> Any:
    """The values, once the request has noted what else was found."""
    for key, fact in (("units", found.unit), ("zones", found.zone)):
        if fact:
            request.conventions.setdefault(key, {})[name] = fact
    if found.note:
        request.notes.append(f"Column {name!r} {found.note}.")
    return found.values


def _notes(packs: list[_Packed], names: dict[int, str]) -> Iterator[str]:
    if headers := [int(line) for pack in packs for line in pack.headers]:
        yield f"The header is repeated, and was left out, on line {listed(headers)}."
    for pack in packs:
        yield from (f"The {what} on line {at} was left out." for what, at in pack.margins.items())
    if padded := sorted(set().union(*(pack.padded for pack in packs)) & set(names)):
        yield f"Spaces around values were removed in {listed(names[i] for i in padded)}."


def _batches(grid: Grid) -> Iterator[_Pending]:
    for place, (load, following) in enumerate(pairwise(chain(grid.batches(), [None]))):
        assert load
        yield _Pending(load, grid.is_first and place == 0, grid.is_last and following is None)


def _decimal_mark(start: Start, settings: ReadSettings) -> str | None:
    cells = zip(*(row for row in start.rows[:_STYLE_ROWS] if row != start.header), strict=False)
    marked = [column for column in cells if {".", ","} & set("".join(column))][:_STYLE_COLUMNS]
    style = Style(settings)
    texts = (style.without_words(style.without_marks(pa.array(c), Rule())) for c in marked)
    return numbers.decimal_mark(numbers.without_unit(text)[0] for text in texts)


def _may_be_numbers(rule: Rule) -> bool:
    before = None if rule.is_time or rule.known is None else rule.known.type
    return (rule.type or before) in (None, "number") and rule.values is None and not rule.optional


def _is_mixed(pieces: list[pa.Array]) -> bool:
    return len({pa.types.is_dictionary(piece.type) for piece in pieces}) > 1


def _pack(
    grid: Grid,
    style: Style,
    keeps_empty: bool,
    rules: dict[int, Rule],
    as_text: set[int],
    batch: _Pending,
) -> _Packed:
    untrimmed, lines, faults = batch.load()
    header, cells = grid.start.header, [trim(column) for column in untrimmed]
    padded = {
        i for i, column in enumerate(cells) if column is not untrimmed[i] and column != untrimmed[i]
    }
    blank = _rows_equal(cells, [""] * len(cells))
    cells = [column.fill_null("") if column.null_count else column for column in cells]
    repeated = _rows_equal(cells, header) & ~blank if header else np.zeros_like(blank)
    filled, margins = np.flatnonzero(~(blank | repeated)), {}
    kept = ~repeated if keeps_empty else ~(blank | repeated)
    if batch.is_first and len(filled) and is_filler(cells, filled[0]):
        kept[filled[0]], margins["row of dashes"] = False, int(lines[filled[0]])
    if batch.is_last and is_total(cells, filled):
        kept[filled[-1]], margins["total"] = False, int(lines[filled[-1]])
    everything = kept.all()
    cells += [pa.repeat(cell, len(lines)) for cell in grid.constants]
    columns = {}
    for index, rule in rules.items():
        text = cells[index] if everything else cells[index].filter(kept)
        parsed = None if index in as_text else _plain_numbers(text, rule, style)
        columns[index] = text.dictionary_encode() if parsed is None else parsed
    return _Packed(columns, lines[kept], lines[repeated], margins, padded, faults)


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


def _typed(
    file: File, name: str, pieces: list[pa.Array], lines: np.ndarray, rule: Rule, style: Style
) -> Converted | Fault:
    if pieces and not pa.types.is_dictionary(pieces[0].type):
        whole = all(pa.types.is_integer(piece.type) for piece in pieces)
        empty = all(piece.null_count == len(piece) for piece in pieces)
        kind = pa.int64() if whole and not empty else pa.float64()
        values = pa.chunked_array([piece.cast(kind, safe=False) for piece in pieces])
        try:
            if not rule.is_time:
                return settle_numbers(number_column(values), rule.unit, rule)
            counts = values.cast(pa.float64(), safe=False).to_numpy()
            return settle_times(dates.from_numbers(counts, rule.known), rule, style)
        except BadValue as bad:
            return value_fault(name, bad, values, np.arange(len(lines)), lines)
    text, codes = _join(file, name, pieces)
    try:
        return convert(text, codes, rule, style)
    except BadValue as bad:
        return value_fault(name, bad, text, codes, lines)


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
