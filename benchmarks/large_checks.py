"""`check` on 30 million rows in parts, and again when a part has been added."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from checks import RULES, configure, identifiers, table
from harness import TENFOLD, Row, agreed, whole_process

_PARTS, _ROWS = 30, 1_000_000
_MEAN = {
    "column": "x0",
    "expectation": "expect_column_mean_to_be_between",
    "args": {"max_value": 1},
}


def write_parts(folder: Path, numbers: range, rows: int = _ROWS) -> None:
    """Each part ends with the first part's first row."""
    (folder / "parts").mkdir(exist_ok=True)
    base = table(rows).drop(columns="x18")
    for number in numbers:
        random = np.random.default_rng(number)
        own = {name: random.normal(size=rows) for name in ("x0", "x2", "x3", "x5")}
        part = base.assign(id=identifiers(number * rows, rows), **own)
        part = pd.concat([part, base[:1]]) if number else pd.concat([base, base[:1]])
        part.to_parquet(folder / "parts" / f"{number:03}.parquet", index=False)


def measure() -> list[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        configure(folder, "parts", [*RULES, _MEAN])
        write_parts(folder, range(_PARTS))
        seconds, memory = whole_process(*TENFOLD, "check", folder=folder)
        [checks] = folder.glob("data/processed/d/validate/*/checks.parquet")
        found = pd.read_parquet(checks).set_index("check")["count"]["duplicates"]
        same = agreed(found == _PARTS, "each duplicate across parts is found")
        write_parts(folder, range(_PARTS, _PARTS + 1))
        again, _ = whole_process(*TENFOLD, "check", folder=folder)
    job = f"21 rules, synthetic {_PARTS * _ROWS:,} x 20 in {_PARTS} Parquet parts"
    return [
        Row(job, seconds, agreement=same),
        Row(job, memory, unit="MB"),
        Row("The same, when a part has been added", again),
    ]
