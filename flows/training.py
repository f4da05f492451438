"""The flows that take a data set through its stages."""

from typing import Any

from prefect import flow

from tenfold import tasks
from tenfold.config.job import Job, open_job
from tenfold.flows.graph import build_models, check_data
from tenfold.flows.runner import ProjectTaskRunner
from tenfold.pipeline.attempt import attempt
from tenfold.pipeline.batches import BatchResult
from tenfold.pipeline.result import Result
from tenfold.runtime.artifacts import publish_result
from tenfold.runtime.run_logs import forwarding_logs
from tenfold.runtime.telemetry import silence_telemetry


class RunFailedError(Exception):
    """Ends a flow run as Failed. `result` has the status, the reasons and the report."""

    def __init__(self, result: Result | BatchResult) -> None:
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
    input: str | None = None,
) -> Result:
    """Checks a data set, trains and evaluates its models, and promotes the best if it may.

    The parameters are those of `tenfold.run`. `input` is the key of a frame that it has stored.
    """
    silence_telemetry()
    protocol: dict[str, Any] = {
        "folds": folds,
        "seed": seed,
        "group": group,
        "time": time,
        "metric": metric,
    }
    job = open_job(
        name,
        project,
        target=target,
        models=models,
        ignore=ignore,
        promote=promote,
        force=force,
        input=input,
        **protocol,
    )
    with forwarding_logs(), attempt(job) as run:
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
    name: str,
    project: str = ".",
    *,
    target: str | None = None,
    against: str | None = None,
    force: bool = False,
    input: str | None = None,
) -> Result:
    """Ingests and validates a data set."""
    silence_telemetry()
    job = open_job(name, project, "check", target=target, against=against, force=force, input=input)
    with forwarding_logs(), attempt(job) as run:
        if run.is_needed:
            run.outcome = tasks.report.submit(job, check_data(run)).result()
    return finish(job, run.result)


def finish(job: Job, result: Result) -> Result:
    """Shows the result in Prefect, and fails the flow run unless all is well."""
    publish_result(job.project, result)
    if result.status != "ok":
        raise RunFailedError(result)
    return result
