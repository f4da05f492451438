"""The ingest stage: the stored input as one typed table, read as the current model's data was."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.readers.description import schema_of
from tenfold.readers.names import Names
from tenfold.readers.reading import Reading
from tenfold.readers.schema import TableSchema
from tenfold.sources.agreement import in_agreement
from tenfold.sources.batches import joined, named, read_part
from tenfold.sources.layouts import layout_of, lost_columns, table_layout
from tenfold.sources.window import Window, window_of
from tenfold.stages.keys import StageKey, job_folder, stage_key
from tenfold.stages.parts import (
    IngestedPart,
    PartWork,
    ingest_part,
    ingest_parts,
    newest_of,
    read_settings,
    stored_part,
    within_window,
)
from tenfold.stages.snapshot import CopiedPart, copied_parts, whole_with_its_parts
from tenfold.store.ingested import (
    LAYOUT,
    Ingested,
    ListedPart,
    column_type,
    facts_of,
    latest_times,
    side_tables,
)
from tenfold.store.stages import Output, Stage, write_stage

log = logging.getLogger(__name__)
DoneParts = dict[int, IngestedPart | None]
# One part within both limits is read in one piece, and kept in the ingest stage itself.
WHOLE_BYTES = 2**28
WHOLE_CELLS = 50_000_000
_MOST_TASKS = 64  # a task costs as much as reading several small parts


def parts_to_read(job: Job, snapshot: Stage, current: Ingested | None) -> list[list[PartWork]]:
    """The parts that have not been read before, in bundles for `ingest_parts`."""
    copies = copied_parts(job, snapshot)
    if len(copies) == 1 or (not job.force and _same_as(current, _key(job, snapshot, current))):
        return []
    schema = _inherited(job, current)
    works = [
        PartWork(index, copied, schema)
        for index, copied in enumerate(copies)
        if not stored_part(job, copied, schema, checked=False)
    ]
    return [works[start::_MOST_TASKS] for start in range(min(len(works), _MOST_TASKS))]


def ingest(
    job: Job, snapshot: Stage, current: Ingested | None, done: Sequence[DoneParts] = ()
) -> Ingested:
    """Reads any part that is not among those `done`, and joins them all."""
    key = _key(job, snapshot, current)
    path = current.path if current and _same_as(current, key) else key.path
    if not job.force and (known := whole_with_its_parts(path)):
        return known.view(Ingested)
    log.debug("%s: reading %s", job.name, job.settings.label)
    copies, schema = copied_parts(job, snapshot), _inherited(job, current)
    if len(copies) == 1 and (data := _read_if_small(job, copies[0], schema)):
        output = _in_one_piece(job, data)
    else:
        output = _in_parts(job, copies, schema, {k: v for each in done for k, v in each.items()})
    return write_stage(path, output, key.inputs).view(Ingested)


def _key(job: Job, snapshot: Stage, current: Ingested | None) -> StageKey:
    settings = job.settings
    name = None if snapshot.manifest.uses else job.source.name
    window = settings.window and (settings.window, settings.evaluate.time)
    own = name, read_settings(job), settings.target, window, settings.allow_changes
    inherited = current and (current.manifest.facts.get("schema") or current.digest)
    return stage_key(
        job, "ingest", module=__name__, data=snapshot.digest, settings=own, schema=inherited
    )


def _same_as(current: Ingested | None, key: StageKey) -> bool:
    """Reading the current model's own input by its schema would only give its stage again."""
    if current is None or current.path.parent != key.path.parent:
        return False
    return current.manifest.inputs | {"schema": key.inputs["schema"]} == key.inputs


def _inherited(job: Job, current: Ingested | None) -> TableSchema | None:
    if current is None:
        return None
    schema = current.schema(read_settings(job))
    if job.replays:  # its own schema, which has any changes in it already
        return schema
    free = set(map(Names("", schema.columns).find, job.settings.allow_changes))
    return replace(schema, columns={n: each for n, each in schema.columns.items() if n not in free})


def _read_if_small(job: Job, copied: CopiedPart, schema: TableSchema | None) -> Reading | None:
    if sum((copied.copy.path / n).stat().st_size for n in copied.copy.manifest.files) > WHOLE_BYTES:
        return None
    batches, place, read = [], copied.place, read_settings(job)
    for batch in read_part(place, copied.path, read, job.settings.target, schema, WHOLE_BYTES):
        batches.append(batch)
        if len(batches) > 1 and sum(each.frame.size for each in batches) > WHOLE_CELLS:
            return None
    return named(joined(batches, layout_of(batches)), place) if batches else None


def _in_one_piece(job: Job, data: Reading) -> Output:
    schema, rows = schema_of(data, read_settings(job)), len(data.frame)
    if window := window_of(job.settings, schema, data.kind):
        data = window.applied(data)
        data = _noted(data, window, rows - len(data.frame))
    facts = _facts(data, schema, len(data.frame), latest_times(data.frame))
    return Output({Ingested.data: data.frame} | _other_tables(data), facts)


def _in_parts(
    job: Job, copies: list[CopiedPart], inherited: TableSchema | None, done: DoneParts
) -> Output:
    left = [PartWork(i, each, inherited) for i, each in enumerate(copies) if i not in done]
    done = done | ingest_parts(job, left)
    read, schema = in_agreement(
        [each.place.name for each in copies],
        [done[index] for index in range(len(copies))],
        lambda index, by: ingest_part(job, copies[index], by),
        inherited,
    )
    kind = next(part.manifest.facts["kind"] for part in read if part.about.batches)
    window = window_of(job.settings, schema, kind)
    kept = [
        (copied.place.name, newest)
        for copied, part in zip(copies, read, strict=True)
        if (newest := _newest(job, copied, part, window))
    ]
    filled = [(name, part.empty()) for name, part in kept if part.about.batches]
    names, layouts = [name for name, _ in filled], [each for _, each in filled]
    among_files = copies[0].place.among_files
    layout = table_layout(names, layouts, among_files)
    listed = [ListedPart(name, part.content, part.about.batches) for name, part in kept]
    rows = sum(sum(part.batches) for part in listed)
    if window:
        layout = _noted(layout, window, sum(sum(part.about.batches) for part in read) - rows)
    times = newest_of(part.about.latest_times for _, part in kept)
    facts = _facts(layout, schema, rows, times) | {
        "parts": listed,
        "among_files": among_files,
        "lost_columns": lost_columns(names, layouts),
    }
    # Parts that are too old are listed too, or they would be pruned and then read again.
    folders = dict.fromkeys(part.path for part in (*(part for _, part in kept), *read))
    uses = [folder.relative_to(job_folder(job)).as_posix() for folder in folders]
    return Output({LAYOUT: layout.frame} | _other_tables(layout), facts, uses=uses)


def _newest(
    job: Job, copied: CopiedPart, part: IngestedPart, window: Window | None
) -> IngestedPart | None:
    about = part.about
    if window is None or about.schema is None or window.keeps_all(about.schema):
        return part
    too_old = window.keeps_none(about.schema, sum(about.batches))
    return None if too_old else within_window(job, copied, part, window)


def _noted(data: Reading, window: Window, left_out: int) -> Reading:
    return dataclasses.replace(data, notes=[*data.notes, window.note(left_out)])


def _other_tables(data: Reading) -> dict[str, Any]:
    return {Ingested.origin: data.origin} | side_tables(data)


def _facts(
    data: Reading, schema: TableSchema, rows: int, times: dict[str, float]
) -> dict[str, Any]:
    columns = {name: column_type(dtype) for name, dtype in data.frame.dtypes.items()}
    own = {"rows": rows, "columns": columns, "latest_times": times, "schema": schema}
    return facts_of(data) | own
