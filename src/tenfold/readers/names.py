"""Column names: tidying them, and finding the one that a user means."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from tenfold.config.mistakes import suggest
from tenfold.errors import DataError

Value = TypeVar("Value")


class Names:
    """A table's column names, matched exactly or else regardless of case and padding."""

    def __init__(self, file: str, names: Iterable[str]) -> None:
        self.file = file
        self.exact = dict.fromkeys(names)
        self.loose: dict[str, list[str]] = {}
        for name in self.exact:
            self.loose.setdefault(_fold(name), []).append(name)

    def find(self, wanted: str) -> str | None:
        if wanted in self.exact:
            return wanted
        found = self.loose.get(_fold(wanted), [])
        return found[0] if len(found) == 1 else None

    def require(self, wanted: str, setting: str) -> str:
        if (name := self.find(wanted)) is None:
            raise DataError(
                f"{self.file} has no column {wanted!r}, which `{setting}` names.",
                suggest(wanted, self.exact),
            )
        return name

    def rekey(self, by_name: Mapping[str, Value], setting: str | None) -> dict[str, Value]:
        """By the table's own spellings. With no `setting` to blame, absent names are dropped."""
        if setting is not None:
            return {self.require(name, setting): value for name, value in by_name.items()}
        return {own: value for name, value in by_name.items() if (own := self.find(name))}


def tidy_names(cells: Iterable[str], notes: list[str]) -> list[str]:
    """Distinct names that are neither empty nor padded."""
    given = [" ".join(cell.split()) for cell in cells]
    taken, names = set(given), {}
    for position, name in enumerate(given, 1):
        if not name or name in names:
            new = f"{name or 'column'}_{position}"
            while new in taken:
                new += "_"
            taken.add(new)
            if name:
                notes.append(f"Column {position} repeats the name {name!r}, so it is {new!r}.")
            name = new
        names[name] = position
    return list(names)


def listed(names: Iterable[object], most: int = 5) -> str:
    words = [repr(name) for name in names]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def _fold(name: str) -> str:
    return " ".join(name.replace("_", " ").split()).casefold()
