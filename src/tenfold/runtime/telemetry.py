"""Prefect and Great Expectations report usage unless told otherwise."""

import os

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",  # the server ignores DO_NOT_TRACK
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "GX_ANALYTICS_ENABLED": "false",
}


def silence_telemetry() -> None:
    """Call this before importing either library."""
    os.environ.update(NO_TELEMETRY)
