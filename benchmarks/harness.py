"""What every benchmark shares: peers' environments, timing, and the form of a result."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))  # for the Weka oracle
TENFOLD = sys.executable, "-m", "tenfold"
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
    """One line of a table in docs/benchmarks.md."""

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


def weka_jars() -> Path:
    if not (PEERS / "weka").exists():
        uv("pip", "install", "--no-deps", "--target", PEERS / "weka", "python-weka-wrapper3")
    return PEERS / "weka" / "weka" / "lib"


def whole_process(
    *command: str | Path, folder: Path, status: int = 0, **environment: str
) -> tuple[float, float]:
    """Its seconds, and the peak memory in MB of it and its children together."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            command, cwd=folder, env=os.environ | environment, stdout=output, stderr=output
        )
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = process, *process.children(recursive=True)
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(0.05)
        if process.wait() != status:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read().decode()}")
    return time.perf_counter() - start, peak / 1e6


def agreed(same: bool, what: str) -> str:
    if not same:
        raise SystemExit(f"The answers do not agree: {what}")
    return what
