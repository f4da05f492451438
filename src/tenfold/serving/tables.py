"""Writing frames for the user: CSV that is safe to open in a spreadsheet, Parquet or JSON."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import BinaryIO

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tenfold.errors import ConfigError
from tenfold.registry.outputs import writing

# A spreadsheet runs a cell that starts with one of these, unless it is a number or a lone sign.
_FORMULA = r"[\s]*[=+\-@]|[\t\r]"
_HARMLESS = r"\s*(?:[+-]|[+-]?(?:\d[\d,]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?%?)\s*"
Writer = Callable[[Iterable[pd.DataFrame], BinaryIO, str], None]


def write_frames(frames: Iterable[pd.DataFrame], path: Path, key: str) -> None:
    """One table, a batch at a time. An error in any batch leaves `path` as it was."""
    write = writer_for(path)
    with writing(path) as temporary, temporary.open("wb") as file:
        write(frames, file, key)


def writer_for(path: Path) -> Writer:
    writers: dict[str, Writer] = {
        ".csv": write_csv,
        ".parquet": _write_parquet,
        ".json": write_json,
    }
    if path.suffix.lower() in writers:
        return writers[path.suffix.lower()]
    if path.exists() and not path.is_file():  # a pipe or a device
        return write_csv
    raise ConfigError(f"Cannot write {path}.", "Name a .csv, .parquet or .json file.")


def write_csv(frames: Iterable[pd.DataFrame], file: BinaryIO, key: str = "") -> None:
    for place, frame in enumerate(frames):
        _as_text(frame).to_csv(file, index=False, header=not place, lineterminator="\n")


def write_json(frames: Iterable[pd.DataFrame], file: BinaryIO, key: str) -> None:
    file.write(b"{" + msgspec.json.encode(key) + b":[")
    for place, frame in enumerate(each for each in frames if len(each)):
        file.write(b"," * bool(place) + msgspec.json.encode(records(frame))[1:-1])
    file.write(b"]}\n")


def _write_parquet(frames: Iterable[pd.DataFrame], file: BinaryIO, key: str) -> None:
    tables = (pa.Table.from_pandas(_plain(frame), preserve_index=False) for frame in frames)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _plain(frame: pd.DataFrame) -> pd.DataFrame:
    """Each batch has categories of its own, whose codes may be of another width."""
    coded = frame.select_dtypes("category")
    return frame.astype({n: "str" for n, c in coded.items() if c.cat.categories.dtype.kind == "O"})


def records(frame: pd.DataFrame) -> list[dict[str, object]]:
    return pa.Table.from_pandas(frame, preserve_index=False).to_pylist()


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    texts = {
        name: _defuse(column.astype("str"))
        for name, column in frame.items()
        if column.dtype.kind == "O"
    }
    return frame.assign(**texts).set_axis(_defuse(frame.columns.to_series().astype("str")), axis=1)


def _defuse(texts: pd.Series) -> pd.Series:
    runs = texts.str.match(f"(?:{_FORMULA})") & ~texts.str.fullmatch(_HARMLESS)
    return texts.mask(runs, "'" + texts) if runs.any() else texts
