"""A stage: an immutable folder of Parquet files with a manifest. pandas loads only on use."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

import msgspec

from tenfold.store.documents import DamagedError, Document, read_document, write_document
from tenfold.store.files import hash_file, hash_value, sync, temporary_beside
from tenfold.store.layout import KEY_GLOB

if TYPE_CHECKING:
    import pandas as pd

MANIFEST = "manifest.json"
T = TypeVar("T")
S = TypeVar("S", bound="Stage")
Save = Callable[[str, "pd.DataFrame"], None]


class _Declared(Generic[T]):
    """On the class, a table's name; on a stage, its frame, read anew each time."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, stage: None, owner: type) -> str: ...
    @overload
    def __get__(self, stage: Stage, owner: type) -> T: ...
    def __get__(self, stage: Stage | None, owner: type) -> str | T:
        return self.name if stage is None else self._read(stage)

    def _read(self, stage: Stage) -> T:
        raise NotImplementedError


class Table(_Declared["pd.DataFrame"]):
    """A table that every stage of a kind has."""

    def _read(self, stage: Stage) -> pd.DataFrame:
        return stage.table(self.name)


class OptionalTable(_Declared["pd.DataFrame | None"]):
    """A table that a stage may lack, and that is then None."""

    def _read(self, stage: Stage) -> pd.DataFrame | None:
        return stage.table(self.name) if stage.has(self.name) else None


class Output(msgspec.Struct, frozen=True):
    """What a stage has computed: frames, small JSON facts, and files that are not tables."""

    tables: dict[str, Any] = {}
    facts: Any = None
    # Left out of the stage's digest, because skops writes other bytes on every dump.
    blobs: dict[str, bytes] = {}
    uses: list[str] = []  # see `Manifest`


class Manifest(Document, frozen=True):
    files: dict[str, str]  # name -> SHA-256
    digest: str  # of the tables and facts: what later stages' keys depend on
    facts: Any = None
    inputs: dict[str, str] = {}  # the parts of the key, to say why a stage ran again
    uses: list[str] = []  # other stages that this one reads, as folders within the data set's


class Stage(msgspec.Struct, frozen=True):
    """A small reference to a stored stage, which is what tasks pass to each other."""

    path: Path
    manifest: Manifest
    reused: bool = True

    @property
    def digest(self) -> str:
        return self.manifest.digest

    def view(self, kind: type[S]) -> S:
        """The same stage, as the subclass that declares its tables."""
        return kind(self.path, self.manifest, self.reused)

    def facts(self, kind: type[T]) -> T:
        return msgspec.convert(self.manifest.facts, kind)

    def has(self, table: str) -> bool:
        return f"{table}.parquet" in self.manifest.files

    def table_names(self) -> list[str]:
        return [
            name[: -len(".parquet")] for name in self.manifest.files if name.endswith(".parquet")
        ]

    def table(self, name: str, columns: list[str] | None = None) -> pd.DataFrame:
        from tenfold.store.parquet import read_table

        return read_table(self.path / f"{name}.parquet", columns)

    def damaged_files(self) -> list[str]:
        return [
            name
            for name, expected in self.manifest.files.items()
            if not (self.path / name).is_file() or hash_file(self.path / name) != expected
        ]


def open_stage(path: Path, *, checked: bool = True) -> Stage:
    """The stage in a folder. Raises `DamagedError` unless it is there, and whole if `checked`."""
    stage = Stage(path, read_document(path / MANIFEST, Manifest))
    if checked and (damaged := stage.damaged_files()):
        raise DamagedError(f"{path / damaged[0]} is missing or damaged.")
    return stage


def find_stage(path: Path) -> Stage | None:
    try:
        return open_stage(path)
    except DamagedError:
        return None


def write_stage(path: Path, output: Output, inputs: dict[str, str] | None = None) -> Stage:
    return stream_stage(path, lambda save: output, inputs)


def stream_stage(
    path: Path, compute: Callable[[Save], Output], inputs: dict[str, str] | None = None
) -> Stage:
    """For tables that do not fit in memory together: `compute` saves each as it goes."""
    from tenfold.store.parquet import write_table

    with _scratch(path) as folder:
        output = compute(lambda name, frame: write_table(folder / f"{name}.parquet", frame))
        for name, frame in output.tables.items():
            write_table(folder / f"{name}.parquet", frame)
        tables = {file.name: hash_file(file) for file in sorted(folder.iterdir())}
        for name, content in output.blobs.items():
            (folder / name).write_bytes(content)
        facts = msgspec.json.decode(msgspec.json.encode(output.facts))
        files = tables | {name: hash_file(folder / name) for name in output.blobs}
        manifest = Manifest(files, hash_value(tables, facts), facts, inputs or {}, output.uses)
        write_document(folder / MANIFEST, manifest)
        if (existing := find_stage(path)) and existing.digest != manifest.digest:
            # A forced stage that came out otherwise. Earlier runs, and their models, keep theirs.
            key = hash_value(path.name, manifest.digest)
            path = path.with_name(path.name[: -len(key)] + key)
        _publish(folder, path)
    return Stage(path, read_document(path / MANIFEST, Manifest), reused=False)


def copy_stage(stage: Stage, path: Path) -> Stage:
    with _building(path) as folder:
        shutil.copytree(stage.path, folder, dirs_exist_ok=True)
    return Stage(path, stage.manifest)


def store_manifest(parent: Path, manifest: Manifest) -> Stage:
    """A stage with no files, which only lists others."""
    with _building(parent / manifest.digest) as folder:
        write_document(folder / MANIFEST, manifest)
    return Stage(parent / manifest.digest, manifest, reused=False)


def store_files(parent: Path, sources: dict[str, Path], key: str | None = None) -> Stage:
    """Copies files into a stage that is named `key`, or else after the content of the copies."""
    with _scratch(parent / "new") as folder:
        for name, source in sources.items():
            (folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / "files" / name)
        files = {f"files/{name}": hash_file(folder / "files" / name) for name in sources}
        manifest = Manifest(files, hash_value(files))
        write_document(folder / MANIFEST, manifest)
        path = parent / (key or manifest.digest)
        _publish(folder, path)
    return Stage(path, manifest, reused=False)


def stages_within(parent: Path) -> list[Path]:
    """The folders that Tenfold wrote there: named by a key, and with a manifest."""
    keyed = sorted(parent.glob(f"*{KEY_GLOB}/"))
    folders = [
        each for top in keyed if not top.is_symlink() for each in (top, *sorted(top.glob("*/")))
    ]
    return [folder for folder in folders if (folder / MANIFEST).is_file()]


def own_files(stage: Path) -> list[Path]:
    """A stage's files, less any that somebody has put among them."""
    files = [path for path in stage.rglob("*") if not path.is_dir()]
    try:
        listed = {MANIFEST, *read_document(stage / MANIFEST, Manifest).files}
    except DamagedError:
        return files
    return [path for path in files if path.relative_to(stage).as_posix() in listed]


def remove_stage(stage: Path) -> None:
    """Without its manifest, which goes last, nobody would know the rest for Tenfold's."""
    for path in sorted(own_files(stage), key=lambda path: path == stage / MANIFEST):
        path.unlink()
    above = [
        folder
        for folder in stage.parents[:2]
        if folder.match(f"*{KEY_GLOB}") or folder.name == "folds"
    ]
    for folder in (*sorted(stage.rglob("*/"), reverse=True), stage, *above):
        with suppress(OSError):  # it holds more
            folder.rmdir()


def _remove_folder(path: Path) -> None:
    """Renames first, so that nobody finds a half-removed stage under its real name."""
    if path.exists():
        shutil.rmtree(path.rename(temporary_beside(path)), ignore_errors=True)


@contextmanager
def _scratch(beside: Path) -> Iterator[Path]:
    folder = temporary_beside(beside)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _building(path: Path) -> Iterator[Path]:
    with _scratch(path) as folder:
        yield folder
        _publish(folder, path)


def _publish(folder: Path, path: Path) -> None:
    # An equal stage stays in place, because `predict` may be reading it.
    existing, new = find_stage(path), open_stage(folder, checked=False).manifest
    if existing and (existing.digest, existing.manifest.uses) == (new.digest, new.uses):
        return
    for entry in (*folder.rglob("*"), folder):
        sync(entry)
    _remove_folder(path)
    folder.rename(path)
    sync(path.parent)
