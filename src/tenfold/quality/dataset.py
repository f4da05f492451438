"""The data as the checks see it: parts that come batch by batch, and are never held at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from tenfold.quality.series import Column
from tenfold.readers.reading import Reading

Rows = NDArray[np.intp]  # positions, ascending
NO_ROWS: Rows = np.empty(0, np.intp)


@dataclass(frozen=True)
class Part:
    name: str
    rows: int
    batches: Callable[[list[str] | None], Iterator[pd.DataFrame]]  # of some columns, or of all
    origin: Callable[[], pd.DataFrame]  # each row's `line`, and `file` if there are several

    def held(self) -> Self:
        """The same part, read once and for all."""
        frames = list(self.batches(None))
        return replace(self, batches=partial(_held_batches, frames))


class Dataset:
    """Rows are counted through all the parts, from 0."""

    def __init__(self, head: Reading, parts: list[Part]) -> None:
        self.head = head  # what is known of the data, with a frame that has no rows
        self.parts = parts
        self.starts = np.cumsum([0, *(part.rows for part in parts)])
        self.rows = int(self.starts[-1])
        self.columns: list[str] = list(head.frame.columns)
        self._last_origin: tuple[Part, pd.DataFrame] | None = None

    @classmethod
    def in_memory(cls, data: Reading) -> Self:
        head = replace(data, frame=data.frame[:0], origin=data.origin[:0])
        batches = partial(_held_batches, [data.frame])
        return cls(head, [Part("", len(data.frame), batches, lambda: data.origin)])

    def batches(self, columns: list[str]) -> Iterator[pd.DataFrame]:
        for part in self.parts:
            yield from part.batches(columns) if part.rows else ()

    def whole(self, columns: list[str]) -> pd.DataFrame:
        return stacked(list(self.batches(columns)) or [self.head.frame[columns]])

    def rows_where(self, name: str, find: Callable[[Column], Rows]) -> Rows:
        """The rows that `find` gives in each batch of a column."""
        found, start = [NO_ROWS], 0
        for batch in self.batches([name]):
            found.append(find(Column(batch[name])) + start)
            start += len(batch)
        return np.concatenate(found)

    def missing_rows(self, name: str) -> Rows:
        return self.rows_where(name, lambda column: np.flatnonzero(column.values.isna()))

    def rows_outside(self, name: str, low: float, high: float) -> Rows:
        return self.rows_where(name, lambda column: beyond(column.numbers, low, high))

    def rows_labelled(self, name: str, labels: pd.Series | pd.Index) -> Rows:
        return self.rows_where(name, lambda c: c.rows_with(np.flatnonzero(c.labels.isin(labels))))

    def take(self, rows: Rows, columns: list[str]) -> pd.DataFrame:
        """Reads only the parts that hold those rows, and only as far as the last of them."""
        pieces = []
        for part, wanted in self._by_part(rows):
            for batch in part.batches(columns):
                here = wanted.searchsorted(len(batch))
                pieces.append(batch.take(wanted[:here]))
                if not len(wanted := wanted[here:] - len(batch)):
                    break
        return stacked(pieces or [self.head.frame[columns]])

    def origin(self, rows: Rows) -> pd.DataFrame:
        pieces = [self._origin_of(part).take(wanted) for part, wanted in self._by_part(rows)]
        return stacked(pieces or [self.head.origin])

    def sample(self, size: int, columns: list[str], least_parts: int = 4) -> pd.DataFrame:
        """Random rows of a few evenly spaced parts, so that more parts cost no more reading."""
        if self.rows <= size:
            return self.whole(columns)
        filled = np.flatnonzero(np.diff(self.starts))
        count = min(len(filled), max(least_parts, 1 + size * len(filled) // self.rows))
        chosen = filled[np.linspace(len(filled) - 1, 0, count).astype(int)[::-1]]
        ends = np.diff(self.starts)[chosen].cumsum()
        drawn = np.sort(np.random.default_rng(0).choice(ends[-1], min(size, ends[-1]), False))
        place = ends.searchsorted(drawn, "right")
        return self.take(drawn - ends[place] + self.starts[chosen[place] + 1], columns)

    def _by_part(self, rows: Rows) -> Iterator[tuple[Part, Rows]]:
        edges = rows.searchsorted(self.starts)
        for place in np.flatnonzero(np.diff(edges)):
            yield self.parts[place], rows[edges[place] : edges[place + 1]] - self.starts[place]

    def _origin_of(self, part: Part) -> pd.DataFrame:
        if not self._last_origin or self._last_origin[0] is not part:
            self._last_origin = part, part.origin()
        return self._last_origin[1]


def _held_batches(frames: list[pd.DataFrame], columns: list[str] | None) -> Iterator[pd.DataFrame]:
    return (frame if columns is None else frame[columns] for frame in frames)


def beyond(numbers: NDArray[np.float64], low: float, high: float) -> Rows:
    return np.flatnonzero((numbers < low) | (numbers > high))


def stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Unlike `pd.concat`, it keeps nominal columns whose categories differ between the frames."""
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    if len(frames) == 1:
        return frames[0].reset_index(drop=True)
    columns = {
        name: union_categoricals([frame[name].array for frame in frames])
        if isinstance(dtype, pd.CategoricalDtype)
        else pd.concat([frame[name] for frame in frames], ignore_index=True)
        for name, dtype in frames[0].dtypes.items()
    }
    return pd.DataFrame(columns, copy=False)
