"""The order of the stages, as ordinary Prefect flows."""

from tenfold.runtime.telemetry import silence_telemetry

silence_telemetry()

from tenfold.config.job import Job, open_job  # noqa: E402
from tenfold.flows.graph import build_models, check_data  # noqa: E402
from tenfold.flows.reports import report, verify  # noqa: E402
from tenfold.flows.scoring import score  # noqa: E402
from tenfold.flows.training import RunFailedError, check, retrain  # noqa: E402
from tenfold.pipeline.attempt import attempt  # noqa: E402

__all__ = [
    "Job",
    "RunFailedError",
    "attempt",
    "build_models",
    "check",
    "check_data",
    "open_job",
    "report",
    "retrain",
    "score",
    "verify",
]
