"""Which of a folder's files are the parts of a table, on a disk or in an object store alike."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import unquote

from tenfold.config.read import ReadSettings
from tenfold.errors import DataError
from tenfold.readers.inputs import TABLE_SUFFIXES, is_clutter, is_one_data_set, plain_name
from tenfold.sources.protocol import Place

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_NOTES_SUFFIXES = (".txt",)
_UNFINISHED_SUFFIXES = (".tmp", ".part", ".partial", ".crdownload", ".filepart", "._copying_", "~")


def is_hidden(name: str) -> bool:
    """Spark, Hive and Dask keep their own files, such as `_SUCCESS`, under an underscore."""
    bookkeeping = name.startswith("_") and "=" not in name
    return bookkeeping or is_clutter(name) or name.lower().endswith(_UNFINISHED_SUFFIXES)


def parts_of_folder(names: Iterable[str], read: ReadSettings, folder: str) -> list[Place] | None:
    """None if the folder is one data set, such as MovieLens or exports of bookmarks."""
    names = list(names)
    if any(name.startswith(("_delta_log/", ".hoodie/")) or _is_iceberg(name) for name in names):
        raise DataError(
            f"{folder} is a Delta, Hudi or Iceberg table, whose files hold deleted rows too.",
            "Read it with `sql`, or export it as plain Parquet.",
        )
    visible = _visible(names)
    tables = [name for name in visible if _is_table(name, read)]
    tables = [name for name in tables if not plain_name(name).endswith(_NOTES_SUFFIXES)] or tables
    if any("/" not in name for name in tables):  # a folder beside them, such as `old/`, is not one
        tables = [name for name in tables if all("=" in each for each in name.split("/")[:-1])]
    if any(map(_partition, tables)) or any(plain_name(name).endswith(".json") for name in tables):
        return _places(tables, folder)
    if not tables or is_one_data_set(visible):
        return None
    unpacked = [name for name in tables if name.count("/") == 1]  # an archive's one folder
    alone = len(unpacked) == 1 and len({name.partition("/")[0] for name in tables}) == 1
    return _places(unpacked if alone else tables, folder)


def parts_of_pattern(names: Iterable[str], pattern: str) -> list[Place]:
    if not (visible := _visible(names)):
        raise DataError(f"No file matches {pattern}.")
    return _places(visible, pattern)


def _visible(names: Iterable[str]) -> list[str]:
    return [name for name in names if not any(map(is_hidden, name.split("/")))]


def _is_iceberg(name: str) -> bool:
    return name.startswith("metadata/") and name.endswith(".metadata.json")


def _is_table(name: str, read: ReadSettings) -> bool:
    """Other `.json` files are exports of bookmarks."""
    plain = plain_name(name)
    written_by_a_job = plain.startswith("part-") or bool(_partition(name))
    is_lines = plain.endswith(".json") and (written_by_a_job or read.format == "jsonl")
    return is_lines or plain.endswith(TABLE_SUFFIXES) or (written_by_a_job and "." not in plain)


def _partition(name: str) -> dict[str, str | None]:
    pairs = (folder.partition("=") for folder in name.split("/")[:-1])
    return {
        unquote(key): None if value == _NO_VALUE else unquote(value)
        for key, sign, value in pairs
        if key and sign
    }


def _places(names: list[str], source: str) -> list[Place]:
    stems = {name: re.sub(r"(?i)\.[a-z]+(\.gz)?$", "", name) for name in names}
    [(stem, count)] = Counter(stems.values()).most_common(1)
    if count > 1:
        twins = " and ".join(sorted(name for name in names if stems[name] == stem))
        raise DataError(
            f"{source} holds {twins}, which may be the same rows twice.",
            "Give the path of one of them, or a pattern such as `*.csv`.",
        )
    return [Place(name, True, _partition(name)) for name in sorted(names, key=_natural_order)]


def _natural_order(name: str) -> tuple[list[str | int], str]:
    """`part-2` comes before `part-10`."""
    pieces = re.split(r"(\d+)", name)
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], name
