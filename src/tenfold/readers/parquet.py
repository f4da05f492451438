"""Parquet. A row's "line" is its number, from 1."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tenfold.errors import DataError
from tenfold.readers import limits
from tenfold.readers.inference import as_words, number_column
from tenfold.readers.names import tidy_names
from tenfold.readers.ratings import tag_column
from tenfold.readers.reading import Reading
from tenfold.readers.source import Request, refusing_damage
from tenfold.readers.tables import typed_table

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(request: Request) -> Reading:
    file = request.file
    source = pa.BufferReader(file.content()) if file.is_packed else file.path
    with refusing_damage(file.name, pa.ArrowException, UnicodeError):
        with pq.ParquetFile(source) as parquet:
            schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
        limits.check_cells(file.name, rows, len(schema))
        # As dictionaries, so that one long value in every row is held once.
        words = [field.name for field in schema if _is_text(field.type)]
        with pq.ParquetFile(source, read_dictionary=words) as parquet:
            arrays = parquet.read().columns
        used = [i for i, name in enumerate(schema.names) if not _UNNAMED_INDEX.fullmatch(name)]
        names = tidy_names([schema.names[index] for index in used], request.notes)
        columns, declared = {}, []
        for name, index in zip(names, used, strict=True):
            _refuse_extension(file.name, schema.field(index))
            is_declared = pa.types.is_dictionary(schema.types[index])
            columns[name] = _column(file.name, name, arrays[index], is_declared)
            declared += [name] * is_declared
            arrays[index] = None
    origin = pd.DataFrame({"line": np.arange(1, rows + 1)})
    return typed_table(request, "parquet", columns, origin, declared)


def _refuse_extension(file: str, field: pa.Field) -> None:
    """What is stored is not what it means: a pandas period, for one, is a count of months."""
    if isinstance(field.type, pa.BaseExtensionType) or b"ARROW:extension:name" in (
        field.metadata or {}
    ):
        raise DataError(
            f"{file}: column {field.name!r} has an extension type, such as a period.",
            "Store it as text, numbers or dates.",
        )


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind) or kind == pa.string_view()


def _column(file: str, name: str, values: pa.ChunkedArray, is_declared: bool) -> Any:
    kind, types = values.type, pa.types
    if types.is_integer(kind) and (pc.max(values).as_py() or 0) < 2**63:
        return number_column(values.cast(pa.int64()))
    if types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind):
        return number_column(values.cast(pa.float64()))
    if types.is_boolean(kind):
        return pd.BooleanDtype().__from_arrow__(values)
    if types.is_timestamp(kind) or types.is_date(kind):
        return values.cast(pa.timestamp("us"), safe=False).to_numpy()
    if types.is_duration(kind):
        return values.to_numpy() / np.timedelta64(1, "s")
    if (types.is_list(kind) or types.is_large_list(kind)) and name.lower() in ("tags", "tag"):
        lists = values.cast(pa.large_list(pa.string())).to_pylist()
        return tag_column([list(filter(None, tags or [])) for tags in lists])
    if types.is_nested(kind) or types.is_binary(kind) or types.is_large_binary(kind):
        raise DataError(
            f"{file}: column {name!r} holds {kind}, not one value a cell.", "Flatten it or drop it."
        )
    if not types.is_dictionary(kind):
        values = values.cast(pa.string()).dictionary_encode()
    encoded = values.unify_dictionaries().combine_chunks()
    text, codes = encoded.dictionary.cast(pa.string()), np.asarray(encoded.indices.fill_null(-1))
    if is_declared:
        return pd.Categorical.from_codes(codes, pd.Index(pd.array(text, dtype="str")))
    text = pa.concat_arrays([text, pa.nulls(1, pa.string())])
    return as_words(text, codes.astype(np.int64) % len(text))
