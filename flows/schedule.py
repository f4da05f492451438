"""The flows that `tenfold serve` runs on a schedule."""

from contextlib import nullcontext
from typing import Any
from uuid import UUID

from prefect import Flow, get_client

from tenfold import flows
from tenfold.config.project import Project
from tenfold.pipeline.batches import BatchResult
from tenfold.pipeline.result import Result
from tenfold.runtime.flow_runs import explaining_server_errors, run_pending
from tenfold.stages.processes import forked_workers

FLOWS: dict[str, Flow[..., Any]] = {"run": flows.retrain, "score": flows.score}


def run_scheduled(
    project: Project, name: str, command: str, flow_run_id: UUID
) -> Result | BatchResult:
    """The flow's result, also if it is not `ok`."""
    with forked_workers(project.settings) if command == "run" else nullcontext():
        with explaining_server_errors(project), get_client(sync_client=True) as client:
            flow_run = client.read_flow_run(flow_run_id)
        parameters = flow_run.parameters | {"name": name, "project": str(project.root)}
        try:
            return run_pending(project, FLOWS[command], flow_run, parameters)
        except flows.RunFailedError as failure:
            return failure.result
