"""A user's check that names one of Great Expectations' own expectations."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

import pandas as pd

from tenfold.config.checks import Check
from tenfold.errors import ConfigError
from tenfold.quality.engine import Engine, NotApplicableError, Verdict, expectation
from tenfold.quality.series import as_text
from tenfold.readers.reading import type_of

# Names are matched in lower case and without underscores, to take both of their spellings.
_NEEDS_A_DATABASE = re.compile("likepattern|query|othertable|unexpectedrows")
_ON_SPELLING = re.compile("regex|length|strftime|parseable|jsonschema")
_ON_EACH_ROW = re.compile(
    f"{_ON_SPELLING.pattern}|columnvaluesto(not)?be(between|inset|null)$"
    "|pairvalues|multicolumn|withinrecord"
)
_ON_LAYOUT = re.compile("tablecolumn|columntoexist")
_ON_UNIQUENESS = re.compile("(columnvalues|compoundcolumns)tobeunique$")
_VALUE_ARGUMENTS = ("min_value", "max_value", "value_set")
_EXACT_IN_A_FLOAT = 2**53


def refuse_unusable(check: Check) -> None:
    if check.column is not None and check.args.get("column", check.column) != check.column:
        raise ConfigError("`column` and `args.column` differ.", "Give only one of them.")
    if _is(check, _NEEDS_A_DATABASE):
        raise ConfigError(f"{check.expectation} works on SQL databases only.")
    built = build(check)
    for pattern in [getattr(built, "regex", ""), *getattr(built, "regex_list", [])]:
        refuse_bad_pattern(str(pattern))


def refuse_bad_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ConfigError(
            f"{pattern!r} is not a regular expression: {error}.",
            r"In TOML, single quotes keep backslashes: pattern = '\d{5}'.",
        ) from None


def build(check: Check, **replaced: Any) -> Any:
    """The expectation, or a `ConfigError`."""
    column = {} if check.column is None else {"column": check.column}
    return expectation(str(check.expectation), **check.args | column | replaced)


def columns_of(check: Check) -> list[str]:
    """The columns whose values the expectation looks at."""
    if _is(check, re.compile("^expecttable")):
        return []
    single = (check.args.get(key) for key in ("column", "column_A", "column_B"))
    names = [check.column, *single, *check.args.get("column_list", [])]
    return list(dict.fromkeys(name for name in names if name is not None))


def columns_to_read(check: Check, present: list[str]) -> list[str]:
    """Also those that its condition may name. Great Expectations copies all that it is given."""
    names, condition = columns_of(check), str(check.args.get("row_condition", ""))
    return [n for n in present if n in names or n in condition or repr(n)[1:-1] in condition]


def judges_rows_alone(check: Check) -> bool:
    calls_a_function = re.search(r"\.(?!str\.|isin|isn[au]|notn)\w+\(", str(condition_of(check)))
    return _is(check, _ON_EACH_ROW) and not calls_a_function  # such as `x > x.mean()`


def is_plain_uniqueness(check: Check) -> bool:
    return _is(check, _ON_UNIQUENESS) and check.args.keys() <= {"column", "column_list"}


def judges_layout(check: Check) -> bool:
    return _is(check, _ON_LAYOUT)


def judges_spelling(check: Check) -> bool:
    return _is(check, _ON_SPELLING)


def needs_values(check: Check) -> bool:
    """Whether an empty column leaves the expectation with nothing to judge."""
    return not _is(check, re.compile("null|exist"))


def condition_of(check: Check) -> dict[str, Any]:
    return {k: v for k, v in check.args.items() if k in ("row_condition", "condition_parser")}


def mostly(check: Check) -> float:
    return float(check.args.get("mostly", 1))


def holds_mostly(check: Check, failing: int, considered: int) -> bool:
    """Great Expectations' own rule, for rows that it has judged batch by batch."""
    return not failing or (considered - failing) / considered >= mostly(check)


def judge(check: Check, frame: pd.DataFrame, engine: Engine) -> Verdict:
    given = _as_the_user_has_it(check, frame)
    types = [type_of(given[name]) for name in columns_of(check)]
    replaced = {
        key: _comparable(check.args[key], types[0], in_a_set=key == "value_set")
        for key in _VALUE_ARGUMENTS
        if key in check.args and types
    }
    if pairs := check.args.get("value_pairs_set"):
        replaced["value_pairs_set"] = [
            tuple(map(_comparable, pair, (types[0], types[-1]))) for pair in pairs
        ]
    return engine.judge(given, build(check, **replaced))


def selects_rows(check: Check, frame: pd.DataFrame, engine: Engine) -> bool:
    """Whether any row meets the expectation's condition."""
    some = expectation("expect_table_row_count_to_be_between", min_value=1, **condition_of(check))
    return engine.judge(_as_the_user_has_it(check, frame), some).passed


def _is(check: Check, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.search(str(check.expectation).replace("_", "").lower()))


def _as_the_user_has_it(check: Check, frame: pd.DataFrame) -> pd.DataFrame:
    spelt = columns_of(check) if judges_spelling(check) else []
    columns = {name: _plain(values, name in spelt) for name, values in frame.items()}
    return pd.DataFrame(columns, index=frame.index, copy=False)


def _plain(values: pd.Series, spelt: bool) -> pd.Series:
    """In the dtype that pandas' own readers give, unless that would change a value."""
    kind = type_of(values)
    if kind == "nominal" and values.dtype.categories.dtype.kind in "if":
        whole = values.dtype.categories.dtype.kind == "i"
        return _plain(values.astype("Int64" if whole else "float64"), spelt)
    if kind in ("nominal", "text") or (spelt and values.dtype.kind in "iM"):
        return as_text(values)
    if kind == "date":
        with suppress(pd.errors.OutOfBoundsDatetime):
            return values.dt.as_unit("ns")
    elif kind == "boolean":
        return (
            pd.Series(values.to_numpy(object, na_value=None))
            if values.hasnans
            else values.astype(bool)
        )
    elif values.dtype.kind == "i":
        if not values.hasnans:
            return values.astype("int64")
        if not (values.abs() >= _EXACT_IN_A_FLOAT).any():
            return values.astype("float64")
    return values


def _comparable(value: Any, kind: str, in_a_set: bool = True) -> Any:
    """TOML and JSON spell a time as a date or as text, and a code such as "7" as a number."""
    if isinstance(value, list):
        return [_comparable(each, kind) for each in value]
    if kind == "date" and isinstance(value, str | date):
        try:
            return pd.to_datetime(str(value), utc=True, format="ISO8601").tz_localize(None)
        except ValueError:
            raise NotApplicableError(f"{value!r} is not a date such as 2024-01-31.") from None
    return str(value) if kind == "text" and in_a_set and type(value) is int else value
