"""The server's SQLite database: making it quickly, keeping it current, and keeping it small."""

import logging
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import prefect
import sqlalchemy as sa
from prefect.server.database import provide_database_interface
from prefect.server.schemas.states import TERMINAL_STATES

from tenfold.runtime.state import StateFolder
from tenfold.store.files import replacing
from tenfold.store.locks import locked

log = logging.getLogger(__name__)
KEPT_FLOW_RUNS = 1_000
KEPT_EVENTS = 10_000
# What Prefect's migrations leave, which takes them five seconds. Later migrations go on from here.
SCHEMA = Path(__file__).with_name("prefect_schema.sql")
PREFECT_STAMP = zlib.crc32(prefect.__version__.encode()) >> 1


async def prepare_database(state: StateFolder) -> None:
    """Migrates once for each version of Prefect, and one process at a time."""
    with locked(state.path / "migrations", quietly=True):
        if not state.database.exists():
            _create(state.database)
        elif not _is_readable(state.database):
            # It holds only what the UI shows, which is no reason to stop training.
            log.warning("%s is damaged; it is kept as .damaged, and begun anew.", state.database)
            state.database.replace(state.database.with_suffix(".damaged"))
            _create(state.database)
        if _pragma(state.database, "user_version") != (PREFECT_STAMP,):
            await provide_database_interface().create_db()
            _pragma(state.database, f"user_version = {PREFECT_STAMP}")


def _create(database: Path) -> None:
    for suffix in ("-wal", "-shm"):  # they belong to a database that is gone
        Path(f"{database}{suffix}").unlink(missing_ok=True)
    with replacing(database) as temporary, closing(sqlite3.connect(temporary)) as connection:
        script = SCHEMA.read_text(encoding="utf-8")
        connection.executescript(f"BEGIN; {script} COMMIT; PRAGMA journal_mode = WAL;")


def _is_readable(database: Path) -> bool:
    try:
        return _pragma(database, "table_info(flow_run)") is not None
    except sqlite3.OperationalError:  # busy, or a full disk: the file itself may be sound
        raise
    except sqlite3.DatabaseError:
        return False


def _pragma(database: Path, statement: str) -> object:
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute(f"PRAGMA {statement}").fetchone()


async def trim_database(kept_runs: int = KEPT_FLOW_RUNS) -> None:
    """Keeps the newest finished flow runs and events. SQLite uses the freed pages again.

    Prefect's own vacuum goes by age, which sets no bound for a short schedule, and it runs only in
    a whole server.
    """
    db = provide_database_interface()
    finished = sa.select(db.FlowRun.id).where(db.FlowRun.state_type.in_(TERMINAL_STATES))
    old = finished.order_by(db.FlowRun.state_timestamp.desc()).offset(kept_runs)
    times = sa.select(db.Event.occurred).order_by(db.Event.occurred.desc())
    async with db.session_context(begin_transaction=True, with_for_update=True) as session:
        # States and task runs go with their flow run; these do not.
        for table in (db.Log, db.Artifact, db.ArtifactCollection):
            await session.execute(sa.delete(table).where(table.flow_run_id.in_(old)))
        await session.execute(sa.delete(db.FlowRun).where(db.FlowRun.id.in_(old)))
        if cutoff := await session.scalar(times.offset(KEPT_EVENTS).limit(1)):
            for events in (db.Event, db.EventResource):
                await session.execute(sa.delete(events).where(events.occurred <= cutoff))
