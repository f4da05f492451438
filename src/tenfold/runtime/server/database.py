"""The server's SQLite database. It holds only what the UI shows, so it can be begun anew."""

import logging
import shutil
import sqlite3
import zlib
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import prefect
from platformdirs import user_cache_path

from tenfold.errors import TenfoldError
from tenfold.runtime.prefect_internals import migrate_database
from tenfold.runtime.state import StateFolder
from tenfold.store.files import replacing
from tenfold.store.locks import locked

log = logging.getLogger(__name__)
_MIGRATED = zlib.crc32(prefect.__version__.encode()) >> 1  # kept as SQLite's `user_version`


async def prepare_database(state: StateFolder) -> None:
    """Migrates once for each version of Prefect, and one process at a time."""
    database = state.database
    with locked(state.path / "migrations", quietly=True):
        if database.exists():
            try:
                return await _migrate(database)
            except TenfoldError:
                raise
            except Exception as error:  # damaged, or left by a newer Prefect
                state.check_space()
                log.warning("%s is kept as .damaged, and begun anew: %s", database, error)
                database.replace(database.with_suffix(".damaged"))
        await _create(database)


async def _create(database: Path) -> None:
    """Prefect's migrations take five seconds, so their result is kept in the user's cache."""
    for suffix in ("-wal", "-shm"):  # they belong to a database that is gone
        Path(f"{database}{suffix}").unlink(missing_ok=True)
    empty = user_cache_path("tenfold") / f"prefect-{prefect.__version__}.db"
    with ExitStack() as stack:
        with suppress(OSError):  # a home may be read-only
            stack.enter_context(locked(empty.parent, quietly=True))
        with suppress(OSError, sqlite3.Error), replacing(database) as copy:
            shutil.copyfile(empty, copy)
            if (_pragma(copy, "user_version"), _pragma(copy, "quick_check")) != (_MIGRATED, "ok"):
                raise sqlite3.DatabaseError
        if not database.exists():
            await _migrate(database)
            with suppress(OSError), replacing(empty) as copy:
                shutil.copyfile(database, copy)


async def _migrate(database: Path) -> None:
    if _pragma(database, "user_version") != _MIGRATED:
        await migrate_database()
        _pragma(database, f"user_version = {_MIGRATED}")
        _pragma(database, "wal_checkpoint(TRUNCATE)")
    _pragma(database, "table_list")  # reads the whole schema, which shows most damage


def _pragma(database: Path, statement: str) -> object:
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return (connection.execute(f"PRAGMA {statement}").fetchone() or [None])[0]
