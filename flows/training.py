"""The flows that take a data set through its stages."""

from typing import Any

import msgspec
from prefect import flow

from tenfold.config.job import make_job
from tenfold.config.project import open_project
from tenfold.pipeline import steps
from tenfold.pipeline.attempt import attempt
from tenfold.pipeline.ledger import Ledger
from tenfold.pipeline.result import Result
from tenfold.pipeline.threads import one_blas_thread
from tenfold.runtime.artifacts import publish
from tenfold.runtime.runners import task_runner
from tenfold.runtime.telemetry import silence_telemetry
from tenfold.store.stages import open_stage
from tenfold.tasks import stages


class RunFailedError(Exception):
    """Ends a flow run as Failed. `result` has the status, the reasons and the report."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"{result.name}: {result.status}. {' '.join(result.reasons)}".strip())
        self.result = result


@flow(name="tenfold-retrain", persist_result=False)
def retrain(
    name: str,
    project: str = ".",
    *,
    target: str | None = None,
    models: list[str] | None = None,
    folds: int | None = None,
    seed: int | None = None,
    force: bool = False,
) -> Result:
    """Checks a data set, trains and evaluates its models, and promotes the best if it may."""
    silence_telemetry()
    job = make_job(
        open_project(project),
        name,
        target=target,
        models=models,
        folds=folds,
        seed=seed,
        force=force,
    )
    return _finish(project, attempt(job, _all_stages))


@flow(name="tenfold-check", persist_result=False)
def check(
    name: str, project: str = ".", *, target: str | None = None, force: bool = False
) -> Result:
    """Ingests and validates a data set."""
    silence_telemetry()
    job = make_job(open_project(project), name, "check", target=target, force=force)
    return _finish(project, attempt(job, _all_stages))


def _all_stages(ledger: Ledger) -> Result:
    job = ledger.job
    snapshot, ingested = stages.ingest(job)
    ledger.add("input", snapshot)
    ledger.add("ingest", ingested)
    reference = ledger.drift_reference()
    validated = ledger.add("validate", stages.validate(job, ingested, reference, ledger.started))
    with one_blas_thread():
        if job.command == "run" and ledger.passed:
            prepared = ledger.add("preprocess", stages.preprocess(job, ingested, validated))
            _train_and_evaluate(ledger, steps.plan_work(job, ingested, prepared))
        return stages.report(ledger)


def _train_and_evaluate(ledger: Ledger, works: list[steps.ModelWork]) -> None:
    with task_runner(ledger.job.project.settings) as runner:
        trained = [runner.submit(stages.train, {"work": work}) for work in works]
        parts = [
            [
                runner.submit(stages.evaluate_split, {"work": work, "split": split})
                for split in steps.splits_to_spread(work)
            ]
            for work in works
        ]
        evaluated = [
            runner.submit(stages.evaluate, {"work": work, "parts": [p.result() for p in splits]})
            for work, splits in zip(works, parts, strict=True)
        ]
        for work, model, scores in zip(works, trained, evaluated, strict=True):
            ledger.add_model(work.plan, model.result(), scores.result())
    steps.forget_splits(ledger.job)


def _finish(project: str, result: Result) -> Result:
    checks: list[dict[str, Any]] = []
    if "validate" in result.stages:
        folder = open_project(project).root / result.stages["validate"].path
        checks = open_stage(folder, checked=False).table("checks").to_dict("records")
    scores = [score for score in msgspec.to_builtins(result.metrics) if score["protocol"] == "cv"]
    publish(result.name, result.status, result.reasons, checks, scores)
    if result.status != "ok":
        raise RunFailedError(result)
    return result
