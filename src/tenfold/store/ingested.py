"""The stored result of reading the input. Light to import.

A small file's stage holds its `data` and `origin`. A table in parts, or a large file, has its rows
in a stage for each part, which later versions share, and its own stage lists them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from tenfold.config.read import ReadSettings
from tenfold.readers.schema import TableSchema
from tenfold.store.files import hash_value
from tenfold.store.stages import OptionalTable, Stage, Table

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    from tenfold.readers.reading import Reading

LAYOUT = "layout"  # a table with no rows, and each column's type
SIDE_TABLES = {"items": "item", "users": "user"}  # with the column that is each one's key
_TABLES = ("frame", "origin", *SIDE_TABLES)
_BATCH_CELLS = 12_000_000
_MOST_LAYOUTS = 16
_layouts: dict[str, pd.DataFrame] = {}  # by their files' hashes


class DataFacts(Struct, frozen=True):
    """What the input turned out to hold."""

    kind: str
    format: str
    rows: int
    columns: dict[str, str]  # name -> type
    target: str | None
    credit: str | None
    notes: list[str]
    latest_times: dict[str, float]  # each date column's greatest epoch second


class ListedPart(Struct, frozen=True):
    name: str
    content: str  # a digest of its tables
    batches: list[int]  # the rows of each


class Listing(Struct, frozen=True):
    """The parts are in the order of the manifest's `uses`."""

    parts: list[ListedPart] | None = None
    lost_columns: dict[str, list[str]] = {}


class Part(Struct, frozen=True):
    name: str
    rows: int
    start: int  # its first row's place in the whole table
    digest: str  # of its rows and the columns' types, so another part's arrival leaves it alone
    folder: str | None = None  # within the data set's
    batches: tuple[int, ...] = ()


def batch_table(table: str, number: int) -> str:
    return f"{table}-{number:05d}"


def column_type(dtype: Any) -> str:
    if dtype.name == "category":
        return "nominal"
    return {"b": "boolean", "M": "date", "O": "text"}.get(dtype.kind, "number")


def latest_times(frame: pd.DataFrame) -> dict[str, float]:
    """Each date column's greatest epoch second."""
    times = (name for name, dtype in frame.dtypes.items() if dtype.kind == "M")
    return {name: frame[name].max().timestamp() for name in times if frame[name].notna().any()}


def facts_of(data: Reading) -> dict[str, Any]:
    """All of a reading but its tables."""
    names = (field.name for field in dataclasses.fields(data))
    return {name: getattr(data, name) for name in names if name not in _TABLES}


def side_tables(data: Reading) -> dict[str, pd.DataFrame]:
    return {name: table for name in SIDE_TABLES if (table := getattr(data, name)) is not None}


def reading_from(stage: Stage, frame: pd.DataFrame, origin: pd.DataFrame) -> Reading:
    """The rows, with the stage's facts and side tables."""
    from tenfold.readers.reading import Reading

    names = {field.name for field in dataclasses.fields(Reading)} - set(_TABLES)
    known = {name: fact for name, fact in stage.manifest.facts.items() if name in names}
    known["scale"] = tuple(known["scale"]) if known["scale"] else None
    known |= {name: stage.table(name) for name in SIDE_TABLES if stage.has(name)}
    return Reading(frame=frame, origin=origin, **known)


class Ingested(Stage, frozen=True):
    data = Table()
    origin = Table()
    items = OptionalTable()
    users = OptionalTable()

    @property
    def about(self) -> DataFacts:
        return self.facts(DataFacts)

    @property
    def in_parts(self) -> bool:
        """Whether the rows are in other stages, and this one has no `data.parquet`."""
        return "parts" in self.manifest.facts

    @property
    def lost_columns(self) -> dict[str, list[str]]:
        """Each column that an earlier part has, with the later ones that lack it."""
        return self.facts(Listing).lost_columns

    def schema(self, read: ReadSettings) -> TableSchema:
        """What later rows are read by. Format 1 has none, so it is derived as read under `read`."""
        if stored := self.manifest.facts.get("schema"):
            return msgspec.convert(stored, TableSchema)
        from tenfold.readers.description import schema_of

        return schema_of(self.reading(), read)

    @property
    def parts(self) -> list[Part]:
        if (listed := self.facts(Listing).parts) is None:
            return [Part("", self.manifest.facts["rows"], 0, self.digest)]
        layout, facts = layout_table(self), self.manifest.facts
        declared = {name: layout[name].cat.categories.tolist() for name in facts["declared"]}
        types = hash_value({name: str(dtype) for name, dtype in layout.dtypes.items()}, declared)
        starts = accumulate((sum(each.batches) for each in listed), initial=0)
        return [
            Part(p.name, sum(p.batches), start, hash_value(p, types), folder, tuple(p.batches))
            for p, start, folder in zip(listed, starts, self.manifest.uses, strict=False)
        ]

    def layout(self) -> Reading:
        """With no rows: the columns' types, and all of each nominal one's values."""
        return self.reading(rows=())

    def reading(
        self, columns: list[str] | None = None, rows: Sequence[int] | np.ndarray | None = None
    ) -> Reading:
        """`rows` are in ascending order. Of a table in parts, only they are held in memory."""
        return reading_from(self, self.frame(columns, rows), self._origin(rows))

    def frame(
        self, columns: list[str] | None = None, rows: Sequence[int] | np.ndarray | None = None
    ) -> pd.DataFrame:
        if not self.in_parts:
            return _taken(Stage.table(self, Ingested.data, columns), rows)
        layout = layout_table(self) if columns is None else layout_table(self)[columns]
        return self._gathered(lambda part, n: self._rows(part, n, columns), layout, rows)

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        if self.in_parts and name == Ingested.data:
            return self.frame(columns)
        if self.in_parts and name == Ingested.origin:
            return self._origin(None) if columns is None else self._origin(None)[columns]
        return Stage.table(self, name, columns)

    def batches(self, part: Part, columns: list[str] | None = None) -> Iterator[pd.DataFrame]:
        """In the whole table's types, but a nominal column may have only the part's values."""
        from tenfold.store.batches import conformed
        from tenfold.store.parquet import read_table

        if not self.in_parts:
            frame, size = self.frame(columns), _BATCH_CELLS // max(len(self.about.columns), 1) + 1
            for start in range(0, max(len(frame), 1), size):
                yield frame[start : start + size].reset_index(drop=True)
            return
        dtypes = (
            layout_table(self) if columns is None else layout_table(self)[columns]
        ).dtypes.to_dict()
        for number, rows in enumerate(part.batches):
            batch = read_table(self._file(part, Ingested.data, number), columns)
            yield conformed(batch.reindex(range(rows)), dtypes, self.manifest.facts["declared"])

    def origin_of(self, part: Part) -> pd.DataFrame:
        """Each row's `line` and, where they apply, `file`, `weight` and `split`."""
        from tenfold.store.batches import concatenated

        if not self.in_parts:
            return self.origin
        batches = (self._lines(part, number) for number in range(len(part.batches)))
        return concatenated(batches, layout_table(self, Ingested.origin))

    def _origin(self, rows: Sequence[int] | np.ndarray | None) -> pd.DataFrame:
        if not self.in_parts:
            return _taken(self.origin, rows)
        return self._gathered(self._lines, layout_table(self, Ingested.origin), rows)

    def _gathered(
        self,
        read: Callable[[Part, int], pa.Table],
        layout: pd.DataFrame,
        rows: Sequence[int] | np.ndarray | None,
    ) -> pd.DataFrame:
        import numpy as np

        from tenfold.store.batches import concatenated

        def batches() -> Iterator[pa.Table]:
            for part in self.parts:
                for number, size in enumerate(part.batches):
                    start = part.start + sum(part.batches[:number])
                    if wanted is None:
                        yield read(part, number)
                    elif len(own := wanted[slice(*wanted.searchsorted([start, start + size]))]):
                        yield read(part, number).take(own - start)

        wanted = None if rows is None else np.asarray(rows, np.int64)
        return concatenated(batches(), layout)

    def _rows(self, part: Part, number: int, columns: list[str] | None) -> pa.Table:
        """Without the columns that the part lacks."""
        return _read_arrow(self._file(part, Ingested.data, number), columns)

    def _lines(self, part: Part, number: int) -> pa.Table:
        import numpy as np
        import pyarrow as pa

        lines = _read_arrow(self._file(part, Ingested.origin, number), None)
        if "weight" in layout_table(self, Ingested.origin) and "weight" not in lines.column_names:
            lines = lines.append_column("weight", pa.array(np.ones(len(lines))))
        if not self.manifest.facts["among_files"]:
            return lines
        file = pa.DictionaryArray.from_arrays(np.zeros(len(lines), np.int32), [part.name])
        return lines.append_column("file", file)

    def _file(self, part: Part, table: str, number: int) -> Path:
        return self.path.parents[1] / str(part.folder) / f"{batch_table(table, number)}.parquet"


def _read_arrow(path: Path, columns: list[str] | None) -> pa.Table:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        return file.read(columns)


def layout_table(stage: Stage, name: str = LAYOUT) -> pd.DataFrame:
    """Shared by all stages that have the same, so it must not be changed."""
    from tenfold.store.parquet import read_table

    content = stage.manifest.files[f"{name}.parquet"]
    if (layout := _layouts.get(content)) is None:
        if len(_layouts) >= _MOST_LAYOUTS:
            _layouts.clear()
        layout = _layouts[content] = read_table(stage.path / f"{name}.parquet")
    return layout


def _taken(frame: pd.DataFrame, rows: Sequence[int] | np.ndarray | None) -> pd.DataFrame:
    import numpy as np

    return frame if rows is None else frame.take(np.asarray(rows, np.int64)).reset_index(drop=True)
