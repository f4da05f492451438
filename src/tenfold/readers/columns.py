"""Batches of text cells to typed columns, without holding the whole file as text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain, pairwise
from typing import Any, NamedTuple, Protocol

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
from tenfold.readers.margins import Cells, is_filler, is_total
from tenfold.readers.names import listed
from tenfold.readers.source import File, Request
from tenfold.readers.strings import BadValue, flags, raw, trim, with_nulls
from tenfold.readers.text import in_parallel
from tenfold.readers.words import MISSING_WORDS

_STYLE_ROWS = 1000
_STYLE_COLUMNS = 200
_GLANCE = 9
_MANY_ROWS = 2_000_000


class Batch(Protocol):
    """Some rows of cells."""

    lines: np.ndarray
    blank: np.ndarray  # which rows have only empty cells
    faults: list[Fault]

    def text(self, column: int) -> pa.Array:
        """With no nulls."""

    def numbers(self, column: int) -> pa.Array | None:
        """Where they can be had without the text. A gap may be NaN."""


Load = Callable[[str | None], Batch]  # takes the decimal mark, unless it is in doubt


@dataclass(frozen=True)
class Grid:
    """The cells below a table's header, or a run of them."""

    start: Start
    # Each call starts again. A batch is a function, so that it can be parsed on another thread.
    batches: Callable[[], Iterator[Load]]
    separator: str | None = None
    units: dict[int, str] = field(default_factory=dict)
    is_first: bool = True
    is_last: bool = True
    quotes_words: bool = False  # so that a bare NA has been made empty already
    constants: list[str] = field(default_factory=list)  # further columns, of one value each


class _Pending(NamedTuple):
    load: Load
    is_first: bool
    is_last: bool


class _Packed(NamedTuple):
    columns: dict[int, pa.Array]  # numbers, or dictionary-encoded text
    lines: np.ndarray
    headers: np.ndarray  # the lines that repeat the header
    margins: dict[str, int]  # what else was left out, and its line
    padded: set[int]
    faults: list[Fault]


def read_columns(
    grid: Grid, names: list[str], rules: dict[str, Rule], request: Request
) -> tuple[dict[str, Any], np.ndarray]:
    """The columns that `rules` names, and each row's line."""
    settings, usual = request.settings, request.conventions
    mark = settings.decimal or _decimal_mark(grid.start, settings)
    if mark is None and usual.get("separator") == grid.separator:
        mark = usual.get("decimal")
    usual |= {"separator": grid.separator, "decimal": mark}
    if (day_first := _day_order(grid.start)) is not None:
        usual["day_first"] = day_first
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


def _day_order(start: Start) -> bool | None:
    """If any column of the first rows shows it, it holds for the others."""
    first = (enumerate(row[:_STYLE_COLUMNS]) for row in start.rows[:_GLANCE])
    dated = {index for row in first for index, cell in row if dates.is_date(cell)}
    cells = [row[index] for row in start.rows for index in dated if index < len(row)]
    return dates.proven_order(pa.array(cells, pa.string())) if cells else None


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
    rows = batch.load(style.decimal or (None if style.separator == ";" else "."))
    width, padded = grid.start.width, set()
    numbers = cache(rows.numbers)
    if style.settings.missing is not None:  # which may be a number, and may not include NA
        numbers = cache(lambda index: None)

    @cache
    def cells(index: int) -> pa.Array:
        if index >= width:
            return pa.repeat(grid.constants[index - width], len(rows.lines))
        if (bare := trim(given := rows.text(index))) is not given and bare != given:
            padded.add(index)
        return bare

    # Only columns with more than numbers can hold a header's words, or a total's.
    worded = [index for index in range(width) if numbers(index) is None]
    kept, repeated, margins = _data_rows(rows, cells, worded, grid.start, batch)
    kept = kept | rows.blank if keeps_empty else kept
    everything, columns = kept.all(), {}
    for index, rule in rules.items():
        parsed = None if index in as_text or index >= width else numbers(index)
        column = cells(index) if parsed is None else parsed
        column = column if everything else column.filter(kept)
        if parsed is None:
            parsed = None if index in as_text else _plain_numbers(column, rule, style)
            column = column.dictionary_encode() if parsed is None else parsed
        columns[index] = column
    headers = rows.lines[np.flatnonzero(repeated)]
    return _Packed(columns, rows.lines[kept], headers, margins, padded, rows.faults)


def _data_rows(
    rows: Batch, cells: Cells, worded: list[int], start: Start, batch: _Pending
) -> tuple[np.ndarray, Any, dict[str, int]]:
    """Masks of the rows of data and of repeated headers, and what else was found, with its line."""
    header, width = start.header, start.width
    repeated = _repeats(header, cells, worded) & ~rows.blank if header else False
    kept, margins = ~(rows.blank | repeated), {}
    filled = np.flatnonzero(kept)
    if batch.is_first and len(filled) and is_filler(cells, width, filled[0]):
        kept[filled[0]], margins["row of dashes"] = False, int(rows.lines[filled[0]])
    if batch.is_last and is_total(cells, width, worded, filled):
        kept[filled[-1]], margins["total"] = False, int(rows.lines[filled[-1]])
    return kept, repeated, margins


def _repeats(header: list[str], cells: Cells, worded: list[int]) -> Any:
    """Which rows are the header again."""
    equal: Any = True
    names = {index for index, name in enumerate(header) if name[:1].isalpha() and name != "NA"}
    if not names <= set(worded):
        return False
    for index, name in enumerate(header):
        equal &= flags(pc.equal(cells(index), name))
        if not equal.any():
            break
    return equal


def _has_words(text: pa.Array, style: Style) -> bool:
    gaps = {"", "?", *MISSING_WORDS, *(style.settings.missing or ())}
    cells = set(text.to_pylist()) - gaps
    return any(cell[0].isalpha() and cell[:3].lower() != "inf" for cell in cells)


def _plain_numbers(text: pa.Array, rule: Rule, style: Style) -> pa.Array | None:
    """Numbers whose meaning does not depend on the rest of the column."""
    if _has_words(text[:_GLANCE], style):
        return None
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
    codes, row, start = np.empty(sum(map(len, pieces)), np.int32), 0, 0
    for piece in pieces:
        np.add(np.asarray(piece.indices), start, out=codes[row : row + len(piece)])
        row, start = row + len(piece), start + len(piece.dictionary)
    limits.check_text(file.name, name, sum(piece.dictionary.nbytes for piece in pieces))
    text = pa.concat_arrays([pa.array([], pa.string()), *(piece.dictionary for piece in pieces)])
    pieces.clear()
    return text, codes
