"""Taking a copy of the input, which every later stage reads in its place. Light to import.

One local file, or a folder that is one data set, is a stage with its `files/`. Any other input is
such a stage for each part, which later versions share, and one that lists them.
"""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.config.source import last_name
from tenfold.sources.local import LocalFiles
from tenfold.sources.opening import open_source
from tenfold.sources.protocol import Place, Source, SourcePart, parts_digest
from tenfold.sources.retries import retried
from tenfold.stages.keys import job_folder
from tenfold.store.ignore import keep_out_of_git
from tenfold.store.locks import locked
from tenfold.store.stages import (
    Manifest,
    Stage,
    find_stage,
    open_stage,
    remove_stage,
    store_files,
    store_manifest,
)

if TYPE_CHECKING:
    import pandas as pd

_KIND = "input"


class CopiedPart(msgspec.Struct, frozen=True):
    place: Place
    copy: Stage

    @property
    def path(self) -> Path:
        """The file or folder to read. The others of a copy are its companions."""
        entries = [name.split("/")[1] for name in self.copy.manifest.files]
        entry = self.place.name if self.place.name in entries else entries[0]
        return self.copy.path / "files" / entry


def copied_parts(job: Job, stored: Stage) -> list[CopiedPart]:
    if not stored.manifest.uses:
        return [CopiedPart(Place(job.source.name), stored)]
    folders = (stored.path.parents[1] / each for each in stored.manifest.uses)
    copies = (open_stage(folder, checked=False) for folder in folders)
    return list(map(CopiedPart, stored.facts(list[Place]), copies))


def input_name(job: Job) -> str:
    """What a run's record calls its input."""
    if job.input and (stored := find_stage(job_folder(job) / _KIND / job.input)):
        first = stored.facts(list[Place])[0] if stored.manifest.uses else None
        if first and first.first_row:
            return first.name
    if job.settings.sql:
        return job.settings.label
    is_plain = not job.settings.is_remote and job.source.exists()
    return job.source.name if is_plain else last_name(job.settings.path) or job.settings.label


def require_input(job: Job) -> None:
    """Raises if an input on this machine is not there."""
    if not job.input and isinstance(source := _source(job), LocalFiles):
        source.files()


def input_digest(job: Job) -> str:
    """The digest that a snapshot of the input would have. It is quick once the job is `pinned`."""
    if job.input:
        return job.input
    return snapshot(job).digest if job.settings.is_remote else _source(job).digest()


def pinned(job: Job, *, lock: bool = True) -> Job:
    """The job with its database or address read into the store, so that it is read only once."""
    if job.input or not job.settings.is_remote:
        return job
    return replace(job, input=_store_before_the_run(job, _source(job), lock))


def store_frame(job: Job, frame: pd.DataFrame) -> str:
    """Gives the key for `Job.input`."""
    from tenfold.sources.frames import Frame

    return _store_before_the_run(job, Frame(frame), lock=True)


def snapshot(job: Job) -> Stage:
    folder = job_folder(job) / _KIND
    if job.input:
        return open_stage(folder / Path(job.input).name)
    source = _source(job)
    known = isinstance(source, LocalFiles) and whole_with_its_parts(folder / source.digest())
    return known or retried(lambda: _store(job, source))


def whole_with_its_parts(path: Path) -> Stage | None:
    stage = find_stage(path)
    whole = stage and all(find_stage(path.parents[1] / each) for each in stage.manifest.uses)
    return stage if whole else None


def _source(job: Job) -> Source:
    return open_source(job.settings, job.project.root, job.settings.read)


def _store_before_the_run(job: Job, source: Source, lock: bool) -> str:
    with locked(job_folder(job)) if lock else nullcontext():
        keep_out_of_git(job.project, job.name)
        return retried(lambda: _store(job, source)).digest


def _store(job: Job, source: Source) -> Stage:
    folder, parts, copies = job_folder(job) / _KIND, [], []
    earlier = set(folder.glob("*"))
    for part in source.parts():
        copies.append(_copy(job, part, folder))
        parts.append(part.mark(copies[-1].digest))
    if isinstance(source, LocalFiles) and not parts[0].place.among_files:
        return copies[0]
    digest = parts_digest(parts)
    if known := whole_with_its_parts(folder / digest):
        # A query's rows in another order: the first order stays, and this copy is not needed.
        for path in {copy.path for copy in copies} - earlier:
            if f"{_KIND}/{path.name}" not in known.manifest.uses:
                remove_stage(path)
        return known
    places = msgspec.to_builtins([part.place for part in parts])
    uses = [f"{_KIND}/{copy.path.name}" for copy in copies]
    return store_manifest(folder, Manifest({}, digest, places, uses=uses))


def _copy(job: Job, part: SourcePart, folder: Path) -> Stage:
    key = part.content() if part.content else part.version
    if key and (known := find_stage(folder / key)):
        return known
    return store_files(folder, part.files(job.settings.read), part.version)
