"""Waiting until nothing is writing to some files."""

import logging
import os
import stat
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from tenfold.errors import TransientError

log = logging.getLogger(__name__)
PATIENCE_SECONDS = 20
_POLL_SECONDS = 0.25
# Each file's size, and the times in nanoseconds at which its content and its entry last changed.
State = dict[Path, tuple[int, int, int]]


def state_of(files: Iterable[Path]) -> State:
    state = {}
    for path in files:
        with suppress(FileNotFoundError):  # renamed since it was listed
            found = path.stat()
            state[path] = found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return state


def wait_until_settled(
    look: Callable[[], State], settle: float, marker: Path, name_of: Callable[[Path], str]
) -> State:
    """`marker` is there for as long as a job has more files to write."""
    deadline = time.monotonic() + settle + PATIENCE_SECONDS
    state, since = look(), time.monotonic()
    while True:
        newest = max(state, key=lambda path: state[path][1])
        # Watching counts too, for a file whose clock runs ahead of ours.
        left = settle - max(time.time() - state[newest][1] / 1e9, time.monotonic() - since)
        busy = marker if marker.exists() else newest if left > 0 else _open_for_writing(state)
        if busy is None:
            return state
        if time.monotonic() > deadline:
            fix = ", or remove it if its job has failed" if busy == marker else ""
            raise TransientError(
                f"{name_of(busy)} is still being written.", f"Run again when it is complete{fix}."
            )
        log.debug("waiting for %s to be complete", name_of(busy))
        time.sleep(min(left, _POLL_SECONDS) if left > 0 else _POLL_SECONDS)
        if (now := look()) != state:
            state, since = now, time.monotonic()


def _open_for_writing(files: Iterable[Path]) -> Path | None:
    """Catches a writer that has stalled. Only Linux tells how a file was opened.

    psutil's `open_files` tells the same, but reads several entries for every open file there is.
    """
    wanted = {os.path.realpath(path): path for path in files}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError), os.scandir(process / "fd") as links:  # ended, or another user's
            for link in links:
                with suppress(OSError):
                    found = wanted.get(os.readlink(link))  # noqa: PTH115
                    if found and link.stat(follow_symlinks=False).st_mode & stat.S_IWUSR:
                        return found
    return None
