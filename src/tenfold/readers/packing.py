"""One batch of cells to numbers and dictionaries of text, without the rows that are no data."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers import numbers
from tenfold.readers.faults import Fault
from tenfold.readers.grid import Batch, Grid, Load
from tenfold.readers.header import Start
from tenfold.readers.margins import Cells, is_filler, is_total
from tenfold.readers.strings import flags, raw, trim, with_nulls
from tenfold.readers.style import Rule, Style
from tenfold.readers.words import MISSING_WORDS

_GLANCE = 9


class Pending(NamedTuple):
    load: Load
    is_first: bool
    is_last: bool


class Packed(NamedTuple):
    columns: dict[int, pa.Array]  # numbers, or dictionary-encoded text
    lines: np.ndarray
    headers: np.ndarray  # the lines that repeat the header
    margins: dict[str, int]  # what else was left out, and its line
    padded: set[int]
    faults: list[Fault]


def pending_batches(grid: Grid) -> Iterator[Pending]:
    for place, (load, following) in enumerate(pairwise(chain(grid.batches(), [None]))):
        assert load
        yield Pending(load, grid.is_first and place == 0, grid.is_last and following is None)


def pack_batch(
    grid: Grid,
    style: Style,
    keeps_empty: bool,
    rules: dict[int, Rule],
    as_text: set[int],
    batch: Pending,
) -> Packed:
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
    return Packed(columns, rows.lines[kept], headers, margins, padded, rows.faults)


def _data_rows(
    rows: Batch, cells: Cells, worded: list[int], start: Start, batch: Pending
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
