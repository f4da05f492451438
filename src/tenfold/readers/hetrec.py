"""HetRec 2011's del.icio.us files: one row for each tag that a user gave to a bookmark."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from tenfold.config.read import ReadSettings
from tenfold.config.values import ColumnType
from tenfold.errors import DataError
from tenfold.readers.dates import TIME
from tenfold.readers.delimited import read_delimited
from tenfold.readers.names import Names
from tenfold.readers.ratings import item_titles, tag_column
from tenfold.readers.reading import Reading
from tenfold.readers.source import File, Request
from tenfold.readers.text import published_encoding

CREDIT = (
    "del.icio.us (delicious.com), from HetRec 2011: Cantador, Brusilovsky and Kuflik (2011). "
    "Non-commercial use."
)
_MOST_MILLISECONDS = 1e13
_CLOCK = ("year", "month", "day", "hour", "minute", "second")


def read_catalogue(request: Request) -> Reading:
    """A file of titles, tags or users from GroupLens. They quote nothing."""
    encoding = request.settings.encoding or published_encoding(request.file)
    settings = structs.replace(request.settings, encoding=encoding, kind="table")
    return read_delimited(replace(request, settings=settings), quoted=False)


def read_hetrec(request: Request) -> Reading:
    ids: dict[str, ColumnType] = dict.fromkeys(("userID", "bookmarkID", "tagID"), "nominal")
    clock: dict[str, ColumnType] = dict.fromkeys(("timestamp", *_CLOCK), "number")
    table = _read(request, request.file, ids, clock)
    rows = table.frame.assign(time=_times(request.file, table))
    if (gaps := rows[list(ids)].isna().any(axis=1)).any():
        raise request.file.error(table.origin["line"][gaps].iloc[0], "an id is missing")
    tags = _looked_up(request, "tags.dat", rows["tagID"], "value")
    pairs = rows.groupby(["userID", "bookmarkID"], sort=False, observed=True)
    numbers = pairs.ngroup().to_numpy()
    firsts = np.unique(numbers, return_index=True)[1]
    lists: list[dict[str, None]] = [{} for _ in firsts]
    for number, tag in zip(numbers.tolist(), tags.fillna(rows["tagID"].astype("str")), strict=True):
        lists[number][tag] = None
    bookmarks = rows["bookmarkID"].iloc[firsts].reset_index(drop=True)
    items = _looked_up(request, "bookmarks.dat", bookmarks, "url").fillna(bookmarks.astype("str"))
    frame = pd.DataFrame(
        {
            "user": rows["userID"].array[firsts],
            "item": pd.Categorical(items),
            "time": pairs["time"].min().to_numpy(),
            "tags": tag_column(list(map(list, lists))),
        }
    )
    titles = item_titles(items, _looked_up(request, "bookmarks.dat", bookmarks, "title"))
    origin = table.origin.iloc[firsts].reset_index(drop=True)
    return Reading(
        "ratings", "hetrec", frame, origin, titles if len(titles) else None, credit=CREDIT
    )


def _read(
    request: Request, file: File, needed: dict[str, ColumnType], optional: dict[str, ColumnType]
) -> Reading:
    settings = ReadSettings(encoding=request.settings.encoding, missing=[], header=True)
    table = read_catalogue(Request([file], settings, hints=needed | optional))
    names = Names(file.name, table.frame)
    for name in needed:
        if names.find(name) is None:
            raise DataError(f"{file.name} has no column {name!r}, as HetRec's file has.")
    spellings = {names.find(name): name for name in needed | optional}
    return replace(table, frame=table.frame.rename(columns=spellings))


def _looked_up(request: Request, name: str, ids: pd.Series, column: str) -> pd.Series:
    if (file := request.beside(name)) is None:
        return pd.Series(index=ids.index, dtype="str")
    table = _read(request, file, {"id": "text", column: "text"}, {}).frame
    return ids.astype("str").map(table.drop_duplicates("id").set_index("id")[column]).astype("str")


def _times(file: File, table: Reading) -> Any:
    frame = table.frame.astype(
        {name: float for name in ("timestamp", *_CLOCK) if name in table.frame}
    )
    if "timestamp" in frame:
        given = frame[["timestamp"]]
        counts = frame["timestamp"].where(frame["timestamp"].abs() < _MOST_MILLISECONDS)
        times = pd.to_datetime(counts, unit="ms", errors="coerce")
    elif set(_CLOCK) <= set(frame):
        given = frame[list(_CLOCK)]
        times = pd.to_datetime(given, errors="coerce")
    else:
        return np.full(len(frame), "NaT", TIME)
    if (bad := times.isna() & given.notna().any(axis=1)).any():
        raise file.error(table.origin["line"][bad].iloc[0], "this is not a time")
    return times.to_numpy(TIME)
