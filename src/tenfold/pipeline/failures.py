"""Making a failure show everywhere, when it came before a flow could run or ended one."""

import time
from contextlib import ExitStack, suppress
from typing import Literal

from tenfold.config.job import Command, Job
from tenfold.config.project import Project
from tenfold.config.settings import DatasetSettings
from tenfold.errors import describe_error
from tenfold.pipeline.batches import BatchResult, failed_batch, record_batch
from tenfold.pipeline.notification import notify
from tenfold.pipeline.record import record_error
from tenfold.pipeline.result import Result
from tenfold.registry.batches import batches_of
from tenfold.registry.records import History, history_of
from tenfold.store.ignore import keep_out_of_git
from tenfold.store.layout import dataset_folder
from tenfold.store.locks import is_locked, locked

REPORTED = " reported"


def record_failure(
    project: Project, name: str, cause: str, command: Command | Literal["score"] = "run"
) -> Result | BatchResult:
    """Records an error, writes the index and alerts. The same cause again adds nothing."""
    if command == "score":
        return record_scoring_failure(project, name, cause)
    settings = project.settings.datasets.get(name, DatasetSettings())
    return record_job_failure(Job(project, name, settings, command), cause)


def record_scoring_failure(project: Project, name: str, cause: str) -> BatchResult:
    with ExitStack() as stack:
        with suppress(OSError):  # the alert is still sent
            stack.enter_context(locked(batches_of(History(dataset_folder(project, name))).folder))
        return record_batch(project, name, failed_batch(project, name, cause))


def record_job_failure(job: Job, cause: str) -> Result:
    try:
        with locked(history_of(job).folder):
            keep_out_of_git(job.project, job.name)
            result = record_error(job, time.time(), None, cause)
    except OSError as error:
        result = Result(name=job.name, status="error", reasons=[cause, describe_error(error)])
    notify(job, result)
    return result


def excuse_crash(project: Project, name: str) -> None:
    """Lets the next run resume a killed or cancelled one, with no second alert."""
    history = History(dataset_folder(project, name))
    with suppress(OSError):
        if history.running_marker.exists() and not is_locked(history.folder):
            note = history.running_marker.read_text(errors="replace")
            history.running_marker.write_text(note.removesuffix(REPORTED) + REPORTED)
