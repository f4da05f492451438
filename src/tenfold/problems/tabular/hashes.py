"""Cells as hashes, by which equal rows are found within a file and between two."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
_EXACT_AS_FLOAT = 2**53
_MISSING = np.uint64(1)


def hash_columns(frame: pd.DataFrame) -> Hashes:
    """Columns x rows. The sum over any of the columns is a key for those cells of a row."""
    hashes = np.empty((frame.shape[1], len(frame)), np.uint64)
    for place, (_, column) in enumerate(frame.items()):
        # An odd factor for each column, so that a row's sum depends on which value is where.
        hashes[place] = pd.util.hash_array(hash_values(column) * np.uint64(2 * place + 1))
    return hashes


def hash_values(column: pd.Series) -> Hashes:
    """Equal for equal values, whether a number is stored as whole, as a float or as a category."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        known = hash_values(pd.Series(column.cat.categories))
        return np.append(known, _MISSING)[column.cat.codes.to_numpy()]
    if column.dtype.kind == "M":
        hashes = pd.util.hash_array(column.dt.as_unit("us").array.view("i8"))
    elif column.dtype.kind in "iuf":
        numbers = column.to_numpy(float, na_value=np.nan) + 0.0  # -0.0 is 0.0
        hashes = pd.util.hash_array(numbers)
        if column.dtype.kind != "f" and (long := np.abs(numbers) >= _EXACT_AS_FLOAT).any():
            hashes[long] = pd.util.hash_array(column[long].to_numpy(np.int64))
        return np.where(np.isnan(numbers), _MISSING, hashes + np.uint64(2))
    else:
        codes, values = pd.factorize(column)
        texts = values.astype("str")
        texts = texts.str.lower() if column.dtype.kind == "b" else texts
        hashes = np.append(pd.util.hash_array(texts.to_numpy(object)), _MISSING)[codes]
    return np.where(column.isna().to_numpy(), _MISSING, hashes + np.uint64(2))


def repeated(keys: Hashes) -> NDArray[np.bool_]:
    """Whether another row has the same key."""
    return pd.Index(keys).duplicated(keep=False)
