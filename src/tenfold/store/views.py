"""Replacing and clearing what lies beside the stages: `latest/` and leftovers."""

import logging
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from tenfold.store.files import TEMPORARY_PREFIX, replacing, write_atomically
from tenfold.store.ignore import ignore
from tenfold.store.layout import BATCHES, KEY_GLOB, LATEST, RUN_ID

log = logging.getLogger(__name__)
Writer = Callable[[Path], None]
_RUN_NOTE = "run.txt"
_WRITTEN = ".written"  # the run, then the files in `latest/` that are Tenfold's, a line each
_TABLES_OF_FORMAT_1 = "data checks failing_rows features scores metrics comparisons predictions-*"


def write_latest(dataset: Path, run: str, tables: dict[str, Path | Writer]) -> None:
    """Copies rather than links, so that editing a file in `latest/` cannot damage a stage."""
    folder = dataset / LATEST
    ours, sources = _written(folder), {f"{name}.parquet": path for name, path in tables.items()}
    wanted = {*sources, _RUN_NOTE}
    if theirs := {name for name in wanted - ours if os.path.lexists(folder / name)}:
        names = ", ".join(sorted(theirs))
        log.warning("%s: latest/ has files of yours, which were left: %s", dataset.name, names)
    wanted -= theirs
    _note_written(folder, "", ours | wanted)  # first, so that a crash disowns nothing
    for name in ours - wanted:
        (folder / name).unlink(missing_ok=True)
    for name in wanted - {_RUN_NOTE}:
        with replacing(folder / name, durable=False) as temporary:
            if isinstance(source := sources[name], Path):
                shutil.copyfile(source, temporary)
            else:
                source(temporary)
    if _RUN_NOTE in wanted:
        (folder / _RUN_NOTE).write_text(run, encoding="utf-8")
    _note_written(folder, run, wanted)
    ignore(dataset, [f"/{LATEST}/{name}" for name in sorted({*wanted, _WRITTEN})])


def latest_shows(dataset: Path, run: str) -> bool:
    shown, *names = _lines(dataset / LATEST / _WRITTEN) or [""]
    return shown == run and all((dataset / LATEST / name).is_file() for name in names)


def _written(folder: Path) -> set[str]:
    if lines := _lines(folder / _WRITTEN):
        return {Path(name).name for name in lines[1:]}
    if not RUN_ID.fullmatch("".join(_lines(folder / _RUN_NOTE))):
        return set()
    patterns = _TABLES_OF_FORMAT_1.split()
    return {_RUN_NOTE, *(path.name for each in patterns for path in folder.glob(f"{each}.parquet"))}


def _note_written(folder: Path, run: str, names: set[str]) -> None:
    write_atomically(folder / _WRITTEN, "\n".join([run, *sorted(names)]).encode())


def _lines(path: Path) -> list[str]:
    return path.read_text("utf-8", "replace").splitlines() if path.is_file() else []


def remove_leftovers(dataset: Path) -> None:
    """Clears what a killed process was writing. The caller holds the data set's lock."""
    for depth in ("", "[!.]*/", "[!.]*/*/"):
        for leftover in list(dataset.glob(f"{depth}{TEMPORARY_PREFIX}{KEY_GLOB}")):
            if leftover.parent.name == BATCHES:  # `score` writes there, under its own lock
                continue
            if leftover.is_dir():
                shutil.rmtree(leftover, ignore_errors=True)
            else:
                leftover.unlink(missing_ok=True)
