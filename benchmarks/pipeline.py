"""Whole commands, beside a stock Prefect and Great Expectations script, and beside DVC."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import TENFOLD, Row, best_time, peer_python
from warm import beside_serve

STOCK = Path(__file__).resolve().parent / "stock"
ZOO_JOB = "run", "zoo", "--model", "bernoulli_nb", "--model", "extra_trees", "--folds", "10"


def measure() -> list[Row]:
    with TemporaryDirectory() as temporary:
        ours, theirs = Path(temporary) / "tenfold", Path(temporary) / "stock"
        _run(Path(temporary), *TENFOLD, "init", ours)
        shutil.copytree(STOCK / "dvc", theirs)
        shutil.copy(ours / "data" / "raw" / "zoo.data", theirs)
        rows = [
            _zoo_job(ours, theirs, "first run ever", first=True),
            _zoo_job(ours, theirs, "used database"),
        ]
        with beside_serve(ours, _environment(ours)):
            rows.append(_zoo_job(ours, theirs, "beside `serve`"))
        return [
            *rows,
            _nothing_changed(ours, theirs),
            Row("`tenfold --help`", best_time(lambda: _run(ours, *TENFOLD, "--help"), 10)),
        ]


def _zoo_job(ours: Path, theirs: Path, case: str, *, first: bool = False) -> Row:
    def tenfold() -> None:
        _run(ours, *TENFOLD, *ZOO_JOB, "--force")

    def stock() -> None:
        _run(theirs, sys.executable, STOCK / "prefect_zoo.py")

    def forget() -> None:
        own = (ours / name for name in (".tenfold", "data/processed", "reports", "cache/tenfold"))
        for folder in (*own, theirs / "prefect") if first else ():
            shutil.rmtree(folder, ignore_errors=True)

    our_time, their_time = _in_turns(tenfold, stock, 1 if first else 3, before=forget)
    [result] = json.loads(_run(ours, *TENFOLD, *ZOO_JOB, "--json"))["datasets"]
    scores = {(s["model"], s["protocol"], s["metric"]): s["value"] for s in result["metrics"]}
    for model, accuracy in json.loads((theirs / "out" / "scores.json").read_text()).items():
        if abs(scores[model, "cv", "accuracy"] - accuracy) > 1e-9:
            raise SystemExit(f"{model}: {scores[model, 'cv', 'accuracy']} against {accuracy}")
    time.sleep(2)  # the server of `serve` stores task runs a second apart
    recorded = _recorded(ours / ".tenfold"), _recorded(theirs / "prefect")
    return Row(
        f"The zoo job, {case}",
        our_time,
        "Prefect and Great Expectations",
        their_time,
        agreement="same accuracies; task runs recorded: {}, and {} of 8".format(*recorded),
    )


def _recorded(home: Path) -> int:
    """The task runs of the last flow run that Prefect's database shows as completed."""
    query = """
        SELECT count(*) FROM task_run WHERE state_type = 'COMPLETED'
        AND flow_run_id = (SELECT id FROM flow_run ORDER BY created DESC LIMIT 1)"""
    with closing(sqlite3.connect(home / "prefect.db")) as database:
        return int(database.execute(query).fetchone()[0])


def _nothing_changed(ours: Path, theirs: Path) -> Row:
    dvc = peer_python("dvc", "dvc==3.68.*").with_name("dvc")
    (theirs / "params.yaml").write_text(json.dumps({"python": sys.executable}))
    _run(theirs, dvc, "init", "--no-scm")
    _run(theirs, dvc, "config", "core.check_update", "false")
    _run(theirs, dvc, "repro")
    our_time, their_time = _in_turns(
        lambda: _run(ours, *TENFOLD, *ZOO_JOB), lambda: _run(theirs, dvc, "repro"), 10
    )
    return Row("A run with nothing changed", our_time, "`dvc repro`", their_time)


def _in_turns(
    ours: Callable[[], object],
    theirs: Callable[[], object],
    repeats: int,
    before: Callable[[], object] = lambda: None,
) -> tuple[float, float]:
    """The best time of each. Taking turns spreads a busy spell of the machine over both."""
    pairs = []
    for _ in range(repeats):
        before()
        pairs.append((best_time(ours, 1), best_time(theirs, 1)))
    return min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)


def _environment(folder: Path) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    return environment | {
        "PREFECT_HOME": str(folder / "prefect"),
        # On a first run, the stock server's migrations can outlast its default of 20 s.
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
        "XDG_CACHE_HOME": str(folder / "cache"),  # where Tenfold keeps a migrated database
    }


def _run(folder: Path, *command: str | Path) -> str:
    environment = _environment(folder)
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout
