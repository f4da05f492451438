"""The validate stage: each part's profile, and from them the checks' verdict and drift."""

import logging
import math
from contextlib import suppress
from functools import partial

import pandas as pd
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.problems.tabular.task import is_quantity
from tenfold.quality import dataset, parts
from tenfold.quality import validate as checks
from tenfold.quality.clock import clock_state
from tenfold.quality.engine import Engine
from tenfold.quality.profiled_data import ProfiledData, target_of
from tenfold.quality.results import ProfiledPart, ReferencedKeys, Validated
from tenfold.quality.rules import rules_of
from tenfold.quality.sketches import Sketch
from tenfold.stages.keys import StageKey, job_folder, reuse_or_compute, stage_key
from tenfold.store.documents import DamagedError
from tenfold.store.files import hash_value
from tenfold.store.ingested import Ingested, Part
from tenfold.store.layout import dataset_folder
from tenfold.store.stages import MANIFEST, Output, open_stage

log = logging.getLogger(__name__)
_MOST_TASKS, _MOST_DASK_TASKS = 16, 256
_CELLS_HELD = 25_000_000  # a lone part up to this size is read once, and not for each question


def parts_to_profile(job: Job, ingested: Ingested) -> list[list[Part]]:
    """The parts that have no stored profile, in bundles that deserve a task each."""
    filled = [part for part in ingested.parts if part.rows]
    if len(filled) < 2:
        return []
    keys = _part_keys(job, ingested, filled)
    unknown = {
        key.path: part
        for part, key in zip(filled, keys, strict=True)
        if job.force or not (key.path / MANIFEST).exists()
    }
    pending = list(unknown.values())
    size = math.ceil(
        len(pending) / (_MOST_DASK_TASKS if job.project.settings.dask else _MOST_TASKS)
    )
    return [pending[start : start + size] for start in range(0, len(pending), size or 1)]


def profile_parts(job: Job, ingested: Ingested, wanted: list[Part]) -> list[ProfiledPart]:
    checks.refuse_unusable_settings(job.settings)
    head, rules, engine = ingested.layout(), rules_of(job.settings.checks), Engine()

    def compute(part: Part) -> Output:
        log.debug("%s: checking %s", job.name, part.name)
        target = target_of(head, job.settings)
        return parts.profile_part(
            _readable(ingested, part), head, target, rules, engine
        ).to_output()

    return [
        reuse_or_compute(job, key, partial(compute, part)).view(ProfiledPart)
        for part, key in zip(wanted, _part_keys(job, ingested, wanted), strict=True)
    ]


def validate(
    job: Job,
    ingested: Ingested,
    reference: Validated | None,
    now: float,
    keys: ReferencedKeys | None = None,
    *,
    profiled: bool = False,
    name: str | None = None,
) -> Validated:
    """Joins the parts' profiles, and makes any that are not stored.

    `profiled` says that this run has made them, so `force` need not. `name` is for messages about
    data that is compared with this.
    """
    settings = job.settings
    selection = None if name else _selection(job, ingested, reference)

    def compute() -> Output:
        log.debug("%s: checking", job.name)
        checks.refuse_unusable_settings(settings)
        data, stages = _joined(job, ingested, forced_already=profiled)
        context = checks.Context(
            now, reference, _by_name(keys), ingested.lost_columns, selection, name
        )
        uses = sorted({stage.path.relative_to(job_folder(job)).as_posix() for stage in stages})
        return replace(checks.validate(data, context), uses=uses)

    # Of the protocol, only the columns that it names matter to the checks.
    columns = settings.prepare, settings.evaluate.group, settings.evaluate.time, settings.read.types
    own = settings.checks, settings.severity, settings.quarantine, settings.allow_changes
    key = stage_key(
        job,
        "validate",
        module=__name__,
        data=(ingested.digest, keys and keys.digest),
        settings=(own, settings.target, columns, selection, name),
        reference=reference and reference.digest,
        time=clock_state(ingested.about.latest_times, settings.checks, now),
    )
    return reuse_or_compute(job, key, compute).view(Validated)


def _joined(
    job: Job, ingested: Ingested, *, forced_already: bool
) -> tuple[ProfiledData, list[ProfiledPart]]:
    settings, listed = job.settings, ingested.parts
    if ingested.in_parts:
        readable = [_readable(ingested, part) for part in listed]
        data = dataset.Dataset(ingested.layout(), readable)
    else:
        data = dataset.Dataset.in_memory(ingested.reading())
    stages: list[ProfiledPart] = []
    if len(filled := [part for part in listed if part.rows]) > 1:
        unforced = replace(job, force=job.force and not forced_already)
        stages = profile_parts(unforced, ingested, filled)
        profiles = list(map(parts.stored_profile, stages))
    else:  # any change is then a change to that part, so its profile is not worth storing
        if data.rows * len(data.columns) <= _CELLS_HELD:
            data = dataset.Dataset(data.head, [part.held() for part in data.parts])
        given = data.head, target_of(data.head, settings), rules_of(settings.checks)
        profiles = [parts.profile_part(part, *given) for part in data.parts if part.rows]
    return ProfiledData(data, settings, profiles, partial(_is_quantity, job)), stages


def _selection(job: Job, ingested: Ingested, reference: Validated | None) -> str | None:
    """What chose the rows of a query or of a folder. With another, fewer rows are no surprise."""
    if "validate" in job.replays:  # a run's record does not hold the query
        folder = dataset_folder(job.project, job.name) / job.replays["validate"]
        with suppress(DamagedError):  # the comparison names the damage
            return open_stage(folder, checked=False).view(Validated).about.selection
    sql = job.settings.sql
    had_parts = reference and reference.about.selection  # a folder may be down to one file
    if sql or had_parts or (ingested.in_parts and "file" in ingested.layout().origin):
        return hash_value(sql and sql.query, job.settings.window)
    return None


def _is_quantity(job: Job, target: Sketch) -> bool:
    override = job.settings.read.types.get(target.name)
    return target.type == "number" and is_quantity(
        pd.Series(target.numbers), target.present, override
    )


def _readable(ingested: Ingested, part: Part) -> dataset.Part:
    batches, origin = partial(ingested.batches, part), partial(ingested.origin_of, part)
    return dataset.Part(part.name, part.rows, batches, origin)


def _part_keys(job: Job, ingested: Ingested, wanted: list[Part]) -> list[StageKey]:
    about = ingested.about
    own = job.settings.checks, job.settings.target or about.target, about.kind, about.columns
    return [stage_key(job, "profile", module=__name__, data=p.digest, settings=own) for p in wanted]


def _by_name(keys: ReferencedKeys | None) -> dict[str, pd.Index]:
    groups = keys.keys.groupby("reference")["value"] if keys else []
    return {name: pd.Index(values.dropna()) for name, values in groups}
