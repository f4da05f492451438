"""One real Prefect server for many tests."""

from contextlib import contextmanager
from pathlib import Path

from tenfold.runtime.server.launch import own_server
from tenfold.runtime.state import StateFolder


@contextmanager
def shared_server(folder):
    """Yields the environment variables with which `tenfold.run` and commands use the server."""
    state = StateFolder(Path(folder) / ".tenfold")
    state.create()
    with own_server(state) as server:
        yield {
            "PREFECT_API_URL": server.address,
            "PREFECT_API_AUTH_STRING": state.read_secret(),
            "PREFECT_HOME": str(state.path),
        }
