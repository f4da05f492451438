"""Choosing the Prefect server for a command. Light to import, so that it can start early."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager

from tenfold.config.project import Project
from tenfold.runtime.server import own_server, serving_address
from tenfold.runtime.state import LOOPBACK, StateFolder
from tenfold.runtime.telemetry import NO_TELEMETRY

# Prefect sends the events of a whole process to one server.
_one_at_a_time = threading.RLock()


class Connection:
    def __init__(self, stack: ExitStack, address: Callable[[], str], secret: str | None) -> None:
        self._stack, self._address, self._secret = stack, address, secret

    def ready(self) -> str:
        """Waits for the server, points Prefect at it, and returns its API's address."""
        from tenfold.runtime.client import using_server

        address = self._address()
        self._stack.enter_context(using_server(address, self._secret))
        return address


@contextmanager
def connect(project: Project) -> Iterator[Connection]:
    """Uses PREFECT_API_URL, or else a running `tenfold serve`, or else a server of its own."""
    state = StateFolder(project.state_folder)
    state.create()
    with _one_at_a_time, ExitStack() as stack:
        stack.enter_context(environment(NO_TELEMETRY | _direct_to_loopback()))
        if given := os.environ.get("PREFECT_API_URL"):
            yield Connection(stack, lambda: given, os.environ.get("PREFECT_API_AUTH_STRING"))
        elif serving := serving_address(state):
            yield Connection(stack, lambda: serving, state.read_secret())
        else:
            yield Connection(stack, stack.enter_context(own_server(state)), state.read_secret())


def _direct_to_loopback() -> dict[str, str]:
    """A proxy cannot reach our loopback, and must not be shown the secret."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if exempt == "*":
        return {}
    return dict.fromkeys(("no_proxy", "NO_PROXY"), f"{exempt},{LOOPBACK}" if exempt else LOOPBACK)


@contextmanager
def environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            os.environ.pop(name, None)
        os.environ.update(before)
