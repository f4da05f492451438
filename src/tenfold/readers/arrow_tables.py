"""Arrow tables to typed columns: what Parquet, JSON Lines, queries and DataFrames share."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.errors import DataError
from tenfold.readers import dates, numbers
from tenfold.readers.inference import as_words, number_column
from tenfold.readers.names import tidy_names
from tenfold.readers.ratings import tag_column
from tenfold.readers.reading import Reading
from tenfold.readers.source import Request
from tenfold.readers.strings import all_match, matches, trim, try_cast
from tenfold.readers.typed_tables import Cells, typed_table

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")
_ISO_DATE = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?"
types = pa.types


def arrow_table(
    request: Request,
    format: str,
    table: pa.Table,
    lines: np.ndarray,
    declared: Iterable[str] = (),
) -> Reading:
    """`declared` names the dictionaries whose values have an order of their own."""
    while any(types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    schema = table.schema
    used = [i for i, name in enumerate(schema.names) if not _UNNAMED_INDEX.fullmatch(name)]
    places = dict(zip(tidy_names([schema[i].name for i in used], request.notes), used, strict=True))
    ordered = set(declared)
    declares = {name for name, index in places.items() if schema[index].name in ordered}
    untyped = not ordered and all(_has_text(k) or types.is_null(k) for k in schema.types)

    def make(name: str, index: int) -> Any:
        _refuse_extension(request.file.name, name, schema[index])
        values = table[index]
        if name not in declares and _holds_cells(values, format, untyped=untyped):
            return Cells(values)
        return from_arrow(request.file.name, name, values, declared=name in declares)

    return typed_table(
        request,
        format,
        {name: partial(make, name, index) for name, index in places.items()},
        pd.DataFrame({"line": lines}, copy=False),
        [name for name in places if name in declares],
        units={name: "s" for name, i in places.items() if types.is_duration(schema[i].type)},
    )


def from_objects(values: Any) -> pa.Array | pa.ChunkedArray:
    """A Series or list as Arrow's nearest type, or else as text."""
    with suppress(pa.ArrowException, OverflowError, TypeError):
        array = pa.array(values, from_pandas=True)
        if not isinstance(array.type, pa.BaseExtensionType):
            return array
    return as_text(values)


def as_text(values: Iterable[object]) -> pa.Array:
    return pa.array(map(_spell, values), pa.string())


def is_text(kind: pa.DataType) -> bool:
    return types.is_string(kind) or types.is_large_string(kind) or kind == pa.string_view()


def from_arrow(file: str, name: str, values: pa.ChunkedArray, *, declared: bool = False) -> Any:
    """One column, of a dtype that a Reading has, except that times may have a zone."""
    values = _simplified(values)
    kind = values.type
    if kind in (pa.int64(), pa.float64()):
        return number_column(values)
    if types.is_boolean(kind):
        return pd.BooleanDtype().__from_arrow__(values)
    if types.is_timestamp(kind) or types.is_date(kind):
        times = values.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False)
        return times.to_pandas().array if times.type.tz else times.to_numpy()
    if types.is_duration(kind):
        return values.to_numpy() / np.timedelta64(1, "s")
    if (types.is_list(kind) or types.is_large_list(kind)) and name.lower() in ("tags", "tag"):
        lists = values.cast(pa.large_list(pa.string())).to_pylist()
        return tag_column([list(filter(None, tags or [])) for tags in lists])
    if types.is_nested(kind) or _is_binary(kind):
        raise DataError(
            f"{file}: column {name!r} holds {kind}, not one value a cell.", "Flatten it or drop it."
        )
    if not types.is_dictionary(kind):
        values = values.cast(pa.string()).dictionary_encode()
    encoded = values.unify_dictionaries().combine_chunks()
    text = encoded.dictionary.cast(pa.string())
    codes = np.asarray(encoded.indices.cast(pa.int64()).fill_null(-1))
    if declared:
        return pd.Categorical.from_codes(codes, pd.Index(pd.array(text, dtype="str")))
    text = pa.concat_arrays([text, pa.nulls(1, pa.string())])
    return as_words(text, codes % len(text))


def _simplified(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers as int64 or the float64 nearest to their digits; ids too long for those as text."""
    kind = values.type
    if isinstance(kind, pa.UuidType):
        raw = (each for chunk in values.chunks for each in chunk.storage.to_pylist())
        return pa.chunked_array([[each and str(UUID(bytes=each)) for each in raw]], pa.string())
    if isinstance(kind, pa.BaseExtensionType):
        return values.cast(kind.storage_type)
    if types.is_integer(kind) or types.is_decimal(kind):
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.int64())
        text = values.cast(pa.string())
        return text.cast(pa.float64()) if getattr(kind, "scale", 0) > 0 else text
    if kind in (pa.float16(), pa.float32()):
        return values.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    if _is_binary(kind):  # older writers do not mark their text
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.string())
    return values.cast(pa.float64()) if types.is_null(kind) else values


def _holds_cells(values: pa.ChunkedArray, format: str, *, untyped: bool) -> bool:
    """Whether the column is text only for want of a type. Other text stays as it is."""
    if not _has_text(values.type) or not len(values):
        return False
    start = values.drop_null()[:1000].cast(pa.string()).combine_chunks()
    if format == "parquet":
        return len(start) > 0 and all_match(start, _ISO_DATE) and _are_dates(start)
    if untyped or not all_match(trim(start), numbers.VALUE_PATTERN):
        return True
    return not _are_codes(values.cast(pa.string()).unique(), format)


def _are_codes(distinct: pa.Array, format: str) -> bool:
    """Digits that were made text on purpose, as JSON's often are not, or versions such as 1.10."""
    if all_match(distinct, r"\d+"):
        lengths = pc.min_max(pc.binary_length(distinct)).as_py()
        return format != "jsonl" or lengths["min"] == lengths["max"]
    if not all_match(distinct, r"\d+\.\d+"):
        return False
    places = pc.binary_length(pc.replace_substring_regex(distinct, r"^\d+\.", "")).drop_null()
    return len(places.unique()) > 1 and bool(matches(distinct, r"\d+\.\d+0").any())


def _has_text(kind: pa.DataType) -> bool:
    return is_text(kind.value_type if types.is_dictionary(kind) else kind)


def _are_dates(text: pa.Array) -> bool:
    kinds = pa.timestamp("ns"), pa.timestamp("us"), pa.timestamp("us", "UTC")
    return dates.looks_like_dates(text) and any(try_cast(text, k) is not None for k in kinds)


def _is_binary(kind: pa.DataType) -> bool:
    return types.is_binary(kind) or types.is_large_binary(kind) or types.is_fixed_size_binary(kind)


def _refuse_extension(file: str, name: str, field: pa.Field) -> None:
    """What is stored is not what it means: a pandas period, for one, is a count of months."""
    named = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
    if getattr(field.type, "extension_name", named) not in ("", "arrow.uuid", "arrow.json"):
        raise DataError(
            f"{file}: column {name!r} has an extension type, such as a period.",
            "Store it as text, numbers or dates.",
        )


def _spell(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    return str(value).lower() if isinstance(value, bool) else str(value)
