"""A user's check that names one of Great Expectations' own expectations."""

import re
from contextlib import suppress
from typing import Any

import pandas as pd

from tenfold.config.checks import Check
from tenfold.errors import ConfigError
from tenfold.quality.columns import as_text, column_type
from tenfold.quality.engine import Engine, expectation
from tenfold.quality.outcome import Outcome, counted, listed, shortened

_NEEDS_A_DATABASE = re.compile("like_pattern|query|other_table|unexpected_rows")


def build(check: Check) -> Any:
    """The expectation, or a `ConfigError`."""
    arguments = check.args | ({} if check.column is None else {"column": check.column})
    if check.args.get("column", check.column) != arguments.get("column"):
        raise ConfigError("`column` and `args.column` differ.", "Give only one of them.")
    built = expectation(str(check.expectation), **arguments)
    if _NEEDS_A_DATABASE.search(built.expectation_type):
        raise ConfigError(f"{check.expectation} works on SQL databases only.")
    for pattern in [getattr(built, "regex", ""), *getattr(built, "regex_list", [])]:
        refuse_bad_pattern(str(pattern))
    return built


def refuse_bad_pattern(pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ConfigError(
            f"{pattern!r} is not a regular expression: {error}.",
            r"In TOML, single quotes keep backslashes: pattern = '\d{5}'.",
        ) from None


def columns_of(check: Check) -> list[str]:
    """The columns whose values the expectation looks at."""
    built = build(check)
    if built.expectation_type.startswith("expect_table"):
        return []
    single = (getattr(built, key, None) for key in ("column", "column_A", "column_B"))
    names = [*single, *getattr(built, "column_list", [])]
    return list(dict.fromkeys(name for name in names if name is not None))


def needs_values(check: Check, form: str) -> bool:
    """Whether an empty column leaves the expectation with nothing to judge."""
    return form == "expectation" and not re.search("null|exist", str(check.expectation).lower())


def run(check: Check, frame: pd.DataFrame, engine: Engine) -> Outcome:
    built, names = build(check), columns_of(check)
    condition = str(check.args.get("row_condition", ""))
    # It copies every column that it is given.
    needed = [name for name in frame if name in names or name in condition]
    given = pd.DataFrame({name: _plain(frame[name]) for name in needed}) if names else frame
    verdict = engine.judge(given, built)
    subject = f"{listed(names) or 'The table'}"
    column = names[0] if len(names) == 1 else None
    if verdict.passed:
        return Outcome("", True, f"{subject}: {check.expectation} holds.", column)
    if len(verdict.rows):
        detail = f" in {counted(len(verdict.rows), 'row')}"
    else:
        detail = "" if verdict.observed is None else f"; found {shortened(str(verdict.observed))}"
    message = f"{subject}: {check.expectation} fails{detail}."
    return Outcome("", False, message, column, rows=verdict.rows, shown=names)


def _plain(values: pd.Series) -> pd.Series:
    """In a dtype that Great Expectations compares rightly, and not one value at a time."""
    kind = column_type(values.dtype)
    if kind in ("nominal", "text"):
        return as_text(values)
    if kind == "date":
        with suppress(pd.errors.OutOfBoundsDatetime):
            return values.dt.as_unit("ns")
    if kind == "number" and values.dtype.kind == "i":
        return values.astype("float64" if values.hasnans else "int64")
    return values
