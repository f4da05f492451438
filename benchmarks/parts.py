"""Tables in parts: what a new part costs, a folder of many, and one too large for memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import synthetic
from harness import TENFOLD, Row, agreed, whole_process


@contextmanager
def _project(settings: str = "") -> Iterator[Path]:
    with TemporaryDirectory() as name:
        (Path(name) / "parts").mkdir()
        text = f'[datasets.d]\npath = "parts"\ntarget = "label"\n{settings}'
        (Path(name) / "tenfold.toml").write_text(text)
        yield Path(name)


def _write(path: Path, frame: pd.DataFrame) -> None:
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), path)
    os.utime(path, (0, 0))


def _stored_bytes(folder: Path) -> int:
    files = (folder / "data/processed").rglob("*")
    return sum(path.stat().st_size for path in files if path.is_file())


def new_part(rows: int = 5_000) -> list[Row]:
    frame, found = synthetic.table(21 * rows, classes=2), []
    for command in ("check", "run"):
        with _project() as folder:
            sizes, parsed = [], []
            for days in (range(20), [20]):
                for day in days:
                    _write(folder / f"parts/{day}.csv", frame[day * rows :][:rows])
                seconds, _ = whole_process(*TENFOLD, command, folder=folder)
                sizes.append(_stored_bytes(folder))
                parsed.append(len(list(folder.glob("data/processed/d/parts/*/*"))))
        job = f"`tenfold {command}`, a 21st part of {rows:,} x 21"
        one = agreed(parsed[1] - parsed[0] == 1, "only that part is parsed")
        growth = 100 * (sizes[1] / sizes[0] - 1)
        found += [Row(job, seconds, agreement=one), Row(job, growth, unit="% more in the store")]
    return found


def many_parts(count: int = 1_000, rows: int = 100) -> list[Row]:
    frame = synthetic.table((count + 1) * rows)
    with _project() as folder:

        def checked(case: str) -> Row:
            seconds, _ = whole_process(*TENFOLD, "check", folder=folder)
            return Row(f"`tenfold check`, {count:,} parts of {rows} x 21, {case}", seconds)

        for day in range(count):
            _write(folder / f"parts/{day}.csv", frame[day * rows :][:rows])
        found = [checked("the first time"), checked("unchanged")]
        _write(folder / f"parts/{count}.csv", frame[-rows:])
        return [*found, checked("one more")]


def large(count: int = 30, rows: int = 1_000_000) -> list[Row]:
    frame, found = synthetic.table(rows, columns=18), []
    rest = 'checks = [{ column = "id", unique = true }]'
    with _project(rest) as folder:
        for day in range(count):  # each column is turned by its own step, so that no row repeats
            turned = {
                name: column.array.take((np.arange(rows) + day * step) % rows)
                for step, (name, column) in enumerate(frame.items())
            }
            ids = {"id": np.arange(rows) + day * rows}
            _write(folder / f"parts/{day}.csv", pd.DataFrame(ids | turned))
        _write(folder / "sample.csv", pd.read_csv(folder / "parts/0.csv", nrows=20_000))
        sample = "sample.csv", "--target", "label", "--model", "c45"
        whole_process(*TENFOLD, "run", *sample, folder=folder)
        for words in (["check", "d"], ["predict", "sample", "parts", "-o", "scores.parquet"]):
            seconds, memory = whole_process(*TENFOLD, *words, folder=folder)
            job = f"`tenfold {words[0]}`, {count * rows / 1e6:g}M x 20 in {count} CSV parts"
            found += [Row(job, seconds), Row(job, memory, unit="MB")]
    return found
