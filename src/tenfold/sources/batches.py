"""Reading a source's parts as typed rows, batch by batch or whole, with no store."""

import dataclasses
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tenfold.config.read import ReadSettings
from tenfold.errors import DataError
from tenfold.readers.description import schema_of
from tenfold.readers.frames import read_frame
from tenfold.readers.load import BATCH_BYTES, read_batches, read_source
from tenfold.readers.new_rows import NewRows
from tenfold.readers.reading import Reading
from tenfold.readers.schema import TableSchema, merge_schemas
from tenfold.sources.agreement import in_agreement
from tenfold.sources.frames import load_table
from tenfold.sources.layouts import layout_of, table_layout
from tenfold.sources.local import LocalFiles
from tenfold.sources.protocol import Place, Source
from tenfold.sources.retries import SourceError, UnavailableError, retried
from tenfold.store.batches import concatenated


@dataclasses.dataclass
class _InMemory:
    schema: TableSchema | None
    rows: list[Reading]

    def batches(self) -> Iterator[Reading]:
        return iter(self.rows)


def read_part(
    place: Place,
    path: Path,
    read: ReadSettings,
    target: str | None,
    schema: TableSchema | None,
    size: int = BATCH_BYTES,
) -> Iterator[Reading]:
    """No batch for an empty file among others, as Spark writes them; else at least one."""
    options: dict[str, Any] = {"target": target, "shown_as": place.name, "schema": schema}
    if place.first_row is not None:
        yield read_frame(load_table(path), read, first_line=place.first_row, **options)
    elif not _is_empty(place, path):
        yield from read_batches(path, read, partition=place.partition, size=size, **options)


def read_new_rows(source: Source, reader: NewRows) -> Iterator[Reading]:
    """Rows to be scored, as the model's were read. There is at least one batch."""

    def start() -> Iterator[Reading]:
        batches = _new_rows(source, reader)
        if (first := next(batches, None)) is None:
            raise DataError("Every part is empty.")
        return chain([first], batches)

    try:
        yield from retried(start)
    except UnavailableError as error:  # rows have been handed on, so it cannot start again
        raise SourceError(str(error), "Run again when it is back.") from None


def _new_rows(source: Source, reader: NewRows) -> Iterator[Reading]:
    for part in source.parts():
        place, path = part.place, part.fetch()
        if place.first_row is not None:
            frame = reader.from_frame(load_table(path), place.name, place.first_row)
            lines = pd.DataFrame({"line": np.arange(len(frame)) + place.first_row})
            yield Reading("table", "frame", frame, lines)
        elif not _is_empty(place, path):
            for batch in reader.from_file(path, place.name, partition=place.partition):
                yield named(batch, place)


def read_whole(
    source: Source, read: ReadSettings, target: str | None = None, shown_as: str | None = None
) -> Reading:
    """The table that a first run would make of the source. `shown_as` is for a single file."""
    with tempfile.TemporaryDirectory(prefix="tenfold-") as folder:
        parts = retried(lambda: _fetched(source, Path(folder)))
        first, path = parts[0]
        if not first.among_files and first.first_row is None:
            return read_source(path, read, target=target, shown_as=shown_as or first.name)

        def one(index: int, schema: TableSchema | None) -> _InMemory:
            batches = list(read_part(*parts[index], read, target, schema))
            return _InMemory(schema_of_batches([schema_of(b, read) for b in batches]), batches)

        def alone(index: int) -> _InMemory | None:
            try:
                return one(index, None)
            except DataError:
                return None

        names = [place.name for place, _ in parts]
        found, _ = in_agreement(names, list(map(alone, range(len(parts)))), one, None)
    filled = [(at, part.rows) for (at, _), part in zip(parts, found, strict=True) if part.rows]
    layouts = [layout_of(batches) for _, batches in filled]
    layout = table_layout([place.name for place, _ in filled], layouts, first.among_files)
    return joined([named(each, place) for place, batches in filled for each in batches], layout)


def schema_of_batches(schemas: list[TableSchema]) -> TableSchema | None:
    """The reader has given a file's batches one type for each column already."""
    return merge_schemas(schemas, schemas[0]) if schemas else None


def joined(batches: list[Reading], layout: Reading) -> Reading:
    if len(batches) == 1:
        return batches[0]
    arrow = partial(pa.Table.from_pandas, preserve_index=False)
    return dataclasses.replace(
        layout,
        frame=concatenated((arrow(each.frame) for each in batches), layout.frame),
        origin=concatenated((arrow(each.origin) for each in batches), layout.origin),
    )


def named(batch: Reading, place: Place) -> Reading:
    if not place.among_files:
        return batch
    file = pd.Categorical.from_codes(np.zeros(len(batch.origin), np.int8), [place.name])
    return dataclasses.replace(batch, origin=batch.origin.assign(file=file))


def _is_empty(place: Place, path: Path) -> bool:
    return place.among_files and not path.stat().st_size


def _fetched(source: Source, folder: Path) -> list[tuple[Place, Path]]:
    """Where every part stays, since one may have to be read again."""
    parts = []
    for part in source.parts():
        path = part.fetch()
        if not isinstance(source, LocalFiles):
            kept = Path(tempfile.mkdtemp(dir=folder))
            path = shutil.copytree(path.parent, kept, dirs_exist_ok=True) / path.name
        parts.append((part.place, path))
    return parts
