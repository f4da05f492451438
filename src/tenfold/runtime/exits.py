"""Ending a process of our own without unloading its libraries, which takes a second."""

import atexit
import os
import sys
from collections.abc import Callable
from typing import NoReturn


def exit_after(main: Callable[[], int]) -> NoReturn:
    """Threads are still joined, and exit handlers called."""
    status: list[int] = []
    atexit.register(_leave, status)  # the first to be registered runs last
    status.append(main())
    sys.exit(status[0])


def _leave(status: list[int]) -> None:
    if status:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status[0])
