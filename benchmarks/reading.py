"""Reading ARFF beside liac-arff, SciPy and Weka, and CSV beside pandas."""

import csv
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import synthetic
import weka
from harness import Row, agreed, best_time, peer_python, real_data, weka_jars
from scipy.io.arff import loadarff

import tenfold

_LIAC = """
import arff, json, sys, timeit
def load():
    with open(sys.argv[1]) as file:
        return arff.load(file)
print(json.dumps([min(timeit.repeat(load, number=1, repeat=3)), [r[0] for r in load()["data"]]]))
"""


def measure() -> list[Row]:
    with TemporaryDirectory() as name:
        paths = [
            real_data() / f"arff/{stem}.arff"
            for stem in ("skin-segmentation", "bank-marketing-full")
        ]
        paths.append(weka.write_arff(Path(name, "synthetic.arff"), synthetic.table(100_000)))
        answers = weka.ask(weka_jars(), [("time-read", path, "") for path in paths])
        rows = [row for path, java in zip(paths, answers, strict=True) for row in _arff(path, java)]
        return [*rows, *csv_rows(Path(name))]


def csv_rows(folder: Path, rows: int = 1_000_000) -> list[Row]:
    table, path = synthetic.table(rows), folder / "t.csv"
    numbers = table.select_dtypes("number").columns
    files = {
        f"synthetic {rows:,} x 21": (table, csv.QUOTE_MINIMAL),
        "its complete rows, with words in quotes": (table.dropna(), csv.QUOTE_NONNUMERIC),
        "the same, with 17 digits": (table.assign(**table[numbers] / 7), csv.QUOTE_MINIMAL),
        f"synthetic ratings, {3 * rows:,} x 3": (
            synthetic.ratings(3 * rows, rows // 20, rows // 50),
            csv.QUOTE_MINIMAL,
        ),
    }
    found = []
    for name, (frame, quoting) in files.items():
        frame.to_csv(path, index=False, quoting=quoting)
        ours, theirs = tenfold.read(path), pd.read_csv(path, float_precision="round_trip")
        equal = all(ours[key].astype(values.dtype).equals(values) for key, values in theirs.items())
        times = best_time(lambda: tenfold.read(path), 7), best_time(lambda: pd.read_csv(path), 7)
        same = agreed(equal, "same values")
        found.append(Row(f"Read CSV, {name}", times[0], "pandas", times[1], "s", same))
    return found


def _arff(path: Path, weka_seconds: str) -> list[Row]:
    frame, ours = tenfold.read(path), best_time(lambda: tenfold.read(path), 7)
    command = peer_python("liac", "liac-arff"), "-c", _LIAC, path
    liac, first = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for column in (np.array(first, float), loadarff(path)[0][frame.columns[0]]):
        same = agreed(np.array_equal(column, frame.iloc[:, 0], equal_nan=True), "same first column")
    job = f"Read ARFF, {path.stem} ({len(frame):,} x {frame.shape[1]})"
    return [
        Row(job, ours, "liac-arff", liac, agreement=same),
        Row(job, ours, "SciPy", best_time(lambda: loadarff(path)), agreement=same),
        Row(job, ours, "Weka", float(weka_seconds)),
    ]
