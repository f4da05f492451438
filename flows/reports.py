"""The flows that look back at a stored run."""

from prefect import flow

from tenfold.config.project import open_project
from tenfold.flows.graph import build_models, check_data
from tenfold.flows.runner import ProjectTaskRunner
from tenfold.pipeline.pages import rebuild_reports
from tenfold.pipeline.verification import Verification, compare_runs, replay
from tenfold.registry.records import open_history


@flow(name="tenfold-report", persist_result=False)
def report(name: str | None = None, project: str = ".", *, run: str | None = None) -> list[str]:
    """Rebuilds reports from stored Parquet, and returns their paths within the project."""
    found = open_project(project)
    return [found.relative(path) for path in rebuild_reports(found, name, run)]


@flow(name="tenfold-verify", task_runner=ProjectTaskRunner(), persist_result=False)
def verify(name: str, project: str = ".", *, run: str | None = None) -> Verification:
    """Computes a run again from its stored input, in a scratch folder, and compares."""
    found = open_project(project)
    history = open_history(found, name)
    stored = history.find(run)
    with replay(found, history, stored) as again:
        if damage := again.damage:
            return damage
        data = check_data(again)
        trains = stored.summary.command == "run" and data.result().passed
        selection = build_models(again, data).result() if trains else None
        return compare_runs(again.job, history, stored, data.result(), selection)
