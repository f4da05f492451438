"""Frames and arrays as `values[feature, row]`: numbers, nominal codes, and NaN where missing."""

from typing import Any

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


def columns_of(frame: pd.DataFrame) -> list[Any]:
    """The columns' arrays. Making a Series of each takes longer than growing a small tree."""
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


def encode(columns: list[Any], categories: Categories) -> Floats:
    """A nominal value that is not among the categories counts as missing."""
    values = np.empty((len(columns), len(columns[0])))
    for place, column in enumerate(columns):
        if place in categories:
            values[place] = _codes(column, categories[place])
        elif type(column) is np.ndarray and column.dtype.kind in "iuf":
            values[place] = column
        else:
            values[place] = _numbers(place, pd.Series(column))
    _blank_unknown(values, np.fromiter(categories, np.int64))
    return values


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
