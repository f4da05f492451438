"""Choosing the Prefect server for a command. Light to import, so that it can start early."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass

from tenfold.config.project import Project
from tenfold.runtime.server.host import visiting
from tenfold.runtime.server.launch import Server, own_server
from tenfold.runtime.state import LOOPBACK, StateFolder, team_address
from tenfold.runtime.telemetry import NO_TELEMETRY

# Prefect sends the events of a whole process to one server.
_one_at_a_time = threading.RLock()


@dataclass
class Connection:
    _server: Server | str
    _secret: str | None
    _until_closed: ExitStack
    _until_ready: ExitStack

    def ready(self) -> str:
        """Waits for the server, points Prefect at it, and returns the address of its API."""
        from tenfold.runtime.client import using_server

        address = self._server if isinstance(self._server, str) else self._server.address
        self._until_closed.enter_context(using_server(address, self._secret))
        self._until_ready.close()
        return address

    def has_died(self) -> bool:
        """Whether the server is one that we started, and has ended."""
        return isinstance(self._server, Server) and self._server.process.poll() is not None


@contextmanager
def connect(
    project: Project, ui_port: int | None = None, *, own_process: bool = False
) -> Iterator[Connection]:
    """Uses PREFECT_API_URL, or else a running `tenfold serve`, or else a server of its own.

    A command has its `own_process`, and keeps apart from Prefect's settings until it is ready.
    """
    state = StateFolder(project.state_folder)
    state.create()
    with _one_at_a_time, ExitStack() as stack:
        stack.enter_context(_environment(NO_TELEMETRY | _direct_to_loopback()))
        if address := team_address():
            server: Server | str = address
            secret = os.environ.get("PREFECT_API_AUTH_STRING")
        else:
            hosted = stack.enter_context(visiting(state))
            server = hosted or stack.enter_context(own_server(state, ui_port))
            secret = state.read_secret()
        until_ready = stack.enter_context(ExitStack())
        if own_process:
            until_ready.enter_context(apart_from_prefect_settings(project))
        yield Connection(server, secret, stack, until_ready)


@contextmanager
def apart_from_prefect_settings(project: Project) -> Iterator[None]:
    """While Prefect is set up: hides its profiles, and this folder's `.env` and `prefect.toml`.

    With a team's server they stay in sight, since they may hold its key or certificate.
    """
    with ExitStack() as stack:
        if not team_address():
            state = StateFolder(project.state_folder)
            state.create()
            others = {name: None for name in os.environ if name.upper().startswith("PREFECT_")}
            home = {"PREFECT_HOME": str(state.path)}
            stack.enter_context(_environment(others | NO_TELEMETRY | home))
            stack.enter_context(chdir(state.path))
        yield


def _direct_to_loopback() -> dict[str, str]:
    """For the WebSocket that takes Prefect's events."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if exempt == "*":
        return {}
    hosts = ",".join(filter(None, (exempt, LOOPBACK, "localhost")))
    return dict.fromkeys(("no_proxy", "NO_PROXY"), hosts)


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
