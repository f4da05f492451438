"""Child processes that cannot outlive their parent.

A child watches its standard input, which the system closes when the parent ends in any way.
"""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO

_PATIENCE_SECONDS = 30


def start_child(
    module: str,
    *arguments: str,
    folder: Path,
    environment: Mapping[str, str],
    output: int = subprocess.DEVNULL,
    errors: IO[bytes] | None = None,
) -> subprocess.Popen[bytes]:
    """Calls the module's `main(lifeline, *arguments)` in a new process."""
    search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, module, *arguments],
        cwd=folder,
        env={**environment, "PYTHONPATH": search_path},
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=errors,
        bufsize=0,
        start_new_session=True,  # Ctrl-C goes to the parent, which stops its children in order
    )


def stop_child(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin
    with child:
        # It may have ended already. Closing is not enough if a fork of ours shares the pipe.
        with suppress(OSError, ValueError):
            child.stdin.write(b"\n")
        try:
            child.wait(_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()


class Lifeline:
    """When its parent stops it or dies, a child ends at once, unless it sets `on_release`."""

    def __init__(self) -> None:
        self.on_release: Callable[[], object] = lambda: os._exit(1)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        os.read(0, 1)
        self.on_release()


if __name__ == "__main__":
    lifeline = Lifeline()
    gc.disable()  # until the child has imported its libraries; see `imports.py`
    import_module(sys.argv[1]).main(lifeline, *sys.argv[2:])
    os._exit(0)  # unloading the libraries would take another second
