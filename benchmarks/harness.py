"""What every benchmark shares: peers' environments, timing, and the form of a result."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(os.environ.get("TENFOLD_PEERS", Path(__file__).parent / ".peers")).resolve()
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}
os.environ.update(NO_TELEMETRY)


@dataclass(frozen=True)
class Row:
    """One line of the table. Each benchmark module has `measure() -> list[Row]`."""

    job: str
    ours: float
    peer_name: str | None = None
    peer: float | None = None
    unit: str = "s"  # "s", "MB", or a metric's name
    agreement: str = ""  # what was compared between the answers, and how it came out


def real_data() -> Path:
    if "TENFOLD_TEST_DATA" not in os.environ:
        raise SystemExit("Set TENFOLD_TEST_DATA to the folder of public data sets.")
    return Path(os.environ["TENFOLD_TEST_DATA"]).resolve()


def uv(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of a peer's own environment, which is made on first use."""
    python = PEERS / name / "bin" / "python"
    if not python.exists():
        uv("venv", "--python", sys.executable, PEERS / name)
    uv("pip", "install", "--compile-bytecode", "--python", python, *requirements)
    return python


def best_time(job: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)
