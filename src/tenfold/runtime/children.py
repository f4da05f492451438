"""Child processes that cannot outlive their parent.

A child watches its standard input, which the system closes when the parent ends in any way.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

_PATIENCE_SECONDS = 30


def start_child(
    module: str,
    *arguments: str,
    folder: Path,
    environment: Mapping[str, str],
    errors: IO[bytes] | None = None,
) -> subprocess.Popen[bytes]:
    search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        cwd=folder,
        env={**environment, "PYTHONPATH": search_path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=errors,
        bufsize=0,
        start_new_session=True,  # Ctrl-C goes to the parent, which stops its children in order
    )


def stop_child(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin and child.stdout
    with child.stdin, child.stdout:
        with suppress(OSError):  # it has ended already
            child.stdin.write(b"\n")  # closing is not enough if a fork of ours shares the pipe
        try:
            child.wait(_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()


def when_released(action: Callable[[], object]) -> None:
    """In a child: calls `action`, on another thread, once the parent stops it or dies."""

    def watch() -> None:
        os.read(0, 1)
        action()

    threading.Thread(target=watch, daemon=True).start()
