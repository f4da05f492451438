"""The one rule for every output: it replaces the file that it is given, unless that is an input,
the configuration or in the store."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tenfold.config.project import CONFIG_NAME, Project
from tenfold.config.source import SourceSettings
from tenfold.errors import ConfigError, TenfoldError
from tenfold.registry.records import History, Run, open_histories
from tenfold.sources.opening import is_input
from tenfold.store.files import replacing
from tenfold.store.layout import dataset_folder, stored_names


def checked_output(project: Project, path: Path, inputs: Iterable[Path | None] = ()) -> Path:
    """The path, if it may be written. `inputs` are those of the command itself."""
    names = {*project.settings.datasets, *stored_names(project)}
    store = [project.state_folder, *(dataset_folder(project, name) for name in names)]
    suites = [check.suite for each in project.settings.datasets.values() for check in each.checks]
    configuration = [project.root / name for name in (CONFIG_NAME, *suites) if name]
    for what, protected in (
        ("the project's configuration", configuration),
        ("in Tenfold's store", store),
        ("an input of this command", filter(None, inputs)),
        ("the input of a data set", [path] if _is_an_input(project, path) else []),
    ):
        if any(_is_within(path, each) for each in protected):
            raise ConfigError(f"{project.shown(path)} is {what}.", "Write to another file.")
    if path.is_dir():
        raise ConfigError(f"{project.shown(path)} is a folder.", "Name a file.")
    return path


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yields a file to write, which then becomes the content of `path`, whole or not at all.

    As after a shell's `>`, a link stays a link, a pipe a pipe, and a file keeps its mode.
    """
    status = path.stat() if path.exists() else None
    if status and (not path.is_file() or status.st_nlink > 1):  # a rename would cut these off
        with tempfile.TemporaryDirectory(prefix="tenfold-") as folder:
            yield (written := Path(folder, "output"))
            with written.open("rb") as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
        return
    if status and not os.access(path, os.W_OK):
        raise ConfigError(f"{path} is read-only.", "Write to another file.")
    with replacing(path.resolve()) as temporary:
        if status:
            temporary.touch(0o600)
        yield temporary
        if status:
            with suppress(OSError, AttributeError):  # only root may give a file away
                os.chown(temporary, status.st_uid, status.st_gid)
            shutil.copymode(path, temporary)


def write_output(path: Path, content: bytes) -> None:
    with writing(path) as temporary:
        temporary.write_bytes(content)


def _is_within(path: Path, protected: Path) -> bool:
    """By identity where it exists, which sees through hard links and a name in another case."""
    if not protected.exists():
        return path.resolve().is_relative_to(protected.resolve())
    above = (path.resolve(), *path.resolve().parents)
    return any(each.exists() and each.samefile(protected) for each in above)


def _is_an_input(project: Project, path: Path) -> bool:
    datasets = project.settings.datasets.values()
    sources: list[SourceSettings] = [
        source for each in datasets for source in (each, each.score) if source
    ]
    for history in open_histories(project, None):
        with suppress(TenfoldError):
            runs = list(history.newest_first())
            paths = {run.source for run in runs if run.source}
            sources += [SourceSettings(path=each) for each in paths]
            if any(_continues_a_stored_input(history, run, path) for run in runs):
                return True
    return any(is_input(path, source, project.root) for source in sources)


def _continues_a_stored_input(history: History, run: Run, output: Path) -> bool:
    """Format 1 did not record an input's folder, and a file may have moved since."""
    if not output.is_file() or "input" not in run.stages:
        return False
    stored = history.folder / run.stages["input"] / "files"
    copies = (copy for copy in stored.rglob("*") if copy.name == output.name and copy.is_file())
    return any(_starts_alike(copy, output) for copy in copies)


def _starts_alike(copy: Path, file: Path) -> bool:
    """A text file has the same header. Two Parquet files may share any number of first bytes."""
    with copy.open("rb") as stored, file.open("rb") as present:
        header = stored.readline(10_000)
        if b"\0" not in header and not header.startswith((b"PAR1", b"PK\3\4")):
            return header == present.readline(10_000)
    return filecmp.cmp(copy, file, shallow=False)
