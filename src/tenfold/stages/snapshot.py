"""Taking a copy of the input, once nothing is writing to it. Every later stage reads the copy."""

import logging
import time
from pathlib import Path

from tenfold.config.job import Job
from tenfold.config.values import seconds
from tenfold.errors import DataError, TransientError
from tenfold.readers.inputs import input_files
from tenfold.stages.keys import job_folder
from tenfold.store.files import hash_file, hash_value
from tenfold.store.stages import Stage, find_stage, store_files

log = logging.getLogger(__name__)
_PATIENCE_SECONDS = 20
_POLL_SECONDS = 0.25


def source_files(job: Job) -> dict[str, Path]:
    try:
        return input_files(job.source, job.settings.read)
    except DataError as error:
        raise DataError(str(error).replace(str(job.source), job.settings.path)) from None


def input_digest(job: Job) -> str:
    """The digest that a snapshot of the input would have."""
    files = source_files(job)
    return hash_value({f"files/{name}": hash_file(path) for name, path in files.items()})


def snapshot(job: Job) -> Stage:
    folder = job_folder(job) / "input"
    if known := find_stage(folder / input_digest(job)):
        return known
    settled = _wait_until_settled(job)
    copy = store_files(folder, source_files(job))
    if _state(job) != settled:
        raise TransientError(f"{job.settings.path} changed while it was being read.")
    return copy


def _state(job: Job) -> dict[Path, tuple[int, int]]:
    stats = {path.resolve(): path.stat() for path in source_files(job).values()}
    return {path: (stat.st_size, stat.st_mtime_ns) for path, stat in stats.items()}


def _wait_until_settled(job: Job) -> dict[Path, tuple[int, int]]:
    settle = seconds(job.settings.settle)
    deadline = time.monotonic() + settle + _PATIENCE_SECONDS
    state, since = _state(job), time.monotonic()
    while True:
        newest = max((modified for _, modified in state.values()), default=0) / 1e9
        # Watching counts too, for a file whose clock runs ahead of ours.
        quiet_for = max(time.time() - newest, time.monotonic() - since)
        if quiet_for >= settle and not _open_for_writing(set(state)):
            return state
        if time.monotonic() > deadline:
            raise TransientError(
                f"{job.settings.path} is still being written.", "Run again when it is complete."
            )
        log.debug("%s: waiting for %s to be complete", job.name, job.settings.path)
        time.sleep(_POLL_SECONDS)
        if (now := _state(job)) != state:
            state, since = now, time.monotonic()


def _open_for_writing(paths: set[Path]) -> bool:
    """Catches a writer that has stalled. Only Linux tells how a file was opened."""
    import psutil

    if not psutil.LINUX:
        return False
    names = set(map(str, paths))
    return any(
        file.path in names and file.mode != "r"
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
    )
