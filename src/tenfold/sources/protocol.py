"""What every source offers: its parts in order, and a digest of what they hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from tenfold.config.read import ReadSettings
from tenfold.readers.inputs import input_files
from tenfold.store.files import hash_value


class Place(Struct, frozen=True, omit_defaults=True):
    """Where a part stands in its source."""

    name: str  # for messages and findings
    among_files: bool = False  # so that a line needs the name beside it
    partition: dict[str, str | None] = {}  # the columns that its folders stand for
    first_row: int | None = None  # only of a query's or a frame's rows, which come as Arrow


class Mark(Struct, frozen=True):
    """What a part adds to its source's digest."""

    place: Place
    content: str
    row_sum: int | None = None


@dataclass(frozen=True)
class SourcePart:
    place: Place
    # Gives a file, or a folder that is one data set. It lasts until the next part is asked for.
    fetch: Callable[[], Path]
    content: Callable[[], str] | None = None  # gives `files_digest`, if that needs no fetching
    version: str | None = None  # the server's word for the content, such as an ETag
    row_sum: int | None = None  # of the rows' hashes, which is the same in any order

    def files(self, read: ReadSettings) -> dict[str, Path]:
        """Fetched, by the names that a copy gives them."""
        path = self.fetch()
        return {path.name: path} if self.place.among_files else input_files(path, read)

    def mark(self, content: str = "") -> Mark:
        return Mark(self.place, self.version or content, self.row_sum)


class Source(Protocol):
    def parts(self) -> Iterator[SourcePart]:
        """At least one, each complete. Raises `TransientError` if trying again may help."""

    def digest(self) -> str:
        """The same for as long as the data is, and that of its stored copy."""


def files_digest(hashes: dict[str, str]) -> str:
    """The digest of a stored copy of the files that have these names and hashes."""
    return hash_value({f"files/{name}": each for name, each in hashes.items()})


def parts_digest(marks: Sequence[Mark]) -> str:
    if sums := [mark.row_sum for mark in marks if mark.row_sum is not None]:
        return hash_value(str(sum(sums)))
    return hash_value(marks)
