"""The flows that take a data set through its stages."""

from typing import Any

import msgspec
from prefect import flow

from tenfold import tasks
from tenfold.config.job import Job, open_job
from tenfold.flows.graph import build_models, check_data
from tenfold.flows.runner import ProjectTaskRunner
from tenfold.pipeline.attempt import attempt
from tenfold.pipeline.result import Result
from tenfold.quality.results import Validated
from tenfold.runtime.artifacts import publish
from tenfold.runtime.telemetry import silence_telemetry
from tenfold.store.stages import open_stage


class RunFailedError(Exception):
    """Ends a flow run as Failed. `result` has the status, the reasons and the report."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"{result.name}: {result.status}. {' '.join(result.reasons)}".strip())
        self.result = result


@flow(name="tenfold-retrain", task_runner=ProjectTaskRunner(), persist_result=False)
def retrain(
    name: str,
    project: str = ".",
    *,
    target: str | None = None,
    models: list[str] | None = None,
    folds: int | None = None,
    seed: int | None = None,
    group: str | None = None,
    time: str | None = None,
    ignore: list[str] | None = None,
    metric: str | None = None,
    promote: bool = True,
    force: bool = False,
) -> Result:
    """Checks a data set, trains and evaluates its models, and promotes the best if it may.

    The parameters are those of `tenfold.run`.
    """
    silence_telemetry()
    protocol = {"folds": folds, "seed": seed, "group": group, "time": time, "metric": metric}
    job = open_job(
        name,
        project,
        target=target,
        models=models,
        ignore=ignore,
        promote=promote,
        force=force,
        **protocol,
    )
    with attempt(job) as run:
        if run.is_needed:
            data = check_data(run)
            if data.result().passed:
                selection = build_models(run, data)
                verdict = tasks.gate.submit(job, data, selection)
                verdict.result()
                reported = tasks.report.submit(job, data, selection, verdict)
                reported.result()
                run.outcome = tasks.promote.submit(job, reported, verdict).result()
            else:
                run.outcome = tasks.report.submit(job, data).result()
    return finish(job, run.result)


@flow(name="tenfold-check", task_runner=ProjectTaskRunner(), persist_result=False)
def check(
    name: str, project: str = ".", *, target: str | None = None, force: bool = False
) -> Result:
    """Ingests and validates a data set."""
    silence_telemetry()
    job = open_job(name, project, "check", target=target, force=force)
    with attempt(job) as run:
        if run.is_needed:
            run.outcome = tasks.report.submit(job, check_data(run)).result()
    return finish(job, run.result)


def finish(job: Job, result: Result) -> Result:
    """Shows the result in Prefect, and fails the flow run unless all is well."""
    checks: list[dict[str, Any]] = []
    if "validate" in result.stages:
        folder = job.project.root / result.stages["validate"].path
        checks = open_stage(folder, checked=False).view(Validated).checks.to_dict("records")
    scores = [score for score in msgspec.to_builtins(result.metrics) if score["protocol"] == "cv"]
    publish(result.name, result.status, result.reasons, checks, scores)
    if result.status != "ok":
        raise RunFailedError(result)
    return result
