"""The order of the stages, as ordinary Prefect flows."""

from tenfold.runtime.telemetry import silence_telemetry

silence_telemetry()

from tenfold.flows.reporting import report  # noqa: E402
from tenfold.flows.training import check, retrain  # noqa: E402

__all__ = ["check", "report", "retrain"]
