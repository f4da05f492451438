"""Replacing and clearing what lies beside the stages: `latest/` and leftovers."""

import shutil
from pathlib import Path

from tenfold.store.files import TEMPORARY_PREFIX, temporary_beside
from tenfold.store.layout import LATEST
from tenfold.store.stages import remove_folder

_RUN_NOTE = "run.txt"


def write_latest(dataset: Path, run: str, tables: dict[str, Path]) -> None:
    """Copies rather than links, so that editing a file in `latest/` cannot damage a stage."""
    folder = temporary_beside(dataset / LATEST)
    folder.mkdir()
    try:
        for name, source in tables.items():
            shutil.copyfile(source, folder / f"{name}.parquet")
        (folder / _RUN_NOTE).write_text(run, encoding="utf-8")
        remove_folder(dataset / LATEST)
        folder.rename(dataset / LATEST)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def latest_shows(dataset: Path, run: str) -> bool:
    note = dataset / LATEST / _RUN_NOTE
    return note.is_file() and note.read_bytes() == run.encode()


def remove_leftovers(dataset: Path) -> None:
    """Clears what a killed process was writing. The caller holds the data set's lock."""
    for depth in ("", "*/", "*/*/"):
        for leftover in list(dataset.glob(f"{depth}{TEMPORARY_PREFIX}*")):
            if leftover.is_dir():
                shutil.rmtree(leftover, ignore_errors=True)
            else:
                leftover.unlink(missing_ok=True)
