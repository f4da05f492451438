"""Batches of text cells to typed columns, without holding the whole file as text."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tenfold.config.read import ReadSettings
from tenfold.readers import dates, limits, numbers
from tenfold.readers.faults import Fault, refuse, value_fault
from tenfold.readers.grid import Grid
from tenfold.readers.header import Start
from tenfold.readers.inference import (
    Converted,
    convert,
    number_column,
    settle_numbers,
    settle_times,
)
from tenfold.readers.names import listed
from tenfold.readers.packing import Packed, pack_batch, pending_batches
from tenfold.readers.source import File, Request
from tenfold.readers.strings import BadValue
from tenfold.readers.style import Rule, Style
from tenfold.readers.text import in_parallel

_STYLE_ROWS = 1000
_STYLE_COLUMNS = 200
_GLANCE = 9
_MANY_ROWS = 2_000_000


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
    pack = partial(pack_batch, grid, style, request.scoring is not None)
    packs = list(in_parallel(partial(pack, wanted, as_text), pending_batches(grid)))
    faults = [fault for each in packs for fault in each.faults]
    pieces = {index: [each.columns.pop(index) for each in packs] for index in wanted}
    # A column that turns out to hold words needs the spellings that its numbers have lost.
    if mixed := {index: wanted[index] for index in wanted if _is_mixed(pieces[index])}:
        again = list(in_parallel(partial(pack, mixed, set(mixed)), pending_batches(grid)))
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


def _notes(packs: list[Packed], names: dict[int, str]) -> Iterator[str]:
    if headers := [int(line) for pack in packs for line in pack.headers]:
        yield f"The header is repeated, and was left out, on line {listed(headers)}."
    for pack in packs:
        yield from (f"The {what} on line {at} was left out." for what, at in pack.margins.items())
    if padded := sorted(set().union(*(pack.padded for pack in packs)) & set(names)):
        yield f"Spaces around values were removed in {listed(names[i] for i in padded)}."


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
