"""Frames and arrays as `values[feature, row]`: numbers, nominal codes, and NaN where missing."""

from typing import Any

import numpy as np
import pandas as pd

from tenfold.errors import DataError
from tenfold.models.c45.arithmetic import Floats

Categories = dict[int, pd.Index]  # by the place of each nominal feature

_FLAGS = pd.Index([False, True])
_EPOCH = pd.Timestamp(0, unit="us")


def find_categories(frame: pd.DataFrame) -> Categories:
    """A Categorical declares its values. Booleans have two, and text has those that occur."""
    categories = {}
    for place, dtype in enumerate(frame.dtypes.tolist()):
        if isinstance(dtype, pd.CategoricalDtype):
            categories[place] = dtype.categories
        elif dtype.kind == "b":
            categories[place] = _FLAGS
        elif dtype.kind == "O":
            distinct = pd.Index(frame.iloc[:, place].dropna().unique().tolist())
            if distinct.dtype.kind not in "iuf":
                categories[place] = distinct[distinct.astype("str").argsort()]
    return categories


def encode(frame: pd.DataFrame, categories: Categories) -> Floats:
    """A nominal value that is not among the categories counts as missing."""
    if not categories and all(dtype.kind in "iuf" for dtype in set(frame.dtypes.tolist())):
        return np.require(frame.to_numpy(float, na_value=np.nan).T, requirements=["C", "W"])
    values = np.empty(frame.shape[::-1])
    for place, (name, column) in enumerate(frame.items()):
        if place in categories:
            _write_codes(column.array, categories[place], values[place])
        else:
            values[place] = _numbers(name, column)
    return values


def _write_codes(column: Any, known: pd.Index, out: Floats) -> None:
    labels = column if isinstance(column, pd.Categorical) else pd.Categorical(column)
    if labels.categories is known:
        places = np.arange(len(known) + 1.0)
    else:
        given = labels.categories
        same_kind = given.dtype == known.dtype
        found = known.get_indexer(given) if same_kind else _by_equality(known, given)
        places = np.append(np.where(found < 0, np.nan, found), 0.0)
    places[-1] = np.nan
    np.take(places, labels.codes, out=out, mode="wrap")


def _by_equality(known: pd.Index, given: pd.Index) -> Any:
    """As Python compares them: 1, 1.0 and True are one value."""
    places = {value: place for place, value in enumerate(known)}
    return np.array([places.get(value, -1) for value in given], int)


def _numbers(name: Any, column: pd.Series) -> Any:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return column.to_numpy()
    if column.dtype.kind == "M":  # milliseconds, as in Weka
        column = (column.dt.tz_convert(None) if column.dt.tz else column) - _EPOCH
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(milliseconds=1)
    try:
        return column.to_numpy(float, na_value=np.nan)
    except ValueError:
        raise DataError(f"The column {name!r} must hold numbers, as in training.") from None
