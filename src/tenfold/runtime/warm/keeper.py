"""Keeping a warm parent for as long as `serve` runs."""

import logging
import os
import select
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tenfold.runtime.children import start_child
from tenfold.runtime.state import StateFolder
from tenfold.runtime.warm import protocol

log = logging.getLogger(__name__)
_SECONDS_TO_LOAD = 60
_SECONDS_BETWEEN_TRIES = 60


class Keeper:
    def __init__(self, module: str, state: StateFolder) -> None:
        self._module, self._state = module, state
        self._folder, self._environment = Path.cwd(), dict(os.environ)
        self._parent: subprocess.Popen[bytes] | None = None
        self._started = self._next_try = 0.0

    def revive(self) -> None:
        """Starts a parent if there is none. Commands run cold until it is ready."""
        if self._parent and self._parent.poll() is not None:
            if self._parent.returncode:  # and not just out of date
                log.warning("Commands run cold for now. See %s.", self._state.log)
                self._next_try = self._started + _SECONDS_BETWEEN_TRIES
            self.stop()
        if protocol.CAN_FORK and not self._parent and time.monotonic() >= self._next_try:
            self._started = time.monotonic()
            with suppress(OSError), self._state.log.open("ab") as errors:
                self._parent = start_child(
                    self._module,
                    str(self._state.path.parent),
                    folder=self._folder,
                    environment=self._environment,
                    output=subprocess.PIPE,
                    errors=errors,
                )

    def wait_until_ready(self) -> None:
        if self._parent and self._parent.stdout:
            select.select([self._parent.stdout], [], [], _SECONDS_TO_LOAD)

    def stop(self) -> None:
        if self._parent:
            with self._parent as parent:
                parent.kill()  # it holds nothing, and its children do not need it
            self._parent = None
            (self._state.path / protocol.SOCKET_NAME).unlink(missing_ok=True)


@contextmanager
def keeping_warm(module: str, state: StateFolder) -> Iterator[Keeper]:
    """The module's `main` takes the project's folder, and calls `serve_commands`."""
    keeper = Keeper(module, state)
    keeper.revive()
    try:
        yield keeper
    finally:
        keeper.stop()
