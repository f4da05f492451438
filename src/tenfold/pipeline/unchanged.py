"""Answering a run that has nothing to do, without pandas, Prefect or a lock."""

import time
from pathlib import Path

from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.errors import TenfoldError
from tenfold.pipeline.notification import notify
from tenfold.pipeline.result import Result, result_of
from tenfold.quality.clock import clock_state
from tenfold.registry.current import read_registry
from tenfold.registry.records import History, Run, history_of
from tenfold.stages.keys import fingerprint
from tenfold.stages.others import others_are_unchanged
from tenfold.stages.snapshot import input_digest, whole_with_its_parts
from tenfold.store.layout import index_path, report_path
from tenfold.store.views import latest_shows


def unchanged_result(job: Job, *, alert: bool = True) -> Result | None:
    """The last run's result, if running again would only repeat it."""
    if job.force or history_of(job).running_marker.exists():
        return None
    try:
        result = _repeat(job, history_of(job))
    except (TenfoldError, OSError):  # the run itself will repair or report it
        return None
    if result and alert:
        notify(job, result)
    return result


def _repeat(job: Job, history: History) -> Result | None:
    run = _same_run(job, history)
    if run is None or not _is_whole(job, history, run):
        return None
    result = result_of(job.project, run)
    if not run.summary.winners:
        return result
    current = read_registry(history).current
    if current == run.id:
        promoted_by_hand = replace(result, status="ok", reasons=["You promoted this run."])
        return result if run.summary.promoted else promoted_by_hand
    return result if not run.summary.promoted and current == run.judged_against else None


def _same_run(job: Job, history: History) -> Run | None:
    digest = None
    for run in history.newest_first():
        digest = digest or input_digest(job)
        if run.summary.status == "error" or run.stages["input"] != f"input/{digest}":
            return None
        if (run.summary.command, run.summary.experiment) == (job.command, not job.promote):
            times = run.summary.data.latest_times if run.summary.data else {}
            same_time = run.clock == clock_state(times, job.settings.checks, time.time())
            same = same_time and run.fingerprint == fingerprint(job, digest)
            same = same and bool(run.summary.against) == bool(job.against)
            return run if same and others_are_unchanged(job, run.stages) else None
    return None


def _is_whole(job: Job, history: History, run: Run) -> bool:
    for label in run.stages:
        if not whole_with_its_parts(history.folder / run.stages[label]):
            return False
    pages = report_path(job.project, job.name, run.id), index_path(job.project)
    return all(map(Path.is_file, pages)) and (
        job.command == "check" or not job.promote or latest_shows(history.folder, run.id)
    )
