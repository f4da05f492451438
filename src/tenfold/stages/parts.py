"""Reading one part into a stage of its own, which every version of the data set then shares."""

import dataclasses
import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
import pandas as pd
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.config.read import ReadSettings
from tenfold.errors import DataError
from tenfold.readers.description import schema_of
from tenfold.readers.reading import Reading
from tenfold.readers.schema import TableSchema
from tenfold.sources.agreement import agrees
from tenfold.sources.batches import read_part, schema_of_batches
from tenfold.sources.layouts import layout_of
from tenfold.sources.window import Window
from tenfold.stages.keys import StageKey, stage_key
from tenfold.stages.snapshot import CopiedPart
from tenfold.store.documents import DamagedError
from tenfold.store.files import hash_value
from tenfold.store.ingested import (
    LAYOUT,
    Ingested,
    batch_table,
    facts_of,
    latest_times,
    layout_table,
    reading_from,
    side_tables,
)
from tenfold.store.stages import (
    Output,
    Save,
    Stage,
    find_stage,
    open_stage,
    stream_stage,
)

log = logging.getLogger(__name__)
_ROW_TABLES = (Ingested.data, Ingested.origin)


class PartFacts(msgspec.Struct, frozen=True):
    batches: list[int] = []  # the rows of each
    schema: TableSchema | None = None
    latest_times: dict[str, float] = {}


class IngestedPart(Stage, frozen=True):
    """Its rows are in the tables `data-N` and `origin-N`, a pair for each batch."""

    @property
    def about(self) -> PartFacts:
        return self.facts(PartFacts)

    @property
    def schema(self) -> TableSchema | None:
        return self.about.schema

    @property
    def content(self) -> str:
        """Of its rows alone: how it came to be read by one schema or another does not count."""
        return hash_value(
            {n: h for n, h in self.manifest.files.items() if n.startswith(_ROW_TABLES)}
        )

    def empty(self) -> Reading:
        origin = _empty_frame(tuple(self.manifest.facts["origin"].items()))
        return reading_from(self, layout_table(self), origin)

    def batches(self) -> Iterator[Reading]:
        for number in range(len(self.about.batches)):
            frame, origin = (self.table(batch_table(t, number)) for t in _ROW_TABLES)
            yield reading_from(self, frame, origin)


@cache
def _empty_frame(dtypes: tuple[tuple[str, str], ...]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in dtypes})


class PartWork(msgspec.Struct, frozen=True):
    """A part, by its place among the input's, and the schema to read it by."""

    index: int
    copied: CopiedPart
    schema: TableSchema | None


def read_settings(job: Job) -> ReadSettings:
    settings, read = job.settings, job.settings.read
    if settings.evaluate.time in (None, "time"):
        return read
    return replace(read, time=read.time or settings.evaluate.time)  # ratings keep only roles


def ingest_parts(job: Job, works: list[PartWork]) -> dict[int, IngestedPart | None]:
    """None for a part that cannot be read until the others have shown their conventions."""
    done: dict[int, IngestedPart | None] = dict.fromkeys(work.index for work in works)
    for work in works:
        with suppress(DataError):
            done[work.index] = ingest_part(job, work.copied, work.schema)
    return done


def ingest_part(job: Job, copied: CopiedPart, schema: TableSchema | None) -> IngestedPart:
    if known := stored_part(job, copied, schema):
        return known
    log.debug("%s: reading %s", job.name, copied.place.name)
    read, key = read_settings(job), _key(job, copied)
    batches = read_part(copied.place, copied.path, read, job.settings.target, schema)
    return _write(key, f"read-{hash_value(schema)}", batches, read)


def stored_part(
    job: Job, copied: CopiedPart, schema: TableSchema | None, *, checked: bool = True
) -> IngestedPart | None:
    """A reading by any schema will do if it came out as this one would make it."""
    if job.force:
        return None
    folder = _key(job, copied).path
    exact = folder / f"read-{hash_value(schema)}"
    for path in (exact, *(sorted(folder.glob("read-*")) if schema else ())):
        with suppress(DamagedError):
            part = open_stage(path, checked=False).view(IngestedPart)
            fits = path == exact or _fits(part.schema, schema)
            if fits and not (checked and part.damaged_files()):
                return part
    return None


def _fits(own: TableSchema | None, wanted: TableSchema | None) -> bool:
    if own is None or wanted is None:
        return True
    pairs = (own.day_first, wanted.day_first), (own.decimal, wanted.decimal)
    return agrees(own, wanted) and all(None in pair or pair[0] == pair[1] for pair in pairs)


def within_window(job: Job, copied: CopiedPart, part: IngestedPart, window: Window) -> IngestedPart:
    key, name = _key(job, copied), f"newest-{hash_value(part.digest, window)}"
    if not job.force and (known := find_stage(key.path / name)):
        return known.view(IngestedPart)
    return _write(key, name, map(window.applied, part.batches()), read_settings(job))


def _key(job: Job, copied: CopiedPart) -> StageKey:
    own = copied.place, read_settings(job), job.settings.target
    return stage_key(job, "parts", module=__name__, data=copied.copy.digest, settings=own)


def _write(
    key: StageKey, name: str, batches: Iterable[Reading], read: ReadSettings
) -> IngestedPart:
    def compute(save: Save) -> Output:
        sizes: list[int] = []
        layouts: list[Reading] = []
        schemas, latest = [], dict[str, float]()
        for batch in batches:
            save(batch_table(Ingested.data, len(sizes)), batch.frame)
            save(batch_table(Ingested.origin, len(sizes)), batch.origin)
            sizes.append(len(batch.frame))
            schemas.append(schema_of(batch, read))
            latest = newest_of([latest, latest_times(batch.frame)])
            empty = {"frame": batch.frame[:0].copy(), "origin": batch.origin[:0].copy()}
            batch = dataclasses.replace(batch, **empty)
            layouts = [layout_of([*layouts, batch]) if layouts else batch]
        facts: dict[str, Any] = msgspec.to_builtins(
            PartFacts(sizes, schema_of_batches(schemas), latest)
        )
        if not layouts:
            return Output({}, facts)
        [layout] = layouts
        facts["origin"] = {name: str(dtype) for name, dtype in layout.origin.dtypes.items()}
        tables = {LAYOUT: layout.frame} | side_tables(layout)
        return Output(tables, facts_of(layout) | facts)

    return stream_stage(key.path / name, compute, key.inputs).view(IngestedPart)


def newest_of(times: Iterable[dict[str, float]]) -> dict[str, float]:
    newest: dict[str, float] = {}
    for each in times:
        newest |= {name: max(time, newest.get(name, time)) for name, time in each.items()}
    return newest
