"""Whole commands on large, wide and many inputs: time, and peak memory with Prefect's server."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import synthetic
from harness import ROOT, TENFOLD, Row, whole_process


@contextmanager
def _project(frame: pd.DataFrame, settings: str = "") -> Iterator[Path]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        pyarrow.csv.write_csv(pa.Table.from_pandas(frame), folder / "d.csv")
        os.utime(folder / "d.csv", (0, 0))
        target = 'target = "label"\n' if "label" in frame else ""
        (folder / "tenfold.toml").write_text(f'[datasets.d]\npath = "d.csv"\n{target}{settings}')
        yield folder


def _cost(job: str, folder: Path, *words: str, status: int = 0) -> list[Row]:
    seconds, memory = whole_process(*TENFOLD, *words, folder=folder, status=status)
    return [Row(job, seconds), Row(job, memory, unit="MB")]


def _report(name: str, folder: Path) -> list[Row]:
    [page] = folder.glob("reports/d/*.html")
    seconds, _ = _cost(f"`tenfold report`, {name}", folder, "report")
    return [seconds, Row(f"The report, {name}", page.stat().st_size / 1e6, unit="MB")]


def examples() -> list[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "data/raw", folder / "data/raw")
        shutil.copy(ROOT / "tenfold.toml", folder)
        rows = _cost("`tenfold run`, all six examples", folder, "run")
        for words in (
            "report cleveland",
            "predict cleveland data/raw/cleveland.arff",
            "verify zoo",
        ):
            rows.append(_cost(f"`tenfold {words}`", folder, *words.split())[0])
        # Copies of the one real run stand for a long history.
        [path] = folder.glob("data/processed/zoo/runs/*.json")
        record = json.loads(path.read_text())
        for number in range(2, 1_001):
            record["summary"]["id"] = f"{number:04}{path.stem[4:]}"
            path.with_stem(record["summary"]["id"]).write_text(json.dumps(record))
        whole_process(*TENFOLD, "run", "zoo", folder=folder)
        rows.append(_cost("`tenfold runs`, 1,000 runs", folder, "runs", "zoo")[0])
        return [*rows, _cost("A run with nothing changed, 1,000 runs", folder, "run", "zoo")[0]]


def tables() -> list[Row]:
    rows = []
    for count in (10_000, 1_000_000):
        with _project(synthetic.table(count)) as folder:
            rows += _cost(f"`tenfold run`, {count:,} x 20", folder, "run")
            if count == 1_000_000:
                rows += _report("1M rows", folder)
                rows += _cost("`tenfold predict`, 1M rows", folder, "predict", "d", "d.csv")
    return rows


def shapes() -> list[Row]:
    towns = np.random.default_rng(0).integers(5_000, size=50_000)
    frames = {
        "5,000 x 500": synthetic.table(5_000, 500),
        "20,000 rows of 100 classes": synthetic.table(20_000, classes=100),
        "50,000 rows with 5,000 towns": synthetic.table(50_000).assign(
            x19=[f"t{n}" for n in towns]
        ),
    }
    rows = []
    for name, frame in frames.items():
        with _project(frame) as folder:
            rows += _cost(f"`tenfold run`, {name}", folder, "run")
            rows += _report(name, folder) if "towns" not in name else []
    return rows


def ratings() -> list[Row]:
    rows = []
    for size in ((1_000_000, 6_040, 3_706), (10_000_000, 70_000, 10_000)):
        with _project(synthetic.ratings(*size)) as folder:
            rows += _cost("`tenfold run`, {:,} ratings ({:,} x {:,})".format(*size), folder, "run")
    return rows
