"""The process that has the libraries loaded, and forks for each command."""

import os
import select
import signal
import site
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import tenfold
from tenfold.runtime.children import Lifeline
from tenfold.runtime.warm import protocol


def serve_commands(state_folder: Path, lifeline: Lifeline, preload: Callable[[], None]) -> int:
    """Prints a line once it listens. It ends when it is released, or its code has changed.

    Each child returns from here too, with its command's exit status.
    """
    traits, started = protocol.fixed_traits(), time.time_ns()
    preload()
    from tenfold.runtime.warm.child import run_command  # it imports Prefect, so not earlier

    if threading.active_count() > 1:  # a child would find their locks held for ever
        raise RuntimeError(f"A library has started a thread: {threading.enumerate()[1:]}")
    files = _loaded_files()
    versions = _versions(files)
    if any(version and started < version[0] <= time.time_ns() for version in versions):
        return 0  # a file changed while it was being loaded
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # the system reaps the monitors
    listener = _listen(state_folder)
    os.write(1, b"\n")
    while lifeline.fileno() not in select.select([lifeline.fileno(), listener.fileno()], [], [])[0]:
        connection, _ = listener.accept()
        if protocol.peer_is_us(connection):
            if _versions(files) != versions:
                break  # the command runs cold, and `serve` starts a new parent
            if os.fork() == 0:
                listener.close()
                os.close(lifeline.fileno())
                return run_command(connection, traits)
        connection.close()
    listener.close()
    return 0


def _listen(state_folder: Path) -> socket.socket:
    listener, path = socket.socket(socket.AF_UNIX), state_folder / protocol.SOCKET_NAME
    path.unlink(missing_ok=True)
    with protocol.socket_address(state_folder) as address:
        listener.bind(address)
    path.chmod(0o600)
    listener.listen()
    return listener


def _loaded_files() -> list[str]:
    """The modules, Tenfold's other files, and where installers write. Not the user's own code."""
    # Through `vars`, since asking a lazy module for anything would load it.
    modules = {
        vars(m).get("__file__") for m in list(sys.modules.values()) if hasattr(m, "__dict__")
    }
    own = (
        path
        for path in Path(tenfold.__file__).parent.rglob("*.*")
        if "__pycache__" not in path.parts
    )
    return [
        *(file for file in modules if isinstance(file, str)),
        *map(str, own),
        *site.getsitepackages(),
    ]


def _versions(files: list[str]) -> list[tuple[int, int, int] | None]:
    """Each file's time of change, size and inode."""

    def version(file: str) -> tuple[int, int, int] | None:
        with suppress(OSError):
            status = os.stat(file)  # noqa: PTH116  (there are thousands)
            # A copy can keep its `mtime`, but not its `ctime`. That also moves with each new hard
            # link, which uv makes for any other environment.
            changed = status.st_ctime_ns if status.st_nlink == 1 else status.st_mtime_ns
            return changed, status.st_size, status.st_ino
        return None

    return list(map(version, files))
