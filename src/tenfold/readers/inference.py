"""One column of text to the type that it was given, or that its values show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.config.mistakes import suggest
from tenfold.config.read import ReadSettings
from tenfold.config.values import ColumnType, Scalar
from tenfold.errors import ConfigError
from tenfold.readers import dates, numbers
from tenfold.readers.strings import BadValue, all_match, blank_out, flags, matches

# These mean "missing" among numbers, dates and booleans, but among words they are values.
MISSING_WORDS = ["NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT"]
MISSING_WORDS += ["null", "NULL", "Null", "None", "\\N", "-", "\u2013", "\u2014", "."]
_TRUE, _FALSE = r"true|t|yes|y|1(?:\.0+)?", r"false|f|no|n|0(?:\.0+)?"
_FEW_VALUES = 20
_SAMPLE_ROWS = 100_000
_WORD_FIX = "Correct it, or list it in `read.missing`."


@dataclass(frozen=True)
class Rule:
    """What is known of a column before it is read."""

    type: ColumnType | None = None
    values: Sequence[Scalar] | None = None
    is_id: bool = False  # only an empty cell is missing
    is_time: bool = False  # numbers count from 1970


@dataclass(frozen=True)
class Style:
    """How one file spells its values."""

    settings: ReadSettings
    decimal: str | None = None  # if the settings or the file's first rows establish it
    separator: str | None = None
    conventions: dict[str, Any] = field(default_factory=dict)

    def day_first(self, text: pa.Array) -> bool | None:
        """By the settings, or else the column, or else an earlier column or file."""
        if (proven := dates.proven_order(text)) is not None:
            self.conventions["day_first"] = proven
        stated = self.settings.day_first
        return self.conventions.get("day_first") if stated is None else stated

    def without_marks(self, text: pa.Array, rule: Rule) -> pa.Array:
        """Null for what is missing in a column of any type."""
        marks = self.settings.missing
        if marks is None:
            marks = [] if rule.is_id else ["?"]
        return _without(text, [mark for mark in ["", *marks] if mark not in (rule.values or ())])

    def without_words(self, text: pa.Array) -> pa.Array:
        return _without(text, MISSING_WORDS) if self.settings.missing is None else text


def convert(text: pa.Array, codes: np.ndarray, rule: Rule, style: Style) -> tuple[Any, str | None]:
    """The column `text[codes]`, and the unit taken off its numbers. BadValue indexes `text`."""
    text = style.without_marks(text, rule)
    if rule.values is not None:
        return _declared(text, rule.values, style).take(codes), None
    if rule.type not in ("nominal", "text"):
        present = style.without_words(text)
        bare, unit = numbers.without_unit(present)
        only_words = present.null_count == len(text) > text.null_count
        typed = None if only_words and rule == Rule() else _typed(present, bare, rule, style)
        if typed is not None:
            return typed.take(codes), unit
    return as_words(text, codes, rule.type), None


def as_words(text: pa.Array, codes: np.ndarray, kind: ColumnType | None = None) -> Any:
    """`text[codes]` as text or nominal values; by default, by how often they repeat."""
    if kind == "text" or (kind is None and _mostly_distinct(text, codes)):
        return pd.array(text.cast(pa.large_string()).take(codes), dtype="str")
    return to_nominal(text).take(codes)


def number_column(values: pa.Array | pa.ChunkedArray) -> Any:
    """float64, or int64, which is nullable only if it must be."""
    if pa.types.is_integer(values.type) and values.null_count:
        return pd.Int64Dtype().__from_arrow__(values)
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    parts = [chunk.to_numpy(zero_copy_only=False) for chunk in chunks]
    return np.concatenate([np.empty(0, values.type.to_pandas_dtype()), *parts])


def to_nominal(text: pa.Array) -> pd.Categorical:
    """Sorted by value if every name is a number, and else by code point."""
    distinct = text.drop_null().unique()
    distinct = distinct.take(pc.sort_indices(distinct))
    if all_match(distinct, r"-?\d+(?:\.\d+)?"):
        distinct = distinct.take(pc.sort_indices(distinct.cast(pa.float64())))
    codes = np.asarray(pc.index_in(text, distinct).fill_null(-1))
    return pd.Categorical.from_codes(codes, pd.Index(pd.array(distinct, dtype="str")))


def _typed(text: pa.Array, bare: pa.Array, rule: Rule, style: Style) -> Any:
    """Numbers, booleans or dates; None if the rule names no type and the values are words."""
    if rule.type == "boolean":
        return _booleans(text)
    if rule.type == "date" or rule.is_time:
        return _times(text, style)
    if (parsed := _numbers(bare, rule, style)) is not None:
        return number_column(parsed if parsed.null_count < len(parsed) else parsed.cast("float64"))
    if all_match(text, "(?i)true|false"):
        return _booleans(text)
    try:
        if dates.looks_like_dates(text):
            return dates.parse_dates(text, style.day_first(text))
    except dates.AmbiguousDate:
        raise
    except BadValue:
        pass  # codes that only resemble dates
    return None


def _numbers(text: pa.Array, rule: Rule, style: Style) -> pa.Array | None:
    mark = style.settings.decimal or numbers.decimal_mark([text]) or style.decimal
    parsed = numbers.parse_numbers(text, mark or ".", keep_codes=rule.type is None)
    if parsed is None and rule.type == "number":
        bad = flags(text.is_valid()) & ~matches(text, numbers.number_pattern(mark or "."))
        raise BadValue(bad.argmax(), "is not a number", _WORD_FIX)
    if parsed is not None and mark is None:
        doubtful = matches(text, numbers.EITHER_WAY)
        if style.separator != ";":  # semicolons come from the lands of the decimal comma
            doubtful &= flags(pc.match_substring(text, ","))
        if doubtful.any():
            problem = "could be a decimal, or a whole number with a thousands mark"
            raise BadValue(doubtful.argmax(), problem, 'Set `read.decimal` to "." or ",".')
    return parsed


def _times(text: pa.Array, style: Style) -> np.ndarray:
    if all_match(text, r"(?:19|20)\d\d[01]\d[0-3]\d"):
        text = pc.replace_substring_regex(text, r"(\d{4})(\d\d)(\d\d)", r"\1-\2-\3")
    counts = numbers.parse_numbers(text, style.decimal or ".", keep_codes=False)
    if counts is not None:
        return dates.from_epoch(counts.to_numpy(zero_copy_only=False))
    if matches(text.drop_null()[:1], r"\d+").any():  # blame the first value that is no count
        raise BadValue((flags(text.is_valid()) & ~matches(text, r"\d+")).argmax(), "is not a time")
    return dates.parse_dates(text, style.day_first(text))


def _booleans(text: pa.Array) -> pd.arrays.BooleanArray:
    true, absent = matches(text, f"(?i){_TRUE}"), flags(text.is_null())
    if (bad := ~(true | absent | matches(text, f"(?i){_FALSE}"))).any():
        raise BadValue(bad.argmax(), "is not true or false (1 or 0, yes or no)", _WORD_FIX)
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
    positions = np.asarray(encoded.indices.fill_null(-1))
    codes = []
    for position, cell in enumerate(encoded.dictionary.to_pylist()):
        code = by_text.get(cell, flags_by_text.get(cell.lower()))
        if code is None and style.without_words(pa.array([cell])).null_count and all_numbers:
            code = -1
        if code is None and (number := _one_number(cell, style)) is not None:
            code = by_number.get(number)
        if code is None:
            index = (positions == position).argmax()
            raise BadValue(index, "is not one of the declared values", suggest(cell, spelt))
        codes.append(code)
    categories = pd.Index(list(values) if all_numbers else spelt)
    return pd.Categorical.from_codes(np.array([*codes, -1])[positions], categories)


def _one_number(cell: str, style: Style) -> float | None:
    parsed = numbers.parse_numbers(pa.array([cell]), style.decimal or ".", keep_codes=False)
    return None if parsed is None else parsed[0].as_py()


def _mostly_distinct(text: pa.Array, codes: np.ndarray) -> bool:
    sample = text.take(codes[:_SAMPLE_ROWS]).drop_null()
    return len(sample.unique()) > max(_FEW_VALUES, len(sample) / 2)


def _without(text: pa.Array, words: Sequence[str]) -> pa.Array:
    found = pc.is_in(text, pa.array(words, text.type))
    return blank_out(text, found) if found.true_count else text
