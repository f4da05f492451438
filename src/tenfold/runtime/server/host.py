"""How other commands find and share the server of a running `tenfold serve`."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from tenfold.errors import ConfigError
from tenfold.runtime import presence
from tenfold.runtime.state import LOOPBACK, StateFolder
from tenfold.store.files import write_atomically
from tenfold.store.locks import locked

_USUAL_PORT = 4200


@contextmanager
def sole_host(state: StateFolder) -> Iterator[None]:
    state.create()
    try:
        held = FileLock(state.serve_lock).acquire(timeout=1)  # a visitor takes it for a moment
    except Timeout:
        raise ConfigError("`tenfold serve` is already running in this project.") from None
    with held:
        state.address.unlink(missing_ok=True)
        yield


def choose_port(wanted: int | None) -> int:
    """The port asked for; by default Prefect's usual one, or any other if that is taken."""
    try:
        with socket.create_server((LOOPBACK, _USUAL_PORT if wanted is None else wanted)) as probe:
            port: int = probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        if wanted is None:
            return choose_port(0)
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise ConfigError(f"Port {wanted} cannot be used: {cause}.", "Choose another.") from None
    return port


@contextmanager
def hosting(state: StateFolder, address: str) -> Iterator[None]:
    """Lets other commands use the server. The server itself waits for those that do."""
    write_atomically(state.address, address.encode())
    try:
        yield
    finally:
        state.address.unlink(missing_ok=True)


@contextmanager
def visiting(state: StateFolder) -> Iterator[str | None]:
    """Yields the address of the host's API, if there is a host."""
    if _hosted_address(state) is None:
        yield None
        return
    with presence.present(state.guests / os.urandom(8).hex()):
        yield _hosted_address(state)  # it may have begun to stop before it could see our mark


def _hosted_address(state: StateFolder) -> str | None:
    try:
        address = state.address.read_text(encoding="utf-8")
        # One visitor at a time, or it could take another for the host.
        with locked(state.path, quietly=True), FileLock(state.serve_lock, blocking=False):
            state.address.unlink()  # the host was killed, and anyone may have its port by now
    except Timeout:
        return address
    except FileNotFoundError:
        pass
    return None
