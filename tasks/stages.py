"""The tasks. They pass small references to stored stages, never frames."""

import errno
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from tenfold.config.job import Job
from tenfold.errors import TransientError
from tenfold.pipeline import steps
from tenfold.pipeline.conclusion import conclude
from tenfold.pipeline.ledger import Ledger
from tenfold.pipeline.result import Result
from tenfold.pipeline.snapshot import take_snapshot
from tenfold.pipeline.steps import ModelWork
from tenfold.problems.design import Split
from tenfold.store.stages import Stage

_PASSING_FAULTS = {errno.EIO, errno.EAGAIN, errno.EBUSY, errno.ESTALE, errno.ETIMEDOUT}


def _is_transient(task: Any, task_run: Any, state: Any) -> bool:
    error = state.data
    passing = isinstance(error, OSError) and error.errno in _PASSING_FAULTS
    return passing or isinstance(error, TransientError)


# Prefect's cache misses changes to files and to called code, and pickles results, so stages are
# reused by their content keys instead.
_OPTIONS: dict[str, Any] = {
    "cache_policy": NO_CACHE,
    "persist_result": False,
    "retries": 2,
    "retry_delay_seconds": [1, 5],
    "retry_condition_fn": _is_transient,
}


@task(task_run_name="ingest", **_OPTIONS)
def ingest(job: Job) -> tuple[Stage, Stage]:
    snapshot = take_snapshot(job)
    return snapshot, steps.ingest(job, snapshot)


@task(task_run_name="validate", **_OPTIONS)
def validate(job: Job, ingested: Stage, reference: Stage | None, now: float) -> Stage:
    return steps.validate(job, ingested, reference, now)


@task(task_run_name="preprocess", **_OPTIONS)
def preprocess(job: Job, ingested: Stage, validated: Stage) -> Stage:
    return steps.preprocess(job, ingested, validated)


@task(task_run_name="train {work.plan.name}", **_OPTIONS)
def train(work: ModelWork) -> Stage:
    return steps.train(work)


@task(task_run_name="evaluate {work.plan.name}, {split.protocol} {split.fold}", **_OPTIONS)
def evaluate_split(work: ModelWork, split: Split) -> Stage:
    return steps.evaluate_split(work, split)


@task(task_run_name="evaluate {work.plan.name}", **_OPTIONS)
def evaluate(work: ModelWork, parts: list[Stage]) -> Stage:
    return steps.evaluate(work, parts)


@task(task_run_name="report", **_OPTIONS)
def report(ledger: Ledger) -> Result:
    return conclude(ledger)
