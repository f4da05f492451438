"""Frames and arrays as `values[feature, row]`: numbers, nominal codes, and NaN where missing."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tenfold.errors import DataError
from tenfold.models.c45.arithmetic import Floats, Integers
from tenfold.models.compiling import kernel

Categories = dict[int, pd.Index]  # by the place of each nominal feature

_FLAGS = pd.Index([False, True])
_DATES = ("date", "datetime", "datetime64")
_ORDERED = ("decimal", *_DATES)
_EPOCH = pd.Timestamp("1970", tz="UTC")


class Encoded(NamedTuple):
    """Columns of numbers and codes, each in its own dtype until its values are asked for."""

    columns: list[Any] | Floats
    nominal: list[int]  # the places of those with codes, where -1 is missing
    n_rows: int

    def values(self, rows: slice | None = None) -> Floats:
        if isinstance(self.columns, np.ndarray):
            return np.require(self.columns[:, rows or slice(None)], float, ["C", "W"])
        if not self.columns:
            return np.empty((0, len(range(self.n_rows)[rows or slice(None)])))
        parts = [column[rows] for column in self.columns] if rows else self.columns
        values = np.concatenate(parts, dtype=float).reshape(len(parts), len(parts[0]))
        _blank_unknown(values, np.array(self.nominal, np.int64))
        return values


def columns_of(frame: pd.DataFrame) -> list[Any]:
    """The columns' arrays, to be read only.

    The method is private, and a pandas without it raises AttributeError here. The public `items`
    makes a Series of each column, which takes 13 times as long: longer than a wide table's fit.
    """
    return list(frame._iter_column_arrays())


def find_categories(columns: list[Any]) -> Categories:
    """A Categorical declares its values. Booleans have two, and text has those that occur."""
    categories = {}
    for place, column in enumerate(columns):
        if type(column) is pd.Categorical:
            categories[place] = column.categories
        elif column.dtype.kind == "b":
            categories[place] = _FLAGS
        elif column.dtype.kind in "OU":
            distinct = pd.Index(pd.Series(column).dropna().unique().tolist())
            if distinct.dtype.kind not in "iuf" and distinct.inferred_type not in _ORDERED:
                categories[place] = distinct[distinct.astype("str").argsort()]
    return categories


def encode(columns: list[Any], categories: Categories, places: Iterable[int]) -> Encoded:
    """The columns at `places`. A nominal value that is not among the categories is missing."""
    encoded: list[Any] = []
    nominal = []
    for place in places:
        column = columns[place]
        if place in categories:
            nominal.append(len(encoded))
            column = _codes(column, categories[place])
        elif type(column) is not np.ndarray or column.dtype.kind not in "iuf":
            column = _numbers(place, pd.Series(column))
        encoded.append(column)
    return Encoded(encoded, nominal, len(columns[0]))


def refuse_text_for_numbers(columns: list[Any], categories: Categories, read: list[int]) -> None:
    """In the columns that `encode` is spared, for it suggests that the table is the wrong one."""
    others = {place for place, column in enumerate(columns) if column.dtype.kind in "OU"}
    for place in sorted(others.difference(categories, read)):
        _numbers(place, pd.Series(columns[place]))


@kernel
def _blank_unknown(values: Floats, nominal: Integers) -> None:
    for place in nominal:
        for row in range(values.shape[1]):
            values[place, row] = values[place, row] if values[place, row] >= 0 else np.nan


def _codes(column: Any, known: pd.Index) -> Any:
    labels = column if type(column) is pd.Categorical else pd.Categorical(column)
    given = labels.categories
    if given is known or given.is_(known):
        return labels.codes
    found = known.get_indexer(given) if given.dtype == known.dtype else _by_equality(known, given)
    return np.append(found, -1)[labels.codes]


def _by_equality(known: pd.Index, given: pd.Index) -> Any:
    """As Python compares them: 1, 1.0 and True are one value."""
    places = {value: place for place, value in enumerate(known)}
    return np.array([places.get(value, -1) for value in given], int)


def _numbers(place: int, column: pd.Series) -> Any:
    if column.dtype.kind == "M" or pd.api.types.infer_dtype(column) in _DATES:
        column = pd.to_datetime(column, utc=True) - _EPOCH  # milliseconds, as in Weka
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(milliseconds=1)
    try:
        return column.to_numpy(float, na_value=np.nan)
    except ValueError:
        raise DataError(f"Column {place + 1} must hold numbers, as in training.") from None
