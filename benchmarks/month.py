"""A synthetic month under `serve`: daily parts, late labels, a drift, a broken day and a kill."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from harness import TENFOLD, Row, agreed

DAYS, ROWS, LABELS_AFTER = 30, 250, 3
BROKEN_DAY, KILL_DAY, DRIFT_DAY = 10, 14, 19
SETTINGS = """
alerts.webhook = "http://127.0.0.1:{port}"

[datasets.churn]
path = "labelled/*.csv"
target = "left"
window = "4d"
settle = "0s"
schedule.every = "1s"
score = {{ path = "today.csv", output = "scores.parquet", settle = "0s", schedule.every = "1s" }}
"""


def customers(day: int) -> pd.DataFrame:
    """From the drift on, complaints drive leaving more than minutes do."""
    random = np.random.default_rng(day)
    minutes, complaints = random.gamma(9, 20, ROWS), random.poisson(1.5, ROWS)
    weights = (0.015, 1.6) if day >= DRIFT_DAY else (0.05, 0.1)
    odds = weights[0] * (minutes - 180) + weights[1] * (complaints - 1.5) - 0.5
    return pd.DataFrame(
        {
            "customer_id": [f"c{day:02}{row:03}" for row in range(ROWS)],
            "day": f"2024-03-{day:02}",
            "minutes": minutes.round(1),
            "complaints": complaints,
            "plan": random.choice(["basic", "plus", "pro"], ROWS),
            "left": np.where(random.logistic(size=ROWS) < odds, "yes", "no"),
        }
    )


@contextmanager
def webhook(alerts: list[str]) -> Iterator[int]:
    class Hook(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            alerts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


class Month:
    def __init__(self, root: Path) -> None:
        self.root, self.store = root, root / "data/processed/churn"
        self.outputs: set[tuple[str, str, int]] = set()  # first customer, model's run, rows

    def put(self, name: str, frame: pd.DataFrame) -> None:
        (self.root / name).parent.mkdir(exist_ok=True)
        frame.to_csv(self.root / ".arriving", index=False)
        (self.root / ".arriving").replace(self.root / name)

    def records(self, kind: str) -> list[dict]:
        return [json.loads(path.read_text()) for path in sorted(self.store.glob(f"{kind}/0*.json"))]

    def wait(self, condition: Callable[[], object]) -> None:
        """Meanwhile it reads the output, as a consumer would."""
        deadline = time.monotonic() + 180
        while not condition():
            agreed(time.monotonic() < deadline, "a day ends within three minutes")
            if (self.root / "scores.parquet").exists():
                table = pd.read_parquet(self.root / "scores.parquet")
                self.outputs.add((table["customer_id"][0], *set(table["model_run"]), len(table)))
            time.sleep(0.1)

    def kill_the_run(self, serve: psutil.Process) -> None:
        self.wait((self.store / ".running").exists)
        lock = str(self.store / ".lock")
        for process in serve.children(recursive=True):
            with suppress(psutil.Error):
                if any(file.path == lock for file in process.open_files()):
                    process.kill()

    def live(self, day: int, serve: psutil.Process) -> None:
        def trained() -> int:
            return sum(bool(run["summary"]["winners"]) for run in self.records("runs"))

        before, batches = trained(), len(self.records("batches"))
        self.put(f"labelled/{day - LABELS_AFTER:02}.csv", customers(day - LABELS_AFTER))
        if day == KILL_DAY:
            self.kill_the_run(serve)
        self.wait(lambda: trained() > before and not (self.store / ".running").exists())
        today = customers(day).drop(columns="left")
        today["minutes"] *= 60 if day == BROKEN_DAY else 1
        self.put("today.csv", today)

        def settled() -> bool:
            if day == BROKEN_DAY:
                return any(
                    b["status"] == "failed_checks" for b in self.records("batches")[batches:]
                )
            return any(first == f"c{day:02}000" for first, *_ in self.outputs)

        self.wait(settled)


def simulate(root: Path) -> list[Row]:
    alerts: list[str] = []
    month, start = Month(root), time.perf_counter()
    with webhook(alerts) as port:
        (root / "tenfold.toml").write_text(SETTINGS.format(port=port))
        month.put("labelled/01.csv", customers(1))
        month.put("today.csv", customers(1 + LABELS_AFTER).drop(columns="left"))
        subprocess.run([*TENFOLD, "run", "--quiet"], cwd=root, check=True)
        serve = psutil.Popen([*TENFOLD, "serve", "--port", "0", "--quiet"], cwd=root)
        try:
            for day in range(2 + LABELS_AFTER, DAYS + 1):
                month.live(day, serve)
        finally:
            serve.terminate()
            serve.wait()
    runs = [record["summary"] for record in month.records("runs")]
    promoted = {run["id"] for run in runs if run["status"] == "ok"}
    whole = all(run in promoted and rows == ROWS for _, run, rows in month.outputs)
    broken = any(first == f"c{BROKEN_DAY:02}000" for first, *_ in month.outputs)
    told = [sum(words in each for each in alerts) for words in ("refused", "killed", "fell short")]
    print(*alerts, sep="\n\n", file=sys.stderr)
    agreed(whole and not broken and all(told), "whole outputs of known models, and three alerts")
    story = "{} for the broken day, {} for the kill, {} for the drift".format(*told)
    held = sum(run["status"] == "held" for run in runs)
    return [
        Row(
            "Outputs seen", len(month.outputs), unit="", agreement="each whole, from a promoted run"
        ),
        Row("Runs promoted", len(promoted), unit="", agreement=f"{held} held"),
        Row("Alerts", len(alerts), unit="", agreement=story),
        Row("The whole month", time.perf_counter() - start),
    ]


def measure() -> list[Row]:
    with TemporaryDirectory() as folder:
        return simulate(Path(folder).resolve())
