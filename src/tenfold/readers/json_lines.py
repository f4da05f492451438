"""JSON Lines: one object a line. An object within one gives columns such as `address.city`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from tenfold.errors import DataError
from tenfold.readers import limits
from tenfold.readers.arrow_tables import arrow_table, as_text, from_objects
from tenfold.readers.faults import Fault, refuse
from tenfold.readers.reading import Reading
from tenfold.readers.source import File, Request, Section
from tenfold.readers.text import Block, blocks, decode, in_groups

_DECODER = msgspec.json.Decoder(dict[str, Any])
_FIX = 'Write one object on each line, such as {"age": 40, "city": "Leeds"}.'


def json_lines_sections(request: Request, size: int | None) -> Iterator[Section]:
    source = partial(blocks, request.file, request.settings.encoding)
    return (partial(_read, group) for group, _, _ in in_groups(source, size))


def _read(group: Any, request: Request) -> Reading:
    file, parts, lines, faults = request.file, [], [np.empty(0, np.int64)], list[Fault]()
    for block in group():
        rows, numbers = _objects(file, block, faults)
        parts.append(dict(_columns(file, rows)))
        lines.append(numbers)
    refuse(file, faults)
    names = list(dict.fromkeys(chain.from_iterable(parts)))
    counts = [len(numbers) for numbers in lines[1:]]
    limits.check_cells(file.name, sum(counts), len(names))
    if not names:
        raise DataError(f"{file.name} is empty.")
    columns = [
        _joined([part.get(name, pa.nulls(n)) for part, n in zip(parts, counts, strict=True)])
        for name in names
    ]
    return arrow_table(request, "jsonl", pa.table(columns, names), np.concatenate(lines))


def _objects(file: File, block: Block, faults: list[Fault]) -> tuple[list[Any], np.ndarray]:
    rows, lines, bad = [], [], []
    for line, text in enumerate(decode(file, block.data, block.line).split("\n"), block.line):
        try:
            row: object = _DECODER.decode(text)
        except (msgspec.MsgspecError, RecursionError):
            row = _with_nan(text)
        if isinstance(row, dict):
            rows.append(row)
            lines.append(line)
        elif text.strip():
            bad.append(line)
    if bad:
        faults.append(Fault("", "this is not a JSON object", _FIX, np.array(bad)))
    return rows, np.array(lines, np.int64)


def _with_nan(text: str) -> object:
    """Python writes NaN and Infinity, which JSON lacks."""
    with suppress(ValueError, RecursionError):
        row = json.loads(text)
        json.dumps(row, ensure_ascii=False).encode()  # refuses half of a character's escape
        return row
    return None


def _columns(
    file: File, rows: list[dict[str, Any]], path: tuple[str, ...] = ()
) -> Iterator[tuple[str, pa.Array]]:
    keys = dict.fromkeys(chain.from_iterable(rows))
    limits.check_cells(file.name, len(rows), len(keys))
    if len(path) > limits.NESTING:
        raise DataError(f"{file.name} is nested past the limit of {limits.NESTING} levels.")
    for key in keys:
        values = [row.get(key) for row in rows]
        kinds = set(map(type, values)) - {type(None)}
        if kinds == {dict}:
            yield from _columns(file, [value or {} for value in values], (*path, key))
        elif kinds & {list, dict} and not (kinds == {list} and key.lower() in ("tags", "tag")):
            yield ".".join((*path, key)), as_text(values)
        else:
            yield ".".join((*path, key)), from_objects(values)


def _joined(pieces: list[pa.Array]) -> pa.ChunkedArray:
    tables = [pa.table([piece], ["value"]) for piece in pieces]
    with suppress(pa.ArrowException):
        return pa.concat_tables(tables, promote_options="permissive")[0]
    return pa.chunked_array([as_text(piece.to_pylist()) for piece in pieces])
