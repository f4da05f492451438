"""ARFF, as Weka reads it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tenfold.readers import limits
from tenfold.readers.arff.attributes import Attribute, read_attributes
from tenfold.readers.arff.rows import Rows, parse_rows
from tenfold.readers.arff.values import date_format
from tenfold.readers.dates import TIME
from tenfold.readers.faults import refuse
from tenfold.readers.reading import Reading
from tenfold.readers.source import Request
from tenfold.readers.text import blocks, from_line, in_parallel
from tenfold.readers.typed_tables import typed_table


def read_arff(request: Request) -> Reading:
    file, encoding = request.file, request.settings.encoding
    attributes, data_line = read_attributes(file, blocks(file, encoding))
    data = from_line(blocks(file, encoding, len(attributes)), data_line)
    parts, count = [], 0
    for part in in_parallel(partial(parse_rows, file, attributes), data):
        parts.append(part)
        count += len(part.lines)
        limits.check_cells(file.name, count, len(attributes))
    refuse(file, (fault for part in parts for fault in part.faults))
    columns: dict[str, Any] = {
        a.name: partial(_column, a, index, parts, count) for index, a in enumerate(attributes)
    }
    origin = {"line": np.concatenate([np.empty(0, np.int64), *(part.lines for part in parts)])}
    if any(part.weights is not None for part in parts):
        weights = [np.ones(len(p.lines)) if p.weights is None else p.weights for p in parts]
        origin["weight"] = np.concatenate(weights)
    declared = [attribute.name for attribute in attributes if attribute.type == "nominal"]
    return typed_table(
        request, "arff", columns, pd.DataFrame(origin), declared, attributes[-1].name
    )


def _column(attribute: Attribute, index: int, parts: list[Rows], count: int) -> Any:
    """What a sparse row leaves out is zero: the first nominal value, 1970, or the first text."""
    kinds = {"numeric": "float64", "date": TIME, "nominal": "int32", "string": "int64"}
    column = np.zeros(count, kinds[attribute.type])
    texts, start, text_count = [pa.array([""])], 0, 1
    for part in parts:
        rows, values = part.columns.pop(index)
        if attribute.type == "string":
            texts.append(values)
            values = np.arange(text_count, text_count + len(values))
            text_count += len(values)
        column[start : start + len(part.lines)][rows] = values
        start += len(part.lines)
    if attribute.type == "nominal":
        return pd.Categorical.from_codes(column, dtype=attribute.dtype, validate=False)
    if attribute.type == "string":
        text = pa.chunked_array(texts).cast(pa.large_string())
        if text.null_count < len(text) - 1:
            column[column == 0] = 1 + np.asarray(text[1:].is_valid()).argmax()
        return pd.array(text.take(column), dtype="str")
    if "%z" in (date_format(attribute.pattern) or ""):
        return pd.array(column).tz_localize("UTC")
    return column
