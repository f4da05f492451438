"""The order of the stages, written once. Any flow can submit these two parts of the graph."""

from collections.abc import Sequence
from typing import Any

from prefect.futures import PrefectFuture, wait

from tenfold import tasks
from tenfold.errors import DataError
from tenfold.pipeline.attempt import Attempt
from tenfold.pipeline.progress import CheckedData, Selection
from tenfold.stages.evaluate import forget_splits, plan_work, splits_to_spread
from tenfold.stages.ingest import parts_to_read
from tenfold.stages.others import reads_others
from tenfold.stages.validate import parts_to_profile


def check_data(run: Attempt) -> PrefectFuture[CheckedData]:
    """Submits `ingest` and `validate`, and waits. The result's `passed` is the checks' verdict."""
    job = run.job
    # Called and not submitted: a source and its secrets may be on this machine alone.
    stored = run.stored or tasks.snapshot(job)
    current = run.precedents.ingested
    reads = [tasks.ingest_parts.submit(job, each) for each in parts_to_read(job, stored, current)]
    _finish(reads)
    ingested = tasks.ingest.submit(job, stored, current, reads)
    _finish([ingested])
    keys, other = tasks.read_others(job, run.started) if reads_others(job) else (None, None)
    bundles = parts_to_profile(job, ingested.result())
    parts = [tasks.validate_parts.submit(job, ingested, bundle) for bundle in bundles]
    _finish(parts)
    reference = other or run.drift_reference(stored)
    data = tasks.validate.submit(job, stored, ingested, reference, run.started, keys, parts)
    run.data = data.result()
    return data


def build_models(run: Attempt, data: PrefectFuture[CheckedData]) -> PrefectFuture[Selection]:
    """Submits `prepare`, then `evaluate` and `train` for each model, then `select`, and waits."""
    job = run.job
    if not data.result().passed:
        raise DataError("The data failed its checks, so no model is built from it.")
    prepared = tasks.prepare.submit(job, data, run.precedents.prepared)
    works = plan_work(job, data.result().ingested, prepared.result())

    # Stage by stage and not model by model, since a task that waits for another takes up a worker.
    splits = [
        [tasks.evaluate_split.submit(work, s, wait_for=[prepared]) for s in splits_to_spread(work)]
        for work in works
    ]
    scores = [
        tasks.evaluate.submit(work, own, wait_for=[prepared])
        for work, own in zip(works, splits, strict=True)
    ]
    models = [tasks.train.submit(work, own) for work, own in zip(works, scores, strict=True)]
    _finish([*(split for own in splits for split in own), *scores, *models])
    forget_splits(job)

    selection = tasks.select.submit(job, models)
    _finish([selection])
    return selection


def _finish(futures: Sequence[PrefectFuture[Any]]) -> None:
    """Raises the first task's own error, but only once none is writing any more."""
    wait(list(futures))
    for future in futures:
        future.result()
