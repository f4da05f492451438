"""Files on this machine: one, a folder, or those that match a pattern. Light to import."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from tenfold.config.read import ReadSettings
from tenfold.config.source import SourceSettings, fixed_part, is_pattern
from tenfold.config.values import seconds
from tenfold.errors import DataError, TransientError
from tenfold.readers.inputs import input_files
from tenfold.sources.protocol import Mark, Place, SourcePart, files_digest, parts_digest
from tenfold.sources.selection import (
    SPARK_SCRATCH,
    may_hold_parts,
    parts_of_folder,
    parts_of_pattern,
)
from tenfold.sources.writers import State, state_of, wait_until_settled
from tenfold.store.files import hash_file
from tenfold.store.layout import KEY_GLOB


class LocalFiles:
    def __init__(
        self, settings: SourceSettings, root: Path, read: ReadSettings, wait: bool = True
    ) -> None:
        self._settings, self._root, self._read, self._wait = settings, root, read, wait
        self.is_pattern = is_pattern(settings.path) and not (root / settings.path).exists()
        # The file, or the folder that the parts' names start from.
        self.base = root / (fixed_part(settings.path) if self.is_pattern else settings.path)
        self.pattern = os.path.relpath(root / settings.path, self.base)
        self._hashes: dict[tuple[Path, tuple[int, ...]], str] = {}

    def parts(self) -> Iterator[SourcePart]:
        if not self._wait:
            yield from (self._part(place, own) for place, own in self.files())
            return
        settle, marker = seconds(self._settings.settle), self.base / SPARK_SCRATCH
        settled = wait_until_settled(self._state, settle, marker, self._name_of)
        files = self.files()
        self._require_same(settled, state_of(p for each in files for p in each[1].values()))
        for place, own in files:
            yield self._part(place, own)
            before = {path: settled[path] for path in own.values()}
            self._require_same(before, state_of(before))

    def digest(self) -> str:
        """By content, since an edit can leave a file's size and time as they were."""
        marks = [Mark(place, self._content(files)) for place, files in self.files()]
        return parts_digest(marks) if marks[0].place.among_files else marks[0].content

    def files(self) -> list[tuple[Place, dict[str, Path]]]:
        """Each part, with its files by the names that a copy gives them."""
        shown, places = self._settings.path, None
        if self.is_pattern:
            places = parts_of_pattern(self._matches(), shown)
        elif self.base.is_dir():
            places = self._parts_of_folder(self._within(""))
        if places:
            if odd := next((p.name for p in places if not (self.base / p.name).is_file()), None):
                raise DataError(f"{self._name_of(self.base / odd)} is not a regular file.")
            return [(p, {p.name.rpartition("/")[2]: self.base / p.name}) for p in places]
        try:
            return [(Place(self.base.name), input_files(self.base, self._read))]
        except DataError as error:
            raise DataError(str(error).replace(str(self.base), shown)) from None

    def would_take(self, name: str) -> bool:
        """Whether a file of this name within `base` would be a part."""
        if self.is_pattern:
            from fsspec.utils import glob_translate

            pattern = glob_translate(Path(self.pattern).as_posix())
            paths = Path(name), *Path(name).parents[:-1]
            return any(re.match(pattern, path.as_posix()) for path in paths)
        if not self.base.is_dir():
            return name == "."
        try:
            places = self._parts_of_folder({*self._within(""), name})
        except DataError:  # it would make the folder ambiguous
            return True
        return any(place.name == name for place in places or ())

    def _parts_of_folder(self, names: Iterable[str]) -> list[Place] | None:
        def start_of(name: str, size: int) -> bytes:
            if not (self.base / name).is_file():
                return b""
            with (self.base / name).open("rb") as file:
                return file.read(size)

        return parts_of_folder(names, self._read, self._settings.path, start_of)

    def _part(self, place: Place, files: dict[str, Path]) -> SourcePart:
        path = self.base / place.name if place.among_files else self.base
        return SourcePart(place, lambda: path, partial(self._content, files))

    def _content(self, files: dict[str, Path]) -> str:
        return files_digest({name: self._hash(path) for name, path in files.items()})

    def _hash(self, path: Path) -> str:
        key = path, state_of([path]).get(path, ())
        if key not in self._hashes:
            self._hashes[key] = hash_file(path)
        return self._hashes[key]

    def _state(self) -> State:
        state = state_of(path for _, own in self.files() for path in own.values())
        if not state:
            raise TransientError(f"{self._settings.path} changed while it was being read.")
        return state

    def _require_same(self, before: State, now: State) -> None:
        for path in before | now:
            if before.get(path) != now.get(path):
                raise TransientError(f"{self._name_of(path)} changed while it was being read.")

    def _name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._root)).as_posix()

    def _matches(self) -> list[str]:
        names = []
        for match in glob.glob(self.pattern, root_dir=self.base, recursive=True):  # noqa: PTH207
            name = Path(match).as_posix()
            if (self.base / name).is_dir():
                names += self._within(name)
            elif (self.base / name).is_file():
                names.append(name)
        return self._without_the_store(list(dict.fromkeys(names)))

    def _within(self, folder: str) -> list[str]:
        def refuse(error: OSError) -> None:  # or a folder that is locked would just be missing
            raise error

        names = []
        for parent, inner, files in os.walk(self.base / folder, onerror=refuse, followlinks=True):
            above = Path(parent).relative_to(self.base).as_posix()
            beside = files if above == "." else ()
            inner[:] = [each for each in inner if may_hold_parts(each, beside, self._read)]
            names += [name if above == "." else f"{above}/{name}" for name in files]
        return self._without_the_store(names)

    def _without_the_store(self, names: list[str]) -> list[str]:
        """`**/*.csv` would otherwise match the stored copies too."""
        store, base = (self._root / "data/processed").resolve(), self.base.resolve()
        if not store.is_relative_to(base):
            return names
        datasets = {copy.parents[1] for copy in store.glob(f"*/input/{KEY_GLOB}")}
        own = tuple(f"{folder.relative_to(base).as_posix()}/" for folder in datasets)
        return [name for name in names if not name.startswith(own)]
