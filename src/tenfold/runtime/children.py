"""Child processes that cannot outlive their parent.

A child watches a pipe from its parent, which the system closes when the parent ends in any way.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO

from tenfold.runtime.exits import exit_after

_PATIENCE_SECONDS = 30
# An entry that is no path is the mark of an editable install.
_SEARCH_PATH = os.pathsep.join(str(Path(e).absolute()) if Path(e).exists() else e for e in sys.path)
_START = f"import sys; sys.path[:] = sys.argv.pop().split({os.pathsep!r}); import {__name__} as m"


def start_child(
    module: str,
    *arguments: str,
    folder: Path,
    environment: Mapping[str, str],
    output: int = subprocess.DEVNULL,
    errors: IO[bytes] | int | None = None,
) -> subprocess.Popen[bytes]:
    """Calls the module's `main(lifeline, *arguments) -> int` in a new process."""
    return subprocess.Popen(
        [sys.executable, "-c", f"{_START}; m.run_child()", module, *arguments, _SEARCH_PATH],
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=errors,
        bufsize=0,
        start_new_session=True,  # Ctrl-C goes to the parent, which stops its children in order
    )


def run_child() -> None:
    lifeline, (_, module, *arguments) = Lifeline(), sys.argv
    exit_after(lambda: import_module(module).main(lifeline, *arguments))


def release_child(child: subprocess.Popen[bytes]) -> None:
    assert child.stdin
    # It may have ended already. Closing is not enough if a fork of ours shares the pipe.
    with suppress(OSError, ValueError):
        child.stdin.write(b"\n")


def stop_child(child: subprocess.Popen[bytes]) -> None:
    with child:
        release_child(child)
        try:
            child.wait(_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()


class Lifeline:
    """A child's end of the pipe. It becomes readable when the parent stops the child, or dies."""

    def __init__(self) -> None:
        self.on_release: Callable[[], object] = lambda: os._exit(1)
        self.parent_died = False
        # On Windows, importing NumPy hangs while a thread is reading the standard input.
        self._descriptor = os.dup(0)
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)

    def fileno(self) -> int:
        return self._descriptor

    def watch(self) -> None:
        """From now on the child ends at once when released, unless it sets `on_release`."""
        threading.Thread(target=self.wait, name="lifeline", daemon=True).start()

    def wait(self) -> None:
        self.parent_died = not os.read(self._descriptor, 1)
        self.on_release()
