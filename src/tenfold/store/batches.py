"""Putting together batches of rows that were read apart, under one type for each column."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tenfold.readers.inference import to_nominal


def common_layout(frames: Sequence[pd.DataFrame], declared: Iterable[str]) -> pd.DataFrame:
    """No rows, and the types that hold those of all `frames`, which agree on each column's kind."""
    dtypes = [frame.dtypes.to_dict() for frame in frames]
    in_order, columns = set(declared), {}
    for name in dict.fromkeys(name for each in dtypes for name in each):
        own = [each[name] for each in dtypes if name in each]
        columns[name] = pd.Series(dtype=_common(own, name in in_order, len(own) < len(frames)))
    return pd.DataFrame(columns)


def _common(dtypes: list[Any], declared: bool, has_gaps: bool) -> Any:
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        values = dtypes[0].categories.append([each.categories for each in dtypes[1:]]).unique()
        if declared or len(dtypes) == 1:
            return pd.CategoricalDtype(values)
        return to_nominal(pa.array(values.astype("str"), pa.large_string())).dtype
    if all(dtype.kind == "i" for dtype in dtypes):
        nullable = has_gaps or any(isinstance(dtype, pd.Int64Dtype) for dtype in dtypes)
        return "Int64" if nullable else "int64"
    return "float64" if dtypes[0].kind in "if" else dtypes[0]


def conformed(frame: pd.DataFrame, dtypes: dict[str, Any], declared: Iterable[str]) -> pd.DataFrame:
    """With just those columns and types, but a nominal one has only its own values."""
    in_order, columns = set(declared), {}
    for name, dtype in dtypes.items():
        keeps_own = isinstance(dtype, pd.CategoricalDtype) and name not in in_order
        if name in frame:
            columns[name] = frame[name] if keeps_own else _as_type(frame[name], dtype)
        else:
            dtype = pd.CategoricalDtype(dtype.categories[:0]) if keeps_own else dtype
            columns[name] = pd.Series(index=frame.index, dtype=dtype)
    return pd.DataFrame(columns, index=frame.index, copy=False)


def _as_type(column: pd.Series, dtype: Any) -> pd.Series:
    if isinstance(dtype, pd.CategoricalDtype):  # `astype` takes another order for the same type
        return column.cat.set_categories(dtype.categories)
    return column.astype(dtype)


def concatenated(frames: Iterable[pd.DataFrame], layout: pd.DataFrame) -> pd.DataFrame:
    """Holds the rows once, and one column twice."""
    dtypes, rows = layout.dtypes.to_dict(), 0
    pieces: dict[str, list[pd.Series]] = {name: [] for name in dtypes}
    for frame in frames:
        rows += len(frame)
        for name, column in conformed(frame, dtypes, ()).items():
            pieces[name].append(column)
    columns = {name: _joined(pieces.pop(name), layout[name]) for name in dtypes}
    return pd.DataFrame(columns, index=pd.RangeIndex(rows), copy=False)


def _joined(pieces: list[pd.Series], empty: pd.Series) -> Any:
    if not isinstance(dtype := empty.dtype, pd.CategoricalDtype):
        return pd.concat([empty, *pieces], ignore_index=True)
    codes = [empty.array.codes]
    for piece in pieces:
        places = np.append(dtype.categories.get_indexer(piece.array.categories), -1)
        codes.append(places.astype(codes[0].dtype)[piece.array.codes])
    return pd.Categorical.from_codes(np.concatenate(codes), dtype=dtype)
