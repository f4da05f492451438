"""Starting and stopping the project's own Prefect server, and finding one that is serving."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from filelock import FileLock, Timeout

from tenfold.errors import TenfoldError
from tenfold.runtime.children import start_child, stop_child
from tenfold.runtime.state import LOOPBACK, StateFolder
from tenfold.runtime.telemetry import NO_TELEMETRY

_LONGEST_LOG_BYTES = 1_000_000


@contextmanager
def own_server(state: StateFolder, ui_port: int | None = None) -> Iterator[Callable[[], str]]:
    """Starts a server, and yields a function that waits for it and returns its API's address.

    With `ui_port` (0 for any) it is the whole server, with the scheduler and the UI. Without, it
    only records runs. Several can share the database.
    """
    inherited = {k: v for k, v in os.environ.items() if not k.upper().startswith("PREFECT_")}
    too_long = state.log.exists() and state.log.stat().st_size > _LONGEST_LOG_BYTES
    with state.log.open("wb" if too_long else "ab") as errors:
        log_start = errors.tell()
        child = start_child(
            "tenfold.runtime.server_process",
            *([] if ui_port is None else [str(ui_port)]),
            folder=state.path,  # away from any `.env` or `prefect.toml`
            environment=inherited | NO_TELEMETRY,
            errors=errors,
        )

    @cache
    def wait_for_address() -> str:
        assert child.stdout
        if port := child.stdout.readline():
            return f"http://{LOOPBACK}:{int(port)}/api"
        written = state.log.read_bytes()[log_start:].decode(errors="replace").strip()
        cause = written.splitlines()[-1] if written else f"it ended with status {child.wait()}"
        raise TenfoldError(f"Prefect's server did not start: {cause}", f"See {state.log}.")

    try:
        yield wait_for_address
    finally:
        stop_child(child)


def serving_address(state: StateFolder) -> str | None:
    """The API of a running `tenfold serve`."""
    try:
        address = state.address.read_text(encoding="utf-8")
        with FileLock(state.serve_lock, timeout=0.1):
            state.address.unlink()  # it was killed, and anyone may have its port by now
    except Timeout:
        return address
    except FileNotFoundError:
        pass
    return None
