"""DataFrames and Arrow tables. A row's "line" is its number, from 1."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from tenfold.config.read import ReadSettings
from tenfold.readers import limits
from tenfold.readers.arrow_tables import arrow_table, from_objects
from tenfold.readers.reading import Reading
from tenfold.readers.schema import TableSchema
from tenfold.readers.source import File, Request

FRAME_NAME = "the frame"


def read_frame(
    frame: pd.DataFrame | pa.Table,
    settings: ReadSettings,
    *,
    target: str | None = None,
    shown_as: str = FRAME_NAME,
    schema: TableSchema | None = None,
    partition: Mapping[str, str | None] | None = None,
    first_line: int = 1,
) -> Reading:
    """As `load.read_source`, for a table in memory."""
    request = Request.of([File(shown_as, Path())], settings, target, schema, partition)
    table = to_arrow(frame)
    limits.check_columns(shown_as, table.num_columns)
    declared = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
    lines = np.arange(first_line, first_line + len(table))
    return request.annotate(arrow_table(request, "frame", table, lines, declared))


def to_arrow(frame: pd.DataFrame | pa.Table) -> pa.Table:
    """A named index becomes a column, and mixed objects text."""
    if isinstance(frame, pd.DataFrame):
        frame = with_named_index(frame)
        arrays = [from_objects(column) for _, column in frame.items()]
        frame = pa.table(arrays, column_names(frame))
    return frame.replace_schema_metadata()


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(named) if named else frame


def column_names(frame: pd.DataFrame) -> list[str]:
    return [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        for name in frame.columns.tolist()
    ]
