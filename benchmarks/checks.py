"""20 rules on a changed file, beside scripts for Great Expectations and for pandera.

Tenfold also runs its default checks and drift, stores the data and writes a report.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import synthetic
import tomlkit
from harness import TENFOLD, Row, agreed, best_time, peer_python
from warm import beside_serve

STOCK = Path(__file__).resolve().parent / "stock"
RULES: list[dict[str, Any]] = [
    {"column": "id", "unique": True},
    {"column": "id", "pattern": r"C\d{8}"},
    {"column": "label", "values": ["c0", "c1", "c2"]},
    *({"column": f"x{n}", "values": list("abcdefgh")} for n in (4, 9, 14)),
    *({"column": f"x{n}", "min": -9, "max": 9} for n in (0, 1, 2, 3, 5, 6, 7, 8, 10, 11)),
    *({"column": f"x{n}", "max_missing": 0.05} for n in (12, 13, 15, 16)),
]
_REPEATS = 3


def identifiers(first: int, count: int) -> pd.Series:
    return "C" + pd.Series(range(first, first + count), dtype="str").str.zfill(8)


def table(rows: int) -> pd.DataFrame:
    """21 columns. One value breaks one rule."""
    frame = synthetic.table(rows, 19).assign(id=identifiers(0, rows))
    frame.loc[7, "x1"] = 99
    return frame


def configure(folder: Path, path: str, rules: list[dict[str, Any]], **project: Any) -> None:
    checks = [rule | {"severity": "warning"} for rule in rules]  # so that drift has a reference
    entry = {"path": path, "target": "label", "settle": "0s", "checks": checks}
    (folder / "tenfold.toml").write_text(tomlkit.dumps(project | {"datasets": {"d": entry}}))


def measure() -> list[Row]:
    pandera = peer_python("pandera", "pandera[pandas]==0.37.*", "pyarrow")
    peers = {
        "Great Expectations": (sys.executable, STOCK / "gx_checks.py"),
        "pandera": (pandera, STOCK / "pandera_checks.py"),
    }
    return [row for rows in (1_000, 1_000_000) for row in _side_by_side(rows, peers)]


def _side_by_side(rows: int, peers: dict[str, tuple[Any, Path]]) -> list[Row]:
    with TemporaryDirectory() as name:
        folder, frame = Path(name), table(rows + 2 * _REPEATS + 1)
        frame[:rows].to_csv(folder / "data.csv", index=False)
        (folder / "rules.json").write_text(json.dumps(RULES))
        configure(folder, "data.csv", RULES)
        spare = iter(frame[rows:].to_csv(index=False, header=False).splitlines(keepends=True))

        def ours() -> None:
            with (folder / "data.csv").open("a") as file:
                file.write(next(spare))
            [result] = _json(folder, *TENFOLD, "check", "--json")["datasets"]
            agreed([each["column"] for each in result["failed_checks"]] == ["x1"], "Tenfold's")

        def theirs(peer: str) -> None:
            agreed(_json(folder, *peers[peer], "data.csv", "rules.json") == ["x1"], peer)

        ours()
        times = {"cold": best_time(ours, _REPEATS)}
        with beside_serve(folder):
            times["beside `serve`"] = best_time(ours, _REPEATS)
        times_of_peers = {peer: best_time(lambda p=peer: theirs(p), _REPEATS) for peer in peers}
    return [
        Row(f"20 rules, {rows:,} rows, {how}", own, peer, time, agreement="the same rule fails")
        for how, own in times.items()
        for peer, time in times_of_peers.items()
    ]


def _json(folder: Path, *command: Any) -> Any:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return json.loads(done.stdout)
