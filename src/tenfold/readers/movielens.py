"""MovieLens: the 100K, `::` (1M and 10M) and CSV layouts, with side data and the 100K's splits."""

from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from tenfold.config.read import ReadSettings
from tenfold.readers.delimited import read_delimited, sniff
from tenfold.readers.films import read_films, read_people
from tenfold.readers.inputs import SPLIT_FILES
from tenfold.readers.reading import Reading
from tenfold.readers.source import Request

CREDIT = (
    "MovieLens, by GroupLens Research. F. Maxwell Harper and Joseph A. Konstan (2015), "
    "The MovieLens Datasets: History and Context, doi:10.1145/2827872."
)
_COLUMNS = ["user", "item", "rating", "time"]


def read_movielens(request: Request) -> Reading:
    """Other people's files share these names, so what does not fit is read as any table is."""
    start, dialect = sniff(replace(request, notes=[]))
    settings = request.settings
    if start.header is None and start.width == len(_COLUMNS) and settings.names is None:
        request = replace(request, settings=structs.replace(settings, names=_COLUMNS))
    data = read_delimited(request)
    if data.kind != "ratings":
        return data
    items, users = read_films(request), read_people(request)
    data = replace(
        data,
        items=data.items if items is None else items,
        users=data.users if users is None else users,
    )
    own_header = start.header == ["userId", "movieId", "rating", "timestamp"]
    published = own_header or request.file.plain_name.startswith("u") or dialect.separator == "::"
    if not published or list(data.frame) != _COLUMNS:
        return data
    # The 10M has the 1M's layout but half stars, and other sets in that layout go up to 10.
    scale = (0.5, 5.0) if own_header else None if dialect.separator == "::" else (1.0, 5.0)
    origin = _with_splits(request, data)
    return replace(
        data, format="movielens", origin=origin, scale=data.scale or scale, credit=CREDIT
    )


def _with_splits(request: Request, data: Reading) -> pd.DataFrame:
    files = [file for name in SPLIT_FILES if (file := request.beside(name))]
    if len(files) < len(SPLIT_FILES):
        return data.origin
    tests = [read_delimited(Request([file], ReadSettings(names=_COLUMNS))).frame for file in files]
    keys = [_pair_keys(test, data.frame) for test in tests]
    known = pd.Index(np.concatenate(keys))
    places = known.get_indexer(_pair_keys(data.frame, data.frame)) if known.is_unique else None
    if places is None or (places < 0).any():
        request.notes.append("u1.test to u5.test do not divide u.data, so they were not used.")
        return data.origin
    return data.origin.assign(split=np.repeat(range(len(keys)), list(map(len, keys)))[places])


def _pair_keys(frame: pd.DataFrame, whole: pd.DataFrame) -> np.ndarray:
    user, item = (
        frame[name].cat.set_categories(whole[name].cat.categories).cat.codes.to_numpy(np.int64)
        for name in ("user", "item")
    )
    return (user << 32) + item
