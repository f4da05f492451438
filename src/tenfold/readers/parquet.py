"""Parquet. A row's "line" is its number, from 1."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tenfold.readers import limits
from tenfold.readers.arrow_tables import arrow_table, is_text
from tenfold.readers.reading import Reading
from tenfold.readers.source import Request, Section, refusing_damage

_BYTES_A_CELL = 8


def parquet_sections(request: Request, size: int | None) -> Iterator[Section]:
    file = request.file
    source = pa.BufferReader(file.content()) if file.is_packed else file.path
    # Spark's INT96 times would overflow as nanoseconds.
    open_file = partial(pq.ParquetFile, source, coerce_int96_timestamp_unit="us")
    with refusing_damage(file.name, pa.ArrowException, UnicodeError):
        with open_file() as parquet:
            schema, about = parquet.schema_arrow, parquet.metadata
        limits.check_cells(file.name, 0 if size else about.num_rows, len(schema))
        declared = [field.name for field in schema if pa.types.is_dictionary(field.type)]
        # As dictionaries, so that one long value in every row is held once.
        words = [field.name for field in schema if is_text(field.type)]
        with open_file(read_dictionary=words, pre_buffer=not size, buffer_size=2**20) as parquet:
            first = 1
            for table in _tables(parquet, size):
                yield partial(_read, table, first, declared)
                first += len(table)


def _tables(parquet: pq.ParquetFile, size: int | None) -> Iterator[pa.Table]:
    about = parquet.metadata
    stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    row_bytes = max(_BYTES_A_CELL * about.num_columns, stored // max(about.num_rows, 1), 1)
    if size is None or about.num_rows * row_bytes <= size:
        yield parquet.read()
    else:
        for batch in parquet.iter_batches(max(size // row_bytes, 1)):
            yield pa.Table.from_batches([batch])


def _read(table: pa.Table, first: int, declared: list[str], request: Request) -> Reading:
    lines = np.arange(first, first + len(table))
    with refusing_damage(request.file.name, pa.ArrowException, UnicodeError):
        return arrow_table(request, "parquet", table, lines, declared)
