"""Keeping the newest rows, counting back from the newest row and never from the clock."""

import dataclasses
from typing import NamedTuple

import pandas as pd

from tenfold.config.settings import DatasetSettings
from tenfold.config.values import seconds
from tenfold.errors import ConfigError
from tenfold.readers.names import Names, listed
from tenfold.readers.reading import Reading
from tenfold.readers.schema import TableSchema


class Window(NamedTuple):
    column: str
    since: float  # epoch seconds; a row of just that time is too old
    length: str

    def keeps_all(self, part: TableSchema) -> bool:
        own = part.columns.get(self.column)
        return own is None or own.low is None or own.low > self.since

    def keeps_none(self, part: TableSchema, rows: int) -> bool:
        own = part.columns.get(self.column)
        return bool(own and own.rows == rows and own.high is not None and own.high <= self.since)

    def applied(self, data: Reading) -> Reading:
        """A row with no time stays, or a day of unreadable times would vanish unseen."""
        old = (data.frame[self.column] <= self._start).to_numpy()
        frame = data.frame[~old].reset_index(drop=True)
        for name in frame.select_dtypes("category").columns.difference(data.declared):
            frame[name] = frame[name].cat.remove_unused_categories()
        origin = data.origin[~old].reset_index(drop=True)
        return dataclasses.replace(data, frame=frame, origin=origin)

    def note(self, left_out: int) -> str:
        start = self._start.isoformat(" ").removesuffix(" 00:00:00")
        return (
            f"`window` keeps the newest {self.length} by {self.column!r}, after {start}. "
            f"That leaves out {left_out:,} older row{'s' * (left_out != 1)}."
        )

    @property
    def _start(self) -> pd.Timestamp:
        return pd.Timestamp(round(self.since * 1e6), unit="us")


def window_of(settings: DatasetSettings, schema: TableSchema, kind: str) -> Window | None:
    if settings.window is None:
        return None
    column = _time_column(settings, schema, kind)
    if (newest := schema.columns[column].high) is None:
        return None
    return Window(column, newest - seconds(settings.window), settings.window)


def _time_column(settings: DatasetSettings, schema: TableSchema, kind: str) -> str:
    dates = [name for name, each in schema.types.items() if each == "date"]
    if kind == "table" and (stated := settings.evaluate.time or settings.read.time):
        name = Names("The data", schema.columns).require(stated, "evaluate.time")
        if name not in dates and schema.columns[name].rows:
            raise ConfigError(
                f"`window` counts by dates, and {name!r} does not hold only dates.",
                f'Set `read.types."{name}" = "date"`, which names any value that is not one.',
            )
        return name
    if len(dates) != 1:
        found = f"there are several: {listed(dates)}" if dates else "there is none"
        setting = "evaluate.time" if kind == "table" else "read.time"
        raise ConfigError(
            f"`window` counts by a column of dates, and {found}.", f"Name it with `{setting}`."
        )
    return dates[0]
