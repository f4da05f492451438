"""The server's SQLite database."""

import prefect
from prefect.server.database import provide_database_interface

from tenfold.runtime.state import StateFolder
from tenfold.store.files import write_atomically
from tenfold.store.locks import locked


async def prepare_database(state: StateFolder) -> None:
    """Migrates once for each version of Prefect, and one process at a time."""
    stamp, version = state.path / "prefect.version", prefect.__version__.encode()
    with locked(state.path / "migrations", quietly=True):
        if not (state.database.exists() and stamp.exists() and stamp.read_bytes() == version):
            await provide_database_interface().create_db()
            write_atomically(stamp, version)
