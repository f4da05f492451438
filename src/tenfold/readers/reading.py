"""What every reader returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd


@dataclass(frozen=True)
class Reading:
    """A user's data as a typed table, and where each row came from.

    All frames have a RangeIndex and text column names. No row is dropped or repaired without a
    note: repeated pairs, off-scale ratings and the like are for the checks to report.

    A table's columns are float64 or (nullable) int64 numbers, `boolean`, Categorical (nominal,
    in declared order or else sorted, unused values kept), `str` (text) or `datetime64[us]`.

    Ratings have `user` and `item` (Categoricals of text, spelt as in the file) and, where the
    file has them, `rating` or `weight` (float64), `time` (`datetime64[us]`, UTC) and `tags`
    (lists of text).
    """

    kind: Literal["table", "ratings"]
    format: str
    frame: pd.DataFrame
    # One row for each of `frame`: `line` (from 1, in the user's file) and, where they apply,
    # `file` (if there are several), `weight` (ARFF), and `split` (the data set's own test
    # split that holds the row, from 0).
    origin: pd.DataFrame
    items: pd.DataFrame | None = None  # `item`, `title` and any side data, as in `users`
    target: str | None = None  # the format's own, such as ARFF's last attribute
    identifiers: list[str] = field(default_factory=list)  # columns that the format says are names
    # Nominal columns whose values the file, the format or the settings declare.
    declared: list[str] = field(default_factory=list)
    scale: tuple[float, float] | None = None  # if the format or the settings state it
    credit: str | None = None
    notes: list[str] = field(default_factory=list)  # sentences for the user
    conventions: dict[str, Any] = field(default_factory=dict)  # see `Request`
    # `user`, and what is known of each: numbers, or text with several values joined by bars.
    users: pd.DataFrame | None = None


def type_of(column: Any) -> str:
    """A column's type, or "list" for one such as `tags`."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "nominal"
    if column.dtype == object:
        return "list"
    return {"b": "boolean", "M": "date", "O": "text"}.get(column.dtype.kind, "number")
