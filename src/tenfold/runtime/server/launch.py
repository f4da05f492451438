"""Starting and stopping the project's own Prefect server."""

import logging
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property

from tenfold.errors import TenfoldError
from tenfold.runtime import presence
from tenfold.runtime.children import release_child, start_child, stop_child
from tenfold.runtime.state import LOOPBACK, StateFolder
from tenfold.runtime.telemetry import NO_TELEMETRY

log = logging.getLogger(__name__)
_LONGEST_LOG_BYTES = 1_000_000
_SECONDS_TO_WAIT_FOR_GUESTS = 10


class Server:
    def __init__(self, state: StateFolder, process: subprocess.Popen[bytes], log_start: int):
        self.process, self._state, self._log_start = process, state, log_start

    @cached_property
    def address(self) -> str:
        """The address of its API. Waits until it answers."""
        assert self.process.stdout
        if port := self.process.stdout.readline():
            return f"http://{LOOPBACK}:{int(port)}/api"
        self._state.check_space()
        path = self._state.log
        lines = path.read_bytes()[self._log_start :].decode(errors="replace").strip().splitlines()
        cause = lines[-1] if lines else f"it ended with status {self.process.wait()}"
        raise TenfoldError(f"Prefect's server did not start: {cause}", f"See {path}.")


@contextmanager
def own_server(state: StateFolder, ui_port: int | None = None) -> Iterator[Server]:
    """Starts a server and returns at once. Several can share the database.

    With `ui_port` (0 for any) it is the whole server, with the scheduler and the UI. Without, it
    only records runs.
    """
    inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith("PREFECT_")}
    too_long = state.log.exists() and state.log.stat().st_size > _LONGEST_LOG_BYTES
    with state.log.open("wb" if too_long else "ab") as errors:
        log_start = errors.tell()
        process = start_child(
            "tenfold.runtime.server.process",
            *([] if ui_port is None else [str(ui_port)]),
            folder=state.path,  # away from any `.env` or `prefect.toml`
            environment=inherited | NO_TELEMETRY,
            output=subprocess.PIPE,
            errors=errors,
        )
    try:
        yield Server(state, process, log_start)
    finally:
        if ui_port is not None and any(map(presence.is_alive, presence.marks(state.guests))):
            log.info("A command still uses the server, which will stop after it.")
            release_child(process)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_WAIT_FOR_GUESTS)
        else:
            stop_child(process)
