"""The flow that rebuilds reports."""

from prefect import flow

from tenfold.config.project import open_project
from tenfold.pipeline.pages import rebuild_reports


@flow(name="tenfold-report", persist_result=False)
def report(name: str | None = None, project: str = ".", *, run: str | None = None) -> list[str]:
    """Rebuilds reports from stored Parquet, and returns their paths within the project."""
    found = open_project(project)
    return [found.relative(path) for path in rebuild_reports(found, name, run)]
