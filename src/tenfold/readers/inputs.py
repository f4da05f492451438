"""Which files a path stands for. A run with nothing to do calls this, so it imports little."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from tenfold.config.read import ReadSettings
from tenfold.errors import DataError

SPLIT_FILES = tuple(f"u{number}.test" for number in range(1, 6))
HETREC_FILES = ("user_taggedbookmarks-timestamps.dat", "user_taggedbookmarks.dat")
EXPORT_SUFFIXES = (".html", ".htm", ".xml", ".json")
TABLE_SUFFIXES = (
    *(".arff", ".csv", ".tsv", ".tab", ".data", ".dat", ".txt", ".jsonl", ".ndjson"),
    *(".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
)
# A published data set's main file, and the files beside it that add titles and tags.
_COMPANIONS = {
    "u.data": ("u.item", "u.user"),
    "ratings.dat": ("movies.dat", "users.dat", "tags.dat"),
    "ratings.csv": ("movies.csv", "tags.csv"),
    **dict.fromkeys(HETREC_FILES, ("bookmarks.dat", "tags.dat")),
}


def input_files(path: Path, settings: ReadSettings) -> dict[str, Path]:
    """Every file that reading `path` depends on, by POSIX path relative to `path.parent`."""
    if path.is_dir():
        names = [f"{path.name}/{name}" for name in choose(_listing(path), str(path))]
        return {name: path / name.partition("/")[2] for name in sorted(names)}
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise DataError(f"{path} {problem}.", "Give the path of a data file or a folder.")
    wanted = () if settings.kind == "table" else companions(path.name)
    beside = [path.with_name(name + suffix) for name in wanted for suffix in ("", ".gz")]
    return {file.name: file for file in sorted([path, *beside]) if file.is_file()}


def plain_name(name: str) -> str:
    """A file's name without its folder, its case or `.gz`."""
    return PurePosixPath(name).name.lower().removesuffix(".gz")


def companions(name: str) -> tuple[str, ...]:
    return _COMPANIONS.get(re.sub(r"^u[1-5ab]\.(base|test)$", "u.data", plain_name(name)), ())


def is_one_data_set(names: Iterable[str]) -> bool:
    """Whether a folder's files belong together as other than the parts of a table."""
    plain = list(map(plain_name, _nearest(names)))
    if any(plain.count(main) == 1 for main in _COMPANIONS):
        return True
    tables = [name for name in plain if name.endswith(TABLE_SUFFIXES)]
    exports = [name for name in plain if name.endswith(EXPORT_SUFFIXES)]
    only_notes = all(name.endswith(".txt") for name in tables)
    return only_notes and bool(exports) and (len(tables) != 1 or len(exports) > 1)


def _nearest(names: Iterable[str]) -> list[str]:
    visible = sorted(name for name in names if not any(map(is_clutter, name.split("/"))))
    depth = min((name.count("/") for name in visible), default=0)
    return [name for name in visible if name.count("/") == depth]


def choose(names: Iterable[str], container: str) -> list[str]:
    """The files of a folder or archive that make up its data set, the main one first."""
    visible = _nearest(names)
    for main, others in _COMPANIONS.items():
        found = [name for name in visible if plain_name(name) == main]
        if len(found) == 1:
            wanted = others + (SPLIT_FILES if main == "u.data" else ())
            return found + [name for name in visible if plain_name(name) in wanted]
    exports = [name for name in visible if plain_name(name).endswith(EXPORT_SUFFIXES)]
    tables = [name for name in visible if plain_name(name).endswith(TABLE_SUFFIXES)]
    if len(tables) == 1 and len(exports) < 2:
        return tables
    if exports and all(plain_name(name).endswith(".txt") for name in tables):
        return exports
    if len(visible) == 1:
        return visible
    if not tables:
        raise DataError(f"{container} holds no data file that Tenfold knows.")
    listed = ", ".join((tables + exports)[:5])
    raise DataError(
        f"{container} holds several data files, such as {listed}.",
        "Give the path of one of them, unpacked if it is in an archive.",
    )


def is_clutter(part: str) -> bool:
    return part.lower().startswith((".", "__macosx", "~$", "readme", "license", "licence"))


def _listing(folder: Path) -> list[str]:
    """The folder's files or, as unpacking often leaves them, those of the folders in it."""
    entries = [entry for entry in folder.iterdir() if not is_clutter(entry.name)]
    if not any(entry.is_file() for entry in entries):
        entries = [inner for entry in entries if entry.is_dir() for inner in entry.iterdir()]
    return [entry.relative_to(folder).as_posix() for entry in entries if entry.is_file()]
