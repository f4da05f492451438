"""Choosing the Prefect server for a command. Light to import, so that it can start early."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager

from tenfold.config.project import Project
from tenfold.runtime.hosting import visiting
from tenfold.runtime.server import Server, own_server
from tenfold.runtime.state import LOOPBACK, StateFolder
from tenfold.runtime.telemetry import NO_TELEMETRY

# Prefect sends the events of a whole process to one server.
_one_at_a_time = threading.RLock()


class Connection:
    def __init__(self, stack: ExitStack, server: Server | str, secret: str | None) -> None:
        self._stack, self._server, self._secret = stack, server, secret

    def ready(self) -> str:
        """Waits for the server, points Prefect at it, and returns the address of its API."""
        from tenfold.runtime.client import using_server

        address = self._server if isinstance(self._server, str) else self._server.address
        self._stack.enter_context(using_server(address, self._secret))
        return address

    def has_died(self) -> bool:
        """Whether the server is one that we started, and has ended."""
        return isinstance(self._server, Server) and self._server.process.poll() is not None


def team_address() -> str | None:
    """Only the variable counts: a forgotten profile or `.env` must not redirect a run."""
    return os.environ.get("PREFECT_API_URL") or None


@contextmanager
def connect(project: Project, ui_port: int | None = None) -> Iterator[Connection]:
    """Uses PREFECT_API_URL, or else a running `tenfold serve`, or else a server of its own."""
    state = StateFolder(project.state_folder)
    state.create()
    with _one_at_a_time, ExitStack() as stack:
        stack.enter_context(_environment(NO_TELEMETRY | _direct_to_loopback()))
        if address := team_address():
            yield Connection(stack, address, os.environ.get("PREFECT_API_AUTH_STRING"))
        else:
            hosted = stack.enter_context(visiting(state))
            server = hosted or stack.enter_context(own_server(state, ui_port))
            yield Connection(stack, server, state.read_secret())


@contextmanager
def apart_from_prefect_settings(project: Project) -> Iterator[None]:
    """For a command: hides the home folder, and the current one's `.env` and `prefect.toml`.

    With a team's server they stay in sight, since they may hold its key or certificate.
    """
    with ExitStack() as stack:
        if not team_address():
            state = StateFolder(project.state_folder)
            state.create()
            others = {name: None for name in os.environ if name.upper().startswith("PREFECT_")}
            stack.enter_context(_environment(others | {"PREFECT_HOME": str(state.path)}))
            stack.enter_context(chdir(state.path))
        yield


def _direct_to_loopback() -> dict[str, str]:
    """A proxy cannot reach our loopback, and must not be shown the secret."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if exempt == "*":
        return {}
    return dict.fromkeys(("no_proxy", "NO_PROXY"), f"{exempt},{LOOPBACK}" if exempt else LOOPBACK)


@contextmanager
def _environment(changes: Mapping[str, str | None]) -> Iterator[None]:
    def apply(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in changes}
    apply(changes)
    try:
        yield
    finally:
        apply(before)
