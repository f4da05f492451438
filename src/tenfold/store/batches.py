"""Putting together batches of rows that were read apart, under one type for each column."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tenfold.readers.inference import to_nominal


def common_layout(frames: Sequence[pd.DataFrame], declared: Iterable[str]) -> pd.DataFrame:
    """No rows, and the types that hold those of all `frames`, which agree on each column's kind."""
    distinct = {id(frame): frame for frame in frames}.values()  # most parts share theirs
    dtypes = [frame.dtypes.to_dict() for frame in distinct]
    in_order, columns = set(declared), {}
    for name in dict.fromkeys(name for each in dtypes for name in each):
        own = [each[name] for each in dtypes if name in each]
        columns[name] = pd.Series(dtype=_common(own, name in in_order, len(own) < len(dtypes)))
    return pd.DataFrame(columns)


def _common(dtypes: list[Any], declared: bool, has_gaps: bool) -> Any:
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        values = dtypes[0].categories.append([each.categories for each in dtypes[1:]]).unique()
        if declared or all(values.equals(each.categories) for each in dtypes):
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


def concatenated(tables: Iterable[pa.Table], layout: pd.DataFrame) -> pd.DataFrame:
    """In Arrow, since pandas takes milliseconds over each table, however small."""
    pieces: dict[str, list[pa.Array | int]] = {name: [] for name in layout}
    rows = 0
    for table in tables:
        rows, own = rows + len(table), dict(zip(table.column_names, table.columns, strict=True))
        for name, column in pieces.items():
            column += own[name].chunks if name in own else [len(table)]
    columns = {name: _joined(pieces.pop(name), dtype) for name, dtype in layout.dtypes.items()}
    return pd.DataFrame(columns, index=pd.RangeIndex(rows), copy=False)


def _joined(pieces: list[pa.Array | int], dtype: Any) -> Any:
    """A number among the pieces stands for that many missing values."""
    kind = _arrow_type(dtype)
    chunks = [pa.nulls(p, kind) if isinstance(p, int) else _cast(p, kind) for p in pieces]
    column = pa.chunked_array(chunks, kind)
    if isinstance(dtype, pd.CategoricalDtype):
        encoded = column.unify_dictionaries().combine_chunks()
        places = np.append(dtype.categories.get_indexer(encoded.dictionary.to_pandas()), -1)
        codes = places.astype(np.int32)[np.asarray(encoded.indices.fill_null(-1))]
        return pd.Categorical.from_codes(codes, dtype=dtype)
    if isinstance(dtype, np.dtype):
        return np.require(column.to_numpy(), dtype, "W")
    return dtype.__from_arrow__(column)


def _arrow_type(dtype: Any) -> pa.DataType:
    if isinstance(dtype, pd.CategoricalDtype):
        values = dtype.categories.dtype
        own = pa.from_numpy_dtype(values) if values.kind in "if" else pa.large_string()
        return pa.dictionary(pa.int32(), own)
    if dtype == np.object_:  # tags
        return pa.list_(pa.string())
    return pa.array(pd.Series(dtype=dtype)).type


def _cast(piece: pa.Array, kind: pa.DataType) -> pa.Array:
    if piece.null_count == len(piece):
        return pa.nulls(len(piece), kind)
    if pa.types.is_dictionary(kind) and not pa.types.is_dictionary(piece.type):
        piece = piece.dictionary_encode()  # Parquet keeps only those of text
    return piece.cast(kind, safe=False)
