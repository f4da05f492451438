"""The process in which `tenfold serve` runs one flow run. It is a warm child if it can be."""

import logging
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from tenfold.runtime.children import Lifeline
from tenfold.runtime.scheduler.protocol import CAUSE_PREFIX, FAILED_AND_TOLD, UNTOLD_ERROR
from tenfold.runtime.warm.client import run_warm

ON_SCHEDULE = "on-schedule"
log = logging.getLogger(__name__)


def main(lifeline: Lifeline, *arguments: str) -> int:
    """It may end at any moment, since the next run resumes from its finished stages."""
    lifeline.watch()
    status = run_warm(Path(arguments[0]), f"{__name__}:run", arguments)
    return run(arguments) if status is None else status


def run(arguments: Sequence[str]) -> int:
    from tenfold.errors import describe_error

    handler, everything = logging.StreamHandler(), logging.getLogger("tenfold")
    handler.setLevel(logging.INFO)
    everything.addHandler(handler)
    everything.setLevel(logging.INFO)
    everything.propagate = False
    try:
        return 0 if _run(*arguments) == "ok" else FAILED_AND_TOLD
    except Exception as error:
        print(CAUSE_PREFIX + describe_error(error), file=sys.stderr)
        return UNTOLD_ERROR


def _run(root: str, name: str, command: str, flow_run_id: str, origin: str) -> str:
    from uuid import UUID

    from tenfold.config.job import make_job
    from tenfold.config.project import open_project
    from tenfold.pipeline.batches import BatchResult, unchanged_batch
    from tenfold.pipeline.result import Result
    from tenfold.pipeline.unchanged import unchanged_result
    from tenfold.runtime.connection import connect
    from tenfold.runtime.imports import importing

    project = open_project(root)
    same: Result | BatchResult | None = None
    if origin == ON_SCHEDULE:
        scores = command == "score"
        same = (
            unchanged_batch(project, name) if scores else unchanged_result(make_job(project, name))
        )
    with connect(project, own_process=True) as server:
        if same:
            server.ready()
            from tenfold.runtime.flow_runs import end_as_unchanged

            last = f"batch {same.batch}" if isinstance(same, BatchResult) else f"run {same.run}"
            end_as_unchanged(project, UUID(flow_run_id), last, same.status)
            return same.status
        with importing():
            from tenfold.flows.schedule import run_scheduled
        server.ready()
        result = run_scheduled(project, name, command, UUID(flow_run_id))
    parts = (
        time.strftime("%Y-%m-%d %H:%M:%S"),
        f"{command} {name}: {result.status}.",
        *result.reasons,
    )
    log.info("%s", " ".join(parts))
    return result.status
