"""Reading any supported file or folder."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.read import ReadSettings
from tenfold.config.values import ColumnType
from tenfold.errors import ConfigError, DataError
from tenfold.readers.arff import read_arff
from tenfold.readers.bookmarks import read_bookmarks
from tenfold.readers.delimited import delimited_sections
from tenfold.readers.description import schema_of
from tenfold.readers.hetrec import read_catalogue, read_hetrec
from tenfold.readers.json_lines import json_lines_sections
from tenfold.readers.limits import MEGABYTE
from tenfold.readers.movielens import read_movielens
from tenfold.readers.parquet import parquet_sections
from tenfold.readers.reading import Reading
from tenfold.readers.schema import TableSchema, merge_schemas
from tenfold.readers.source import File, Request, Section, find_files
from tenfold.readers.text import check_encoding
from tenfold.readers.workbook import read_workbook
from tenfold.readers.zones import check_zone

BATCH_BYTES = 64 * MEGABYTE
Sections = Callable[[Request, int | None], Iterator[Section]]


class Format(NamedTuple):
    sections: Sections  # at least one, each of about the given bytes if the format allows
    name: str | None = None  # a pattern for the file's name, in lower case and without `.gz`
    start: bytes | None = None  # a pattern for its first bytes, which counts for more


def _whole(read: Section) -> Sections:
    return lambda request, size: iter([read])


def _database(request: Request) -> Reading:
    raise DataError(
        f"{request.file.name} is a SQLite database, which is read by a query.",
        'Add it with `tenfold add --name NAME --url sqlite:///FILE --sql "select * from TABLE"`.',
    )


FORMATS = {
    "arff": Format(_whole(read_arff), r".*\.arff", rb"(?i)(\s*+%.*+)*+\s*@relation\s"),
    "movielens": Format(
        _whole(read_movielens), r"u\.data|u[1-5ab]\.(base|test)|ratings\.(dat|csv)"
    ),
    "parquet": Format(parquet_sections, r".*\.(parquet|pq)", rb"PAR1[\x00-\x1f]"),
    "xlsx": Format(_whole(read_workbook), r".*\.(xls[xm]|ods)", rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    "jsonl": Format(
        json_lines_sections, r".*\.(jsonl|ndjson)", rb'\s*+\{ *+".*":.*\} *+\r?\n\s*+\{'
    ),
    "bookmarks": Format(
        _whole(read_bookmarks),
        r".*\.(html?|xml|json)",
        rb"(?i)\s*<(!doctype netscape|\?xml|posts\b)",
    ),
    "hetrec": Format(_whole(read_hetrec), r"user_taggedbookmarks(-timestamps)?\.dat"),
    "catalogue": Format(_whole(read_catalogue), r"u\.(item|user)|(movies|tags|bookmarks)\.dat"),
    "sqlite": Format(_whole(_database), start=rb"SQLite format 3\0"),
    "csv": Format(delimited_sections),
    "zoo": Format(delimited_sections),
    "cleveland": Format(delimited_sections),
}
_START_BYTES = 2**14
_SHARED = ("separator", "decimal", "day_first")  # which a later batch may settle for an earlier one
_MOST_LINES_OF_ERRORS = 20


def frame_of(data: Reading) -> pd.DataFrame:
    """The table for users: with titles, and with UTC named where the file had another zone."""
    frame, items = data.frame, data.items
    for name, zone in data.conventions.get("zones", {}).items():
        if zone != "UTC" and data.kind == "table":  # or a model would take them for local times
            frame[name] = frame[name].dt.tz_localize("UTC")
    if items is None or (len(items) and items["title"].isna().all()):
        return frame
    item = frame["item"].cat
    titles = items.set_index("item")["title"].reindex(item.categories).array
    place = len(frame.columns) - ("tags" in frame)
    frame.insert(place, "title", titles.take(item.codes.to_numpy(), allow_fill=True))
    return frame


def read_source(
    path: Path,
    settings: ReadSettings,
    *,
    target: str | None = None,
    shown_as: str | None = None,
    schema: TableSchema | None = None,
    partition: Mapping[str, str | None] | None = None,
    hints: dict[str, ColumnType] | None = None,
) -> Reading:
    """Reads `path`, which messages call `shown_as`.

    `schema` is that of an earlier version, or of other parts. A column keeps the name, type,
    scale and spellings that it has there while its values allow, and is otherwise inferred afresh.
    `partition` adds columns of one value, given as text. `hints` are types for a table that may
    lack those columns.
    """
    request = open_request(path, settings, target, shown_as, schema, partition)
    [data] = read_sections(replace(request, hints=hints), None)
    return data


def read_batches(
    path: Path,
    settings: ReadSettings,
    *,
    target: str | None = None,
    shown_as: str | None = None,
    schema: TableSchema | None = None,
    partition: Mapping[str, str | None] | None = None,
    size: int = BATCH_BYTES,
) -> Iterator[Reading]:
    """As `read_source`, in batches of about `size` bytes of the file, with one type a column.

    A file of several batches is parsed twice: first for its types. Ratings come as one batch.
    """
    opened = partial(open_request, path, settings, target, shown_as, partition=partition)
    request = opened(schema)
    sections = _format(request).sections(request, size)
    first = list(islice(sections, 2))
    if len(first) == 1:
        yield _read(first.pop(), request)
        return
    merged = _survey(request, chain(_drained(first), sections), size)
    yield from read_sections(opened(merged or schema), size if merged else None)


def open_request(
    path: Path,
    settings: ReadSettings,
    target: str | None,
    shown_as: str | None,
    schema: TableSchema | None,
    partition: Mapping[str, str | None] | None = None,
) -> Request:
    check_encoding(settings.encoding)
    check_zone(settings.zone)
    files = find_files(path, settings, shown_as or str(path))
    return Request.of(files, settings, target, schema, partition)


def read_sections(request: Request, size: int | None) -> Iterator[Reading]:
    return (_read(section, request) for section in _format(request).sections(request, size))


def _read(section: Section, request: Request) -> Reading:
    """Each section has notes, units and zones of its own, but shares what it shows of spelling."""
    own = replace(request, notes=list(request.notes), conventions=dict(request.conventions))
    data = own.annotate(section(own))
    shown = {key: own.conventions[key] for key in _SHARED if own.conventions[key] is not None}
    request.conventions.update(shown)
    return data


def _drained(sections: list[Section]) -> Iterator[Section]:
    while sections:
        yield sections.pop(0)


def _survey(request: Request, sections: Iterator[Section], size: int) -> TableSchema | None:
    """The schema of the whole table; None for ratings."""
    schemas, errors, given = [], [], dict(request.conventions)
    for section in sections:
        try:
            data = _read(section, request)
        except DataError as error:
            errors.append(str(error))
            continue
        if data.kind == "ratings":
            return None
        schemas.append(schema_of(data, request.settings))
    if not errors:
        return merge_schemas(schemas, request.schema)
    if any(given[key] is None and request.conventions[key] is not None for key in _SHARED):
        return _survey(request, _format(request).sections(request, size), size)
    lines = dict.fromkeys(line for error in errors for line in error.splitlines())
    raise DataError("\n".join(islice(lines, _MOST_LINES_OF_ERRORS)))


def _format(request: Request) -> Format:
    name = request.settings.format or _recognise(request.file)
    if name not in FORMATS:
        raise ConfigError(f"There is no format called {name!r}.", suggest(name, FORMATS))
    return FORMATS[name]


def _recognise(file: File) -> str:
    start = next(file.chunks(_START_BYTES), b"").removeprefix(b"\xef\xbb\xbf")
    by_start = (key for key, each in FORMATS.items() if each.start and re.match(each.start, start))
    by_name = (
        key
        for key, each in FORMATS.items()
        if each.name and re.fullmatch(each.name, file.plain_name)
    )
    return next(by_start, None) or next(by_name, "csv")


def settings_from(keywords: dict[str, Any]) -> ReadSettings:
    known = ReadSettings.__struct_fields__
    for key in keywords:
        if key not in known:
            raise ConfigError(f"There is no read setting called {key!r}.", suggest(key, known))
    try:
        return msgspec.convert(keywords, ReadSettings)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{str(error).replace('- at `$.', 'for `')}.") from None
