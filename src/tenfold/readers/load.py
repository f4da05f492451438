"""Reading any supported file or folder."""

import logging
import re
from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.read import ReadSettings
from tenfold.config.values import ColumnType
from tenfold.errors import ConfigError
from tenfold.readers.arff import read_arff
from tenfold.readers.bookmarks import read_bookmarks
from tenfold.readers.delimited import read_delimited
from tenfold.readers.hetrec import read_catalogue, read_hetrec
from tenfold.readers.movielens import read_movielens
from tenfold.readers.parquet import read_parquet
from tenfold.readers.reading import Reading
from tenfold.readers.source import File, Request, find_files
from tenfold.readers.text import check_encoding
from tenfold.readers.workbook import read_workbook

log = logging.getLogger(__name__)


class Format(NamedTuple):
    read: Callable[[Request], Reading]
    name: str | None = None  # a pattern for the file's name, in lower case and without `.gz`
    start: bytes | None = None  # a pattern for its first bytes, which counts for more


FORMATS = {
    "arff": Format(read_arff, r".*\.arff", rb"(?i)(\s*+%.*+)*+\s*@relation\s"),
    "movielens": Format(read_movielens, r"u\.data|u[1-5ab]\.(base|test)|ratings\.(dat|csv)"),
    "parquet": Format(read_parquet, r".*\.(parquet|pq)", rb"PAR1[\x00-\x1f]"),
    "xlsx": Format(read_workbook, r".*\.xls[xm]"),
    "bookmarks": Format(
        read_bookmarks, r".*\.(html?|xml|json)", rb"(?i)\s*<(!doctype netscape|\?xml|posts\b)"
    ),
    "hetrec": Format(read_hetrec, r"user_taggedbookmarks(-timestamps)?\.dat"),
    "catalogue": Format(read_catalogue, r"u\.(item|user)|(movies|tags|bookmarks)\.dat"),
    "csv": Format(read_delimited),
    "zoo": Format(read_delimited),
    "cleveland": Format(read_delimited),
}
_START_BYTES = 2**14


def read(path: str | PathLike[str], **read_settings: Any) -> pd.DataFrame:
    """Any supported file or folder as a DataFrame. Keywords are those of `[datasets.NAME.read]`.

    Nominal columns are Categorical, in declared order, with unused values kept. Ratings and
    bookmarks come as `user`, `item` and, where known, `rating`, `time`, `title` and `tags`.
    What was left out or assumed is logged as a warning.
    """
    data = read_source(Path(path).expanduser(), _settings(read_settings))
    for note in data.notes:
        log.warning("%s: %s", path, note)
    if data.items is None:
        return data.frame
    item = data.frame["item"].cat
    titles = data.items.set_index("item")["title"].reindex(item.categories).array
    place = len(data.frame.columns) - ("tags" in data.frame)
    data.frame.insert(place, "title", titles.take(item.codes.to_numpy(), allow_fill=True))
    return data.frame


def read_source(
    path: Path,
    settings: ReadSettings,
    *,
    target: str | None = None,
    shown_as: str | None = None,
    hints: dict[str, ColumnType] | None = None,
    conventions: dict[str, Any] | None = None,
) -> Reading:
    """Reads `path`, which messages call `shown_as`.

    `hints` are the types that a model was trained on. With them the file is a table, and may
    lack columns that they or the settings name. The `conventions` of the training file settle
    what this one leaves ambiguous.
    """
    check_encoding(settings.encoding)
    files = find_files(path, settings, shown_as or str(path))
    request = Request(files, settings, target, hints, conventions=dict(conventions or {}))
    name = settings.format or _recognise(request.file)
    if name not in FORMATS:
        raise ConfigError(f"There is no format called {name!r}.", suggest(name, FORMATS))
    return replace(
        FORMATS[name].read(request), notes=request.notes, conventions=request.conventions
    )


def _recognise(file: File) -> str:
    start = next(file.chunks(_START_BYTES), b"").removeprefix(b"\xef\xbb\xbf")
    by_start = (key for key, each in FORMATS.items() if each.start and re.match(each.start, start))
    by_name = (
        key
        for key, each in FORMATS.items()
        if each.name and re.fullmatch(each.name, file.plain_name)
    )
    return next(by_start, None) or next(by_name, "csv")


def _settings(keywords: dict[str, Any]) -> ReadSettings:
    known = ReadSettings.__struct_fields__
    for key in keywords:
        if key not in known:
            raise ConfigError(f"There is no read setting called {key!r}.", suggest(key, known))
    try:
        return msgspec.convert(keywords, ReadSettings)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{str(error).replace('- at `$.', 'for `')}.") from None
