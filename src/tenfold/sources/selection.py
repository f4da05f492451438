"""Which of a folder's files are the parts of a table, on a disk or in an object store alike."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from urllib.parse import unquote

from msgspec.structs import replace

from tenfold.config.read import ReadSettings
from tenfold.errors import DataError
from tenfold.readers.inputs import TABLE_SUFFIXES, is_one_data_set, plain_name
from tenfold.sources.protocol import Place

SPARK_SCRATCH = "_temporary"  # a job moves its parts out of it, and then removes it
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_TABLE_LOGS = ("_delta_log", ".hoodie")
_CLUTTER = re.compile(
    r"(?is)(\.|~\$).*|(readme|licen[cs]e)(\.\w+)?|lost\+found"
    r"|.*(~|\.(tmp|part|partial|crdownload|filepart|_copying_))"
)
_PACKING = re.compile(r"(?i)\.(zip|bz2|xz|zst|lz4|snappy)$")
_TWO_RECORDS = re.compile(rb"\s*\{.*\}\s*\n\s*\{")
_MOST_OPENED, _START_BYTES = 5, 2**16
_FORMAT = re.compile(rf"(?i)({'|'.join(map(re.escape, TABLE_SUFFIXES))})(\.\w+)?$")


def _is_hidden(name: str) -> bool:
    """Spark, Hive and Dask keep their own files, such as `_SUCCESS`, under an underscore."""
    bookkeeping = name.startswith("_") and "=" not in name
    return bookkeeping or bool(_CLUTTER.fullmatch(name))


def may_hold_parts(folder: str, beside: Iterable[str], read: ReadSettings) -> bool:
    """Of a folder, given any top-level files. One such as `old/` beside the parts is left out."""
    if _is_hidden(folder):
        return folder in _TABLE_LOGS
    return "=" in folder or not _tables(_visible(beside), read, notes=False)


def parts_of_folder(
    names: Iterable[str], read: ReadSettings, folder: str, start_of: Callable[[str, int], bytes]
) -> list[Place] | None:
    """None if the folder is one data set, such as MovieLens or exports of bookmarks.

    `start_of` gives a file's first bytes, by which JSON Lines is told from such exports.
    """
    names = list(names)
    if any(name.partition("/")[0] in _TABLE_LOGS or _is_iceberg(name) for name in names):
        raise DataError(
            f"{folder} is a Delta, Hudi or Iceberg table, whose files hold deleted rows too.",
            "Read it with `sql`, or export it as plain Parquet.",
        )
    visible = _visible(names)
    exports = sorted(name for name in visible if name.lower().endswith(".json"))[:_MOST_OPENED]
    if not _tables(visible, read, notes=False) and any(
        _TWO_RECORDS.match(start_of(name, _START_BYTES)) for name in exports
    ):
        read = replace(read, format="jsonl")
    tables = _tables(visible, read, notes=False) or _tables(visible, read, notes=True)
    # Older parts are often packed, and must not just be left out. A lone file's own archive is.
    packed = {name: _PACKING.sub("", name) for name in visible if _PACKING.search(name)}
    tables += [n for n, inner in packed.items() if _is_table(inner, read) and tables != [inner]]
    if any("/" not in name for name in tables):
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
    return [name for name in names if not any(map(_is_hidden, name.split("/")))]


def _tables(names: list[str], read: ReadSettings, *, notes: bool) -> list[str]:
    """`.txt` files are more often notes, so they are parts only where nothing else is."""
    return [n for n in names if _is_table(n, read) and plain_name(n).endswith(".txt") == notes]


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
    stems = {name: _FORMAT.sub("", name) for name in names}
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
