"""Deriving the schema of a table that has been read."""

import re
from ast import literal_eval
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.config.read import ReadSettings
from tenfold.readers.dates import DATE_PATTERN, TIME
from tenfold.readers.numbers import VALUE_PATTERN
from tenfold.readers.reading import Reading, type_of
from tenfold.readers.schema import MOST_VALUES, ColumnSchema, TableSchema
from tenfold.readers.strings import all_match, matches

_UNIT_NOTE = re.compile(r"Column (.+) was read as numbers, without its '(.)'\.")
_NO_MERE_WORD = rf"{VALUE_PATTERN}|(?i:true|false)|\d{{4}}-\d\d|{DATE_PATTERN}"
_MOST_TEXT_BYTES = 20_000
_JUDGED_TEXTS = 10_000


def schema_of(data: Reading, settings: ReadSettings) -> TableSchema:
    """The schema of what was read under `settings`, in this release or an earlier one."""
    usual = data.conventions
    units, zones = usual.get("units"), usual.get("zones")
    if units is None:  # format 1 has units only in its notes, and took any time as UTC
        noted = filter(None, map(_UNIT_NOTE.fullmatch, data.notes))
        units = {literal_eval(found[1]): found[2] for found in noted}
    if zones is None:
        zones = dict.fromkeys(data.frame, "UTC")
    declared = set(data.declared)
    columns = {}
    for name, values in data.frame.items():
        if (kind := type_of(values)) in ("nominal", "text"):
            columns[name] = _words(values, name in declared, listed=data.kind == "table")
        elif kind != "list":
            columns[name] = _measures(values, units.get(name), zones.get(name))
    return TableSchema(
        columns, settings, usual.get("separator"), usual.get("decimal"), usual.get("day_first")
    )


def _words(column: pd.Series, declared: bool, *, listed: bool) -> ColumnSchema:
    nominal = type_of(column) == "nominal"
    known = column.array.categories if nominal else column.dropna()[:_JUDGED_TEXTS].unique()
    text = pa.array(pd.array(known).astype("str"), pa.large_string())
    small = nominal or (text.nbytes <= _MOST_TEXT_BYTES and len(column) <= _JUDGED_TEXTS)
    lengths = pc.min_max(pc.binary_length(text)).as_py()
    padded = lengths["min"] == lengths["max"] and all_match(text, r"\d+")
    return ColumnSchema(
        "nominal" if nominal else "text",
        int(column.count()),
        tuple(known.tolist()) if listed and small and len(text) <= MOST_VALUES else (),
        declared,
        mixed=bool(matches(text, _NO_MERE_WORD).any()),
        width=lengths["max"] if padded and matches(text, r"0\d+").any() else 0,
    )


def _measures(column: pd.Series, unit: str | None, zone: str | None) -> ColumnSchema:
    kind, rows = type_of(column), int(column.count())
    if kind == "boolean":
        return ColumnSchema("boolean", rows)
    if kind == "date":
        seconds = column.dropna().to_numpy(TIME).view(np.int64) / 1e6
        return ColumnSchema("date", rows, zone=zone if rows else None, **_range(seconds))
    if not rows:
        return ColumnSchema()
    numbers = column.to_numpy(np.float64, na_value=np.nan)
    whole = column.dtype.kind in "iu"
    return ColumnSchema("number", rows, whole=whole, unit=unit, **_range(numbers))


def _range(numbers: np.ndarray) -> dict[str, Any]:
    finite = numbers[np.isfinite(numbers)]
    return {"low": float(finite.min()), "high": float(finite.max())} if len(finite) else {}
