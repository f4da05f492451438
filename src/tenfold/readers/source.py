"""A user's file as bytes, whether it lies on the disk, in a `.gz` or in a `.zip`."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from tenfold.config.read import ReadSettings
from tenfold.config.values import ColumnType
from tenfold.errors import DataError
from tenfold.readers import limits
from tenfold.readers.inputs import choose, input_files, plain_name
from tenfold.readers.reading import Reading
from tenfold.readers.schema import TableSchema

CHUNK_BYTES = 4 * limits.MEGABYTE
# zipfile raises RuntimeError for a password, and its subclass for an unknown compression.
_DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class File:
    name: str  # for messages
    path: Path
    member: str | None = None  # within the zip at `path`

    @property
    def own_name(self) -> str:
        return (self.member or self.path.name).rpartition("/")[2]

    @property
    def plain_name(self) -> str:
        return plain_name(self.own_name)

    @property
    def is_packed(self) -> bool:
        return self.member is not None or self.own_name.lower().endswith(".gz")

    def chunks(self, size: int = CHUNK_BYTES) -> Iterator[bytes]:
        with refusing_damage(self.name), ExitStack() as stack:
            stream = packed = stack.enter_context(self.path.open("rb"))
            if self.member is not None:
                archive = stack.enter_context(zipfile.ZipFile(packed))
                stream = stack.enter_context(archive.open(self.member))  # type: ignore[arg-type]
            gzipped = self.own_name.lower().endswith(".gz")
            read = stack.enter_context(gzip.open(stream)).read if gzipped else stream.read
            expanded = 0
            while chunk := read(size):
                expanded += len(chunk)
                # Against what has been unpacked so far, so that a bomb is refused at its start.
                limits.check_expansion(self.name, packed.tell(), expanded)
                yield chunk

    def content(self, limit: int | None = None) -> bytes:
        chunks, size = [], 0
        for chunk in self.chunks():
            chunks.append(chunk)
            size += len(chunk)
            if limit is not None and size > limit:
                raise DataError(f"{self.name} is past the limit of {limit // limits.MEGABYTE} MB.")
        return b"".join(chunks)

    def error(self, line: int, problem: str, fix: str | None = None) -> DataError:
        return DataError(f"{self.name}, line {line}: {problem}.", fix)


class Scoring(NamedTuple):
    """The columns that a model asks for: see `NewRows`."""

    schema: TableSchema
    needed: tuple[str, ...]
    optional: tuple[str, ...]
    verbatim: tuple[str, ...]

    def absent(self, names: list[str]) -> str | None:
        """The column that a file without a header lacks, if it is one short."""
        for spared in ({*self.needed, *self.verbatim, *self.optional}, {*self.needed}):
            if len(others := [name for name in names if name not in spared]) == 1:
                return others[0]
        return None


@dataclass(frozen=True)
class Request:
    """What a reader is asked to read, and how."""

    files: list[File]  # the main one first
    settings: ReadSettings
    target: str | None = None
    hints: dict[str, ColumnType] | None = None  # for a table that may lack these columns
    schema: TableSchema | None = None
    scoring: Scoring | None = None
    # Columns that the file's folders give, such as year=2024, unless the file has them.
    partition: Mapping[str, str | None] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # readers add to these
    # `separator`, `decimal` and `day_first`: as an earlier file had them, and then as this one has.
    # Also `units` and `zones`, by column.
    conventions: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        files: list[File],
        settings: ReadSettings,
        target: str | None,
        schema: TableSchema | None,
        partition: Mapping[str, str | None] | None = None,
    ) -> "Request":
        usual = {key: getattr(schema, key, None) for key in ("separator", "decimal", "day_first")}
        return cls(
            files, settings, target, schema=schema, partition=partition or {}, conventions=usual
        )

    def constants(self, names: list[str]) -> dict[str, str]:
        """The partition's cells, beside a file's own columns."""
        own = {name.casefold() for name in names}
        return {k: cell or "" for k, cell in self.partition.items() if k.casefold() not in own}

    def annotate(self, data: Reading) -> Reading:
        """Adds what was learned while reading it."""
        usual: dict[str, Any] = {"units": {}, "zones": {}} | self.conventions
        return replace(data, notes=list(self.notes), conventions=usual)

    @property
    def file(self) -> File:
        return self.files[0]

    def beside(self, name: str) -> File | None:
        return next((file for file in self.files[1:] if file.plain_name == name), None)


Section = Callable[[Request], Reading]  # reads some of a file's rows


def find_files(path: Path, settings: ReadSettings, shown_as: str) -> list[File]:
    """The files that `path` stands for, the main one first."""
    try:
        found = input_files(path, settings)
    except DataError as error:
        raise DataError(str(error).replace(str(path), shown_as, 1)) from None
    if path.is_dir():
        inner = {name.partition("/")[2]: file for name, file in found.items()}
        folder = shown_as.rstrip("/")
        files = [File(f"{folder}/{name}", inner[name]) for name in choose(inner, shown_as)]
    else:
        files = [File(shown_as, path)]
        files += [File(name, file) for name, file in found.items() if name != path.name]
    return _members(files[0]) if files[0].own_name.lower().endswith(".zip") else files


def check_archive(name: str, archive: zipfile.ZipFile, size: int) -> None:
    """zipfile yields no more of a member than the size that the archive states for it."""
    members = archive.infolist()
    if len(members) > limits.ARCHIVE_MEMBERS:
        raise DataError(f"{name} has more than the limit of {limits.ARCHIVE_MEMBERS:,} files.")
    limits.check_expansion(name, size, sum(member.file_size for member in members))
    # zipfile unpacks these without a bound on each read, whatever size the archive states.
    if any(member.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA) for member in members):
        raise DataError(f"{name} is packed with bzip2 or LZMA.", "Unpack it first.")


@contextmanager
def refusing_damage(name: str, *others: type[BaseException]) -> Iterator[None]:
    damage: tuple[type[BaseException], ...] = (*_DAMAGE, *others)
    try:
        yield
    except DataError:
        raise
    except damage as error:
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0].rstrip(".")
        raise DataError(
            f"{name} cannot be read: {cause[:200]}.",
            "Check that the file is complete, and is what its name says.",
        ) from None


def _members(file: File) -> list[File]:
    with refusing_damage(file.name, ValueError), zipfile.ZipFile(file.path) as archive:
        check_archive(file.name, archive, file.path.stat().st_size)
        names = {name for name in archive.namelist() if not name.endswith("/")}
    return [File(f"{file.name}/{name}", file.path, name) for name in choose(names, file.name)]
