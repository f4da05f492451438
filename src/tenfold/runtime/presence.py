"""Showing other processes that this one is alive, by a lock that the system frees at its death."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def present(mark: Path) -> Iterator[None]:
    """The mark stays behind if the process is killed, or the block is left by an exception."""
    mark.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(_lock_of(mark)):
        mark.touch()
        yield
        mark.unlink(missing_ok=True)
    remove(mark)


def marks(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if path.suffix != ".lock"]


def is_alive(mark: Path) -> bool:
    try:
        with FileLock(_lock_of(mark), blocking=False):
            return False
    except Timeout:
        return True


def outlast(folder: Path) -> None:
    """Waits for the end of every process that has a mark there now."""
    for mark in marks(folder):
        while is_alive(mark):
            time.sleep(0.1)
        remove(mark)


def remove(mark: Path) -> None:
    mark.unlink(missing_ok=True)
    with suppress(OSError):  # Windows keeps a file that another process is testing
        _lock_of(mark).unlink()


def _lock_of(mark: Path) -> Path:
    return mark.with_suffix(".lock")
