"""A first entry for `tenfold.toml`, from what the data shows today."""

from typing import Any

import msgspec

from tenfold.config.read import ReadSettings
from tenfold.quality.series import Column
from tenfold.quality.spellings import stray_words
from tenfold.readers.reading import Reading

_MOST_COLUMNS = 100
_MOST_VALUES = 12
_UNTYPED_FORMATS = ("csv", "xlsx")


def suggest_entry(data: Reading, settings: ReadSettings) -> dict[str, Any]:
    """What is only a guess from one file is a warning, so ordinary new data still passes."""
    checks: list[dict[str, Any]] = [{"min_rows": max(1, len(data.frame) // 2)}]
    read, types = msgspec.to_builtins(settings), dict[str | None, str]()
    for name in data.frame.columns[: _MOST_COLUMNS if data.kind == "table" else 0]:
        column = Column(data.frame[name])
        # Declaring a spoilt column of numbers nominal would hide the fault.
        if column.values.notna().any() and not len(stray_words(column)):
            types[name] = column.type
            if found := _check(column):
                checks.append({"column": name, **found, "severity": "warning"})
    if types.get(data.target) == "number":  # stating it would make classes 0 and 1 an amount
        del types[data.target]
    if types and data.format in _UNTYPED_FORMATS:
        read["types"] = types
    entry = {"target": data.target, "checks": checks, "read": read}
    return {key: value for key, value in entry.items() if value}


def _check(column: Column) -> dict[str, Any]:
    check: dict[str, Any] = {}
    if column.type == "number" and not (column.numbers < 0).any():
        check["min"] = 0
    if column.type == "nominal" and len(column.labels) <= _MOST_VALUES:
        check["values"] = column.labels.tolist()
    if not column.values.hasnans:
        check["max_missing"] = 0
    return check
