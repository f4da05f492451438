"""Telling copies of a row, as a join or oversampling leaves them, from rows that are just equal."""

import numpy as np
import pandas as pd

from tenfold.evaluation.splits import Integers
from tenfold.problems.tabular.hashes import hash_columns, hash_values, repeated

_FEWEST_COPIES = 3
_FEWEST_DISTINCT = 20  # among fewer, nothing tells a copy from an equal row
_NEARLY_ALL = 0.9


def find_copies(features: pd.DataFrame, target: pd.Series) -> Integers | None:
    """A code for each row, which its copies share; or None if there are none to speak of.

    >>> rows = pd.DataFrame(np.random.default_rng(0).random((30, 2)).repeat(2, axis=0))
    >>> len(set(find_copies(rows, rows[0] > 0.5)))
    30
    """
    numbering = [name for name in features if _could_number_rows(features[name])]
    labels = hash_values(target)
    for columns in [features.drop(columns=numbering), features] if numbering else [features]:
        if columns.shape[1] and (codes := _copies(columns, labels)) is not None:
            return codes
    return None


def _could_number_rows(column: pd.Series) -> bool:
    """A reference number or a time of loading hides copies as well as an identifier does."""
    if column.dtype.kind == "f" and (np.modf(column.to_numpy(float, na_value=0))[0]).any():
        return False
    return bool(column.nunique() >= _NEARLY_ALL * len(column))


def _copies(columns: pd.DataFrame, labels: np.ndarray) -> Integers | None:
    cells = hash_columns(columns)
    keys = cells.sum(axis=0)
    again = pd.Index(keys + labels).duplicated()
    if again.sum() < _FEWEST_COPIES:
        return None
    # Where few rows are possible, equal rows are natural, and so are rows that differ in one
    # feature. A copy has no such neighbours.
    first = ~pd.Index(keys).duplicated()
    distinct = keys[first]
    if len(distinct) < _FEWEST_DISTINCT:
        return None
    copied = pd.Index(distinct).isin(keys[again])
    has_neighbour = np.zeros(len(distinct), bool)
    for column, dtype in zip(cells, columns.dtypes, strict=True):
        if dtype != "str":  # free text is not equal by chance
            has_neighbour |= repeated(distinct - column[first])
    alone = (copied & ~has_neighbour).sum()
    if 2 * alone <= copied.sum():
        return None
    return np.unique(keys, return_inverse=True)[1].astype(np.int32)
