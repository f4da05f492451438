"""The process in which `tenfold serve` runs one flow run."""

import logging
import time
from uuid import UUID

from tenfold.cli.output import showing_progress
from tenfold.config.project import open_project
from tenfold.errors import TenfoldError, describe_error
from tenfold.runtime.children import Lifeline
from tenfold.runtime.connection import connect
from tenfold.runtime.imports import importing

log = logging.getLogger(__name__)


def main(lifeline: Lifeline, root: str, name: str, flow_run_id: str) -> None:
    """It may end at any moment, since the next run resumes from its finished stages."""
    with showing_progress():
        try:
            _run(root, name, UUID(flow_run_id))
        except (TenfoldError, OSError) as error:
            log.error("%s: %s", name, describe_error(error))
            raise SystemExit(2) from None


def _run(root: str, name: str, flow_run_id: UUID) -> None:
    project = open_project(root)
    with connect(project) as server:
        with importing():
            from tenfold.flows.schedule import run_scheduled
        server.ready()
        result = run_scheduled(project, name, flow_run_id)
    parts = time.strftime("%Y-%m-%d %H:%M:%S"), f"{name}: {result.status}.", *result.reasons
    log.info("%s", " ".join(parts))
