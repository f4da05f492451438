"""The result of a query, read in batches through SQLAlchemy on a connection that cannot write."""

import hashlib
import re
import sqlite3
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from tenfold.config.secrets import scrub
from tenfold.config.source import SqlSettings
from tenfold.errors import ConfigError
from tenfold.sources.protocol import Place, SourcePart, parts_digest
from tenfold.sources.retries import SourceError, UnavailableError, first_line, retried

BATCH_CELLS = 2_000_000
QUERY_NAME = "the query"
_READS = re.compile(r"(?is)(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*+(?:select|with|values|table|from)\b")
_STRINGS_AND_COMMENTS = re.compile(r"""(?s)'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/""")
_WRITES = re.compile(r"(?i);\s*[^\s;]|\b(?:insert|update|delete|merge|into|drop|alter)\b(?!\s*\()")
_READ_ONLY = dict.fromkeys(("mysql", "mariadb", "oracle"), "SET TRANSACTION READ ONLY")
_SQLITE_BUSY = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
# libpq would wait minutes to connect, and hours to notice that the other end has gone.
_LIBPQ_TIMEOUTS = {"connect_timeout": "10", "keepalives_idle": "30", "keepalives_interval": "10"}
_encode = msgspec.msgpack.Encoder(enc_hook=str).encode


class Query:
    def __init__(self, settings: SqlSettings, root: Path) -> None:
        self._settings, self._root = settings, root

    def parts(self) -> Iterator[SourcePart]:
        first_row = 1
        with closing(self._batches()) as batches:
            for names, rows in batches:
                row_sum = sum(map(_hash, rows)) + (_hash([names]) if first_row == 1 else 0)
                with tempfile.TemporaryDirectory(prefix="tenfold-") as folder:
                    fetch = partial(_save, names, rows, Path(folder))
                    yield SourcePart(Place(QUERY_NAME, first_row=first_row), fetch, row_sum=row_sum)
                first_row += len(rows)

    def digest(self) -> str:
        return retried(lambda: parts_digest([part.mark() for part in self.parts()]))

    def _batches(self) -> Generator[tuple[list[str], Sequence[Any]], None, None]:
        with self._explained(), self._engine().connect() as connection:
            if statement := _READ_ONLY.get(connection.dialect.name):
                connection.exec_driver_sql(statement)
            # As it is written: neither `:name` nor `%` is a parameter. Nothing is ever committed.
            streaming = connection.execution_options(stream_results=True, no_parameters=True)
            with streaming.exec_driver_sql(self._settings.query.strip().rstrip(";")) as result:
                names = list(result.keys())
                size = max(BATCH_CELLS // max(len(names), 1), 1)
                yield names, result.fetchmany(size)
                while rows := result.fetchmany(size):
                    yield names, rows

    def _engine(self) -> sa.Engine:
        url, options = database_url(self._settings), {}
        backend = url.get_backend_name()
        _require_reading(self._settings.query, enforced=backend in ("sqlite", "postgresql"))
        if file := database_file(url, self._root):
            if not file.is_file():  # the driver would make an empty one
                raise SourceError(f"The database {self._settings.label} does not exist.")
            url = url.set(database=str(file))
        if backend == "sqlite" and file:
            url = url.set(database=file.absolute().as_uri())
            url = url.update_query_dict({"mode": "ro", "uri": "true"})
        elif backend == "postgresql":
            options = {"postgresql_readonly": True}
            if url.get_driver_name().startswith("psycopg"):
                url = url.set(query=_LIBPQ_TIMEOUTS | dict(url.query))
        try:
            return sa.create_engine(url, poolclass=sa.NullPool, execution_options=options)
        except (ImportError, sa.exc.NoSuchModuleError) as error:
            extra = "`tenfold[postgres]`" if backend == "postgresql" else "its SQLAlchemy driver"
            problem = f"There is no driver for {self._settings.label}: {self._cause(error)}."
            raise ConfigError(problem, f"Install {extra}.") from None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        label = self._settings.label
        try:
            yield
        except sa.exc.DBAPIError as error:
            cause = self._cause(error.orig or error)
            if _may_pass(error):
                raise UnavailableError(f"The database {label} cannot be read: {cause}.") from None
            raise SourceError(f"The query on {label} failed: {cause}.") from None
        except (sa.exc.SQLAlchemyError, ValueError, TypeError) as error:  # such as a bad option
            raise SourceError(f"The query on {label} failed: {self._cause(error)}.") from None

    def _cause(self, error: BaseException) -> str:
        return scrub(first_line(error), self._settings.address)


def database_url(settings: SqlSettings) -> sa.URL:
    if not settings.address:
        raise ConfigError(
            f"The variable {settings.url_env}, which `sql.url_env` names, is not set.",
            "Set it to the database's address.",
        )
    try:  # hosts give out `postgres://`, which SQLAlchemy no longer takes
        return sa.make_url(re.sub("^postgres://", "postgresql://", settings.address))
    except (sa.exc.ArgumentError, ValueError):
        raise ConfigError(
            f"{settings.label} is not a database's address.",
            "Write it as postgresql://user:password@host/name or sqlite:///file.db.",
        ) from None


def database_file(url: sa.URL, root: Path) -> Path | None:
    """The file of a database that has no server. A relative path starts from the project."""
    if url.get_backend_name() in ("sqlite", "duckdb") and url.database not in (
        None,
        "",
        ":memory:",
    ):
        return root / Path(str(url.database).removeprefix("file:")).expanduser()
    return None


def _require_reading(query: str, enforced: bool) -> None:
    """Where the connection cannot be made read-only, the query's own words are all there is."""
    if not _READS.match(query) or (
        not enforced and _WRITES.search(_STRINGS_AND_COMMENTS.sub(" ", query))
    ):
        raise ConfigError(
            "`sql.query` must be one SELECT: Tenfold never writes to a database.",
            "Put quotes around a column that is named like a statement.",
        )


def _may_pass(error: sa.exc.DBAPIError) -> bool:
    if isinstance(error.orig, sqlite3.Error):  # which calls a mistyped name operational too
        return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF in _SQLITE_BUSY
    lost = isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError)
    return lost or error.connection_invalidated


def _hash(row: Sequence[Any]) -> int:
    return int.from_bytes(hashlib.blake2b(_encode(tuple(row)), digest_size=16).digest())


def _save(names: list[str], rows: Sequence[Any], folder: Path) -> Path:
    from tenfold.sources.frames import save_rows

    return save_rows(names, rows, folder)
