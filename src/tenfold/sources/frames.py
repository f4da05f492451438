"""Rows that come with types and with no file: a DataFrame, or a batch of a query's result."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather

from tenfold.readers.frames import FRAME_NAME, to_arrow
from tenfold.sources.protocol import Place, SourcePart, files_digest, parts_digest
from tenfold.store.files import hash_file

_FILE = "rows.arrow"


class Frame:
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame

    def parts(self) -> Iterator[SourcePart]:
        with tempfile.TemporaryDirectory(prefix="tenfold-") as folder:
            path = _save(self._frame, Path(folder))
            yield SourcePart(Place(FRAME_NAME, first_row=1), lambda: path)

    def digest(self) -> str:
        copies = ((part, {_FILE: hash_file(part.fetch())}) for part in self.parts())
        return parts_digest([part.mark(files_digest(hashes)) for part, hashes in copies])


def save_rows(names: list[str], rows: Sequence[Sequence[Any]], folder: Path) -> Path:
    # As objects, or pandas would round long ids to floats wherever one is missing.
    return _save(pd.DataFrame(list(map(tuple, rows)), columns=names, dtype=object), folder)


def load_table(path: Path) -> pa.Table:
    return feather.read_table(path, memory_map=False)


def _save(frame: pd.DataFrame, folder: Path) -> Path:
    """Arrow's own format, since Parquet forgets a Categorical's unused values."""
    table = to_arrow(frame).unify_dictionaries().combine_chunks()
    feather.write_feather(table, folder / _FILE, compression="zstd")
    return folder / _FILE
