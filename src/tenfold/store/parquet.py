"""Frames to Parquet and back, with the same bytes for the same frame."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

# Parquet keeps neither a Categorical's unused values nor, for numbers, that it was one.
_CATEGORIES = b"tenfold.categories"
# They mostly count upwards, so their differences take next to no room.
_COUNTERS = ("row", "line")


def write_table(path: Path, frame: pd.DataFrame) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False).combine_chunks()
    categories = {
        name: dtype.categories.tolist()
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
    }
    metadata = {**table.schema.metadata, _CATEGORIES: json.dumps(categories)}
    counters = [f.name for f in table.schema if f.name in _COUNTERS and pa.types.is_integer(f.type)]
    pq.write_table(
        table.replace_schema_metadata(metadata),
        path,
        compression="snappy",
        use_dictionary=[n for n in table.column_names if n not in counters] if counters else True,
        column_encoding=dict.fromkeys(counters, "DELTA_BINARY_PACKED") or None,
    )


def read_table(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    with pq.ParquetFile(path) as file:
        categories = json.loads((file.schema_arrow.metadata or {}).get(_CATEGORIES, b"{}"))
        frame = file.read(columns).to_pandas(split_blocks=True, self_destruct=True)
    for name in categories.keys() & set(frame.columns):
        frame[name] = frame[name].astype("category").cat.set_categories(categories[name])
    return frame
