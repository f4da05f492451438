"""Reading ARFF beside liac-arff, SciPy and Weka, and CSV beside pandas."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import synthetic
from harness import Row, agreed, best_time, peer_python, real_data, weka_jars
from scipy.io.arff import loadarff

import tenfold
from tests import weka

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
        path = Path(name, "t.csv")
        synthetic.table(1_000_000).to_csv(path, index=False)
        same = agreed(tenfold.read(path)["x0"].equals(pd.read_csv(path)["x0"]), "same first column")
        times = best_time(lambda: tenfold.read(path)), best_time(lambda: pd.read_csv(path))
        return [*rows, Row("Read CSV, synthetic 1M x 21", times[0], "pandas", times[1], "s", same)]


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
