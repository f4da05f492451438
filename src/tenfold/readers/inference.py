"""One column of text to the type that it was given, had before, or that its values show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.config.mistakes import suggest
from tenfold.config.values import ColumnType, Scalar
from tenfold.errors import ConfigError
from tenfold.readers import dates, numbers, units, zones
from tenfold.readers.schema import WORD_TYPES, is_free_text
from tenfold.readers.spellings import are_truths, respell
from tenfold.readers.strings import (
    AmbiguousValue,
    BadValue,
    all_match,
    blank_out,
    flags,
    matches,
    pooled,
    quote,
)
from tenfold.readers.style import Rule, Style
from tenfold.readers.words import MISSING_WORDS, TRUTHS

_TRUE, _FALSE = (
    "(?i)" + "|".join(word for word in TRUTHS if TRUTHS[word] is truth) + rf"|{truth:d}[.,]0+"
    for truth in (True, False)
)
_SAMPLE_ROWS = 100_000
_WORD_FIX = "Correct it, or list it in `read.missing`."


class Converted(NamedTuple):
    values: Any
    unit: str | None = None
    zone: str | None = None
    note: str | None = None  # to follow the column's name


def convert(text: pa.Array, codes: np.ndarray, rule: Rule, style: Style) -> Converted:
    """The column `text[codes]`. BadValue indexes `text`."""
    text = style.without_marks(text, rule)
    if rule.values is not None:
        return Converted(_declared(respell(text, rule.known), rule.values, style).take(codes))
    if rule.type not in WORD_TYPES:
        try:
            typed = _as_before_or_typed(style.without_words(text), text, rule, style)
        except BadValue:
            if not rule.optional:
                raise
            return Converted(as_words(text, codes, "text"))
        if typed is not None:
            values = typed.values.take(codes)
            if values.dtype == "Int64" and not values.isna().any():
                values = values.to_numpy(np.int64)
            return typed._replace(values=values)
    return to_words(text, codes, rule)


def to_words(text: pa.Array, codes: np.ndarray, rule: Rule) -> Converted:
    """`text[codes]` as text or nominal values, with one spelling for each."""
    known = rule.known if rule.known and rule.known.type in WORD_TYPES else None
    is_id = rule.is_id and rule.type == "nominal"
    spelt, note = respell(text, known, is_id=is_id, scoring=rule.scoring), None
    if spelt is not text and not rule.scoring:
        changed = np.flatnonzero(flags(pc.not_equal(text, spelt)))
        for old, new in ((text[at].as_py(), spelt[at].as_py()) for at in changed[:1]):
            note = f"has values in another spelling: {quote(old)} was read as {quote(new)}"
    return Converted(
        as_words(spelt, codes, rule.type or (known.type if known else None)), note=note
    )


def as_words(text: pa.Array, codes: np.ndarray, kind: ColumnType | None = None) -> Any:
    """`text[codes]` as text or nominal values; by default, by how often they repeat."""
    if kind == "text" or (kind is None and _mostly_distinct(text, codes)):
        return pd.array(text.cast(pa.large_string()).take(codes), dtype="str")
    distinct = to_nominal(text)
    rows = pa.array(distinct.codes).take(codes).to_numpy(zero_copy_only=False, writable=True)
    return pd.Categorical.from_codes(rows, dtype=distinct.dtype, validate=False)


def settle_numbers(values: Any, unit: str | None, rule: Rule) -> Converted:
    """A column of numbers on the scale, and of the dtype, that it had before."""
    known = rule.known
    if known is None or known.type != "number":
        return Converted(values, unit)
    if unit == known.unit and known.whole == (values.dtype.kind == "i"):
        return Converted(values, unit)
    floats = pd.array(values, copy=False).to_numpy(np.float64, na_value=np.nan)
    scaled, unit = units.rescale(floats, unit, known, scoring=rule.scoring)
    if scaled is floats and (np.abs(floats) >= 2**53).any():  # as floats they have lost digits
        return Converted(values, unit)
    return Converted(units.narrowed(scaled) if known.whole else scaled, unit)


def settle_times(times: zones.Times, rule: Rule, style: Style) -> Converted:
    known = rule.known if rule.known and rule.known.type == "date" else None
    utc, zone = zones.to_utc(times, style.settings.zone, known, scoring=rule.scoring)
    return Converted(utc, zone=zone)


def number_column(values: pa.Array | pa.ChunkedArray) -> Any:
    """float64, or int64, which is nullable only if it must be."""
    if pa.types.is_integer(values.type) and values.null_count:
        return pd.Int64Dtype().__from_arrow__(values)
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    parts = [chunk.to_numpy(zero_copy_only=False) for chunk in chunks]
    column = pooled(len(values), values.type.to_pandas_dtype())
    return np.concatenate(parts, out=column) if parts else column


def to_nominal(text: pa.Array) -> pd.Categorical:
    """Sorted by value if every name is a number, and else by code point."""
    distinct = text.drop_null().unique()
    distinct = distinct.take(pc.sort_indices(distinct))
    if all_match(distinct, r"-?\d+(?:\.\d+)?"):
        distinct = distinct.take(pc.sort_indices(distinct.cast(pa.float64())))
    codes = np.asarray(pc.index_in(text, distinct).fill_null(-1))
    return pd.Categorical.from_codes(codes, pd.Index(pd.array(distinct, dtype="str")))


def _as_before_or_typed(
    present: pa.Array, text: pa.Array, rule: Rule, style: Style
) -> Converted | None:
    """None for words. `present` is `text` without words such as NA."""
    known, is_empty = rule.known, present.null_count == len(text)
    if rule.type or rule.is_time:
        return _typed(present, rule, style)
    if known and known.type in WORD_TYPES:
        if known.mixed or is_empty or are_truths(known, present):
            return None
    elif known and known.type and not matches(present, numbers.LONG_CODE).any():
        try:
            return _typed(present, replace(rule, type=known.type), style)
        except AmbiguousValue:
            raise
        except BadValue:
            pass  # the type has changed, which the checks will report
    only_words = is_empty and text.null_count < len(text)
    return None if only_words else _typed(present, replace(rule, known=None), style)


def _typed(text: pa.Array, rule: Rule, style: Style) -> Converted | None:
    """Numbers, booleans or dates; None if the rule names no type and the values are words."""
    text = numbers.with_plain_digits(text)
    if rule.type == "boolean":
        return Converted(_booleans(text))
    if rule.type == "date" or rule.is_time:
        return settle_times(_times(text, rule, style), rule, style)
    bare, unit = numbers.without_unit(_as_digits(text, rule))
    if (parsed := _numbers(bare, rule, style)) is not None:
        values = parsed if parsed.null_count < len(parsed) else parsed.cast("float64")
        note = unit and f"was read as numbers, without its {unit!r}"
        return settle_numbers(number_column(values), unit or rule.unit, rule)._replace(note=note)
    if all_match(text, "(?i)true|false"):
        return Converted(_booleans(text))
    try:
        if dates.looks_like_dates(text):
            return settle_times(dates.parse_dates(text, style.day_first(text)), rule, style)
    except AmbiguousValue:
        raise
    except BadValue:
        pass  # codes that only resemble dates
    return None


def _as_digits(text: pa.Array, rule: Rule) -> pa.Array:
    """A column that held only 0 and 1 may now say true and false, and durations may be 1:30:00."""
    known = rule.known
    if known and {known.low, known.high} <= {0, 1} and all_match(text, f"{_TRUE}|{_FALSE}"):
        return blank_out(pc.if_else(matches(text, _TRUE), "1", "0"), text.is_null())
    return numbers.durations_as_seconds(text) if known and known.unit == "s" else text


def _numbers(text: pa.Array, rule: Rule, style: Style) -> pa.Array | None:
    mark = style.settings.decimal or numbers.decimal_mark([text]) or style.decimal
    parsed = numbers.parse_numbers(text, mark or ".", keep_codes=rule.type is None)
    if parsed is None and rule.type == "number":
        mark = mark or numbers.likelier_mark(text)
        bad = flags(text.is_valid()) & ~matches(text, numbers.number_pattern(mark))
        raise BadValue(bad, "is not a number", _WORD_FIX)
    if parsed is not None and mark is None:
        doubtful = matches(text, numbers.EITHER_WAY)
        if style.separator != ";":  # semicolons come from the lands of the decimal comma
            doubtful &= flags(pc.match_substring(text, ","))
        if doubtful.any():
            problem = "could be a decimal, or a whole number with a thousands mark"
            raise AmbiguousValue(doubtful, problem, 'Set `read.decimal` to "." or ",".')
    return parsed


def _times(text: pa.Array, rule: Rule, style: Style) -> zones.Times:
    """Dates in words or in numbers, which one column of a sheet may mix."""
    counted = matches(text, r"-?\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
    if not counted.any():
        return dates.parse_dates(text, style.day_first(text))
    digits = pc.replace_substring(blank_out(text, ~counted), ",", ".")
    times = dates.from_numbers(digits.cast(pa.float64()).to_numpy(False), rule.known)
    if text.null_count + counted.sum() == len(text):
        return times
    written = _times(blank_out(text, counted), rule, style)
    offsets = (0 if times.zone else np.nan, np.nan if written.offsets is None else written.offsets)
    return zones.Times(np.where(counted, times.clock, written.clock), np.where(counted, *offsets))


def _booleans(text: pa.Array) -> pd.arrays.BooleanArray:
    true, absent = matches(text, _TRUE), flags(text.is_null())
    if (bad := ~(true | absent | matches(text, _FALSE))).any():
        raise BadValue(bad, "is not true or false (1 or 0, yes or no)", _WORD_FIX)
    return pd.arrays.BooleanArray(true, absent)


def _declared(text: pa.Array, values: Sequence[Scalar], style: Style) -> pd.Categorical:
    spelt = [str(value).lower() if isinstance(value, bool) else str(value) for value in values]
    by_number = {v: code for code, v in enumerate(values) if not isinstance(v, str | bool)}
    all_numbers = len(by_number) == len(values)
    if len(set(spelt)) < len(spelt):
        raise ConfigError(f"`read.values` lists a value twice in {list(values)}.")
    by_text = {spelling: code for code, spelling in enumerate(spelt)}
    flags_by_text = {spelt[code]: code for code, v in enumerate(values) if isinstance(v, bool)}
    encoded = text.dictionary_encode()
    positions, cells = np.asarray(encoded.indices.fill_null(-1)), encoded.dictionary.to_pylist()
    codes, strangers = [], []
    for position, cell in enumerate(cells):
        code = by_text.get(cell, flags_by_text.get(cell.lower()))
        if code is None and all_numbers and cell in MISSING_WORDS and not style.settings.missing:
            code = -1
        if code is None and by_number and numbers.is_number(cell):
            code = by_number.get(_one_number(cell, style))
        strangers += [position] * (code is None)
        codes.append(code)
    if strangers:
        fix = suggest(cells[strangers[0]], spelt)
        raise BadValue(np.isin(positions, strangers), "is not one of the declared values", fix)
    categories = pd.Index(list(values) if all_numbers else spelt)
    return pd.Categorical.from_codes(np.array([*codes, -1])[positions], categories)


def _one_number(cell: str, style: Style) -> float:
    parsed = numbers.parse_numbers(pa.array([cell]), style.decimal or ".", keep_codes=False)
    return np.nan if parsed is None else parsed[0].as_py()


def _mostly_distinct(text: pa.Array, codes: np.ndarray) -> bool:
    if len(text) < len(codes) / 100 and not is_free_text(len(text.unique()), 0):
        return False
    sample = text.take(codes[:_SAMPLE_ROWS]).drop_null()
    return is_free_text(len(sample.unique()), len(sample))
