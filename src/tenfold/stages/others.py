"""Other data that the checks read: the keys that they refer to, and data to compare with.

What they need of it is stored with the data set that is checked, so `verify` needs no other.
Light to import.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from tenfold.config.job import Job, make_job
from tenfold.config.mistakes import suggest
from tenfold.errors import ConfigError, TenfoldError
from tenfold.quality.results import ReferencedKeys, Validated
from tenfold.sources.opening import open_source
from tenfold.stages.keys import StageKey, effective_settings, job_folder, stage_key, stored
from tenfold.stages.snapshot import snapshot
from tenfold.store.files import temporary_beside
from tenfold.store.ingested import Ingested
from tenfold.store.layout import dataset_folder
from tenfold.store.stages import Output, open_stage, write_stage

REFERENCES, DRIFT_REFERENCE = "references", "drift_reference"  # labels in a run's record


def reads_others(job: Job) -> bool:
    return bool(job.against) or any(check.references for check in job.settings.checks)


def others_are_unchanged(job: Job, stages: dict[str, str]) -> bool:
    """Since the run that had these stages."""
    keys = {}
    if referenced := _referenced(job):
        keys[REFERENCES] = _keys_key(job, referenced, list(map(_digest, referenced.values())))
    if job.against:
        other = _compared(job)
        keys[DRIFT_REFERENCE] = _profile_key(job, other, _digest(other))
    return all(job_folder(job) / stages.get(label, "") == key.path for label, key in keys.items())


def referenced_keys(job: Job) -> ReferencedKeys | None:
    if REFERENCES in job.replays:
        folder = dataset_folder(job.project, job.name)
        return open_stage(folder / job.replays[REFERENCES]).view(ReferencedKeys)
    if not (referenced := _referenced(job)):
        return None
    if known := stored(job, _keys_key(job, referenced, list(map(_digest, referenced.values())))):
        return known.view(ReferencedKeys)

    import pandas as pd

    tables, digests = [], []
    for reference, other in referenced.items():
        with _read(job, other) as (_, ingested, digest):
            values = _distinct_values(ingested, other.name, reference[len(other.name) + 1 :])
        tables.append(pd.DataFrame({"reference": reference, "value": values}, dtype="str"))
        digests.append(digest)
    key, keys = _keys_key(job, referenced, digests), pd.concat(tables, ignore_index=True)
    stage = write_stage(key.path, Output({ReferencedKeys.keys: keys}), key.inputs)
    return stage.view(ReferencedKeys)


def compared_data(job: Job, now: float) -> Validated:
    """The profile of the data that `job.against` names."""
    other = _compared(job)
    if known := stored(job, _profile_key(job, other, _digest(other))):
        return known.view(Validated)

    from tenfold.stages.validate import validate

    name = other.name if job.against in job.project.settings.datasets else other.settings.label
    with _read(job, other) as (elsewhere, ingested, digest):
        checked = validate(elsewhere, ingested, None, now, name=name)
        tables = {table: checked.table(table) for table in checked.table_names()}
    key = _profile_key(job, other, digest)
    return write_stage(key.path, Output(tables, checked.about), key.inputs).view(Validated)


def _referenced(job: Job) -> dict[str, Job]:
    datasets, found = job.project.settings.datasets, {}
    for reference in sorted(
        {check.references for check in job.settings.checks if check.references}
    ):
        names = [name for name in datasets if reference.startswith(f"{name}.")]
        if not names:
            name = reference.partition(".")[0]
            raise ConfigError(
                f'tenfold.toml: `references = "{reference}"` names no data set.',
                suggest(name, datasets),
            )
        name = max(names, key=len)
        # A key is no less valid for being older than the rows that are trained on.
        settings = replace(datasets[name], window=None, checks=[])
        found[reference] = Job(job.project, name, settings, "check")
    return found


def _compared(job: Job) -> Job:
    other = make_job(job.project, str(job.against), "check")
    settings = replace(other.settings, checks=[])
    if other.named_after_file:  # it is an earlier version of this data, so it is read alike
        # A target says that the data is a table, but the other file need not have that column.
        read = job.settings.read
        settings = replace(
            settings, read=replace(read, kind="table") if job.settings.target else read
        )
    return replace(other, settings=settings)


def _digest(other: Job) -> str:
    with _blaming(other):
        return open_source(other.settings, other.project.root, other.settings.read).digest()


def _keys_key(job: Job, referenced: dict[str, Job], digests: list[str]) -> StageKey:
    settings = {reference: other.settings.read for reference, other in referenced.items()}
    return stage_key(job, REFERENCES, module=__name__, data=digests, settings=settings)


def _profile_key(job: Job, other: Job, digest: str) -> StageKey:
    settings = other.name, other.settings.label, effective_settings(other)
    return stage_key(job, "validate", module=__name__, data=digest, settings=settings)


@contextmanager
def _read(job: Job, other: Job) -> Iterator[tuple[Job, Ingested, str]]:
    """Into a scratch folder, since the other data set's own may be locked, or may not exist."""
    from tenfold.stages.ingest import ingest

    scratch = temporary_beside(job_folder(job) / other.name)
    elsewhere = replace(other, scratch=scratch)
    try:
        with _blaming(other):
            copy = snapshot(elsewhere)
            ingested = ingest(elsewhere, copy, None)
        yield elsewhere, ingested, copy.digest
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _blaming(other: Job) -> Iterator[None]:
    try:
        yield
    except TenfoldError as error:
        raise type(error)(f"The checks need {other.name}: {error}") from None


def _distinct_values(ingested: Ingested, name: str, column: str) -> list[str]:
    from tenfold.quality.series import Column

    if column not in ingested.about.columns:
        raise ConfigError(
            f"tenfold.toml: `references` names {column!r}, but {name} has no such column.",
            suggest(column, ingested.about.columns),
        )
    values: set[str] = set()
    for part in ingested.parts:
        for batch in ingested.batches(part, [column]):
            own = Column(batch[column])
            values.update(own.labels[own.counts > 0])
    return sorted(values)
