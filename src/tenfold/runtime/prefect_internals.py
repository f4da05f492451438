"""Every use of Prefect that its documentation does not cover, and nothing else.

`pyproject.toml` bounds Prefect to the minor version that these are tested with. The server's parts
are imported late, since only the server's process needs most of them.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from functools import cache, wraps
from typing import Any, TypeVar

import prefect
from prefect.client.orchestration import PrefectClient, SyncPrefectClient
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.schedules import CronSchedule

from tenfold.config.addresses import is_loopback
from tenfold.errors import TenfoldError

R = TypeVar("R")
TESTED_VERSION = "3.10"
_DELIVERY_SECONDS = 30


@contextmanager
def _fence() -> Iterator[None]:
    try:
        yield
    except (ImportError, AttributeError, KeyError, TypeError) as error:
        raise TenfoldError(
            f"Prefect {prefect.__version__} is not what Tenfold expects: {error}",
            f"Install `prefect=={TESTED_VERSION}.*`.",
        ) from error


def run_flow(
    flow: prefect.Flow[..., R], flow_run: FlowRun, parameters: dict[str, Any]
) -> Callable[[], R]:
    """Runs a flow as a flow run that exists already. Returns a function that gives the result."""
    with _fence():
        from prefect.flow_engine import run_flow
    end: Any = run_flow(flow, flow_run, parameters, return_type="state")
    # Under a notebook's event loop, Prefect would otherwise answer with a coroutine.
    return lambda: end.result(_sync=True)


@_fence()
def deliver_events() -> None:
    """Task runs reach the server as events, which a background thread sends, as it does logs."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # On a thread that has an event loop, as a notebook's has, `drain_all` would not wait.
    with ThreadPoolExecutor() as pool:
        for worker in (EventsWorker, APILogWorker):
            pool.submit(worker.drain_all, _DELIVERY_SECONDS)


@_fence()
def reload_settings() -> None:
    """Prefect reads its profile, and the current folder's `.env`, when it is imported."""
    from prefect.context import refresh_global_settings_context

    refresh_global_settings_context()


@cache
def go_direct_to_loopback() -> None:
    """Prefect makes its own clients, and has no setting for their `httpx_settings`.

    httpx would set up every proxy of the environment, and fail on one that it does not support.
    """
    unused_tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # or each client loads every certificate

    def direct(original: Callable[..., None]) -> Callable[..., None]:
        @wraps(original)
        def initialise(self: object, api: object, **options: Any) -> None:
            if isinstance(api, str) and is_loopback(api):
                tls = {"verify": unused_tls} if api.startswith("http:") else {}
                given = options.get("httpx_settings") or {}
                options["httpx_settings"] = {"trust_env": False} | tls | given
            original(self, api, **options)

        return initialise

    for client in (PrefectClient, SyncPrefectClient):
        client.__init__ = direct(client.__init__)  # type: ignore[method-assign]


@_fence()
def ever_matches(schedule: CronSchedule) -> bool:
    """A line such as "0 3 31 4 *" is valid, but stops the server's scheduler for all others."""
    from prefect._vendor.croniter import CroniterBadDateError, croniter

    try:
        return bool(croniter(schedule.cron, day_or=schedule.day_or).get_next())
    except CroniterBadDateError:
        return False


@_fence()
def server_application(*, whole: bool) -> Any:
    from prefect.server.api.server import create_app

    return create_app(ephemeral=not whole)


@asynccontextmanager
async def recording_task_runs() -> AsyncIterator[None]:
    """The one service that a command needs. Stopping it stores the task runs that it holds."""
    with _fence():
        from prefect.server.services.task_run_recorder import TaskRunRecorder

        recorder = TaskRunRecorder()
        running = asyncio.create_task(recorder.start())
        await recorder.started_event.wait()
    yield
    await recorder.stop()
    await running


@_fence()
def has_queued_events() -> bool:
    """Stopping a service drops the events that it has not yet taken from its queue."""
    from prefect.server.utilities.messaging.memory import METRICS

    return any(topic["consumed"] < topic["published"] for topic in METRICS.values())


@_fence()
def _database() -> Any:
    from prefect.server.database import provide_database_interface

    return provide_database_interface()


async def migrate_database() -> None:
    """It leaves no connection open, so that the file can be copied or replaced."""
    database = _database()
    try:
        await database.create_db()
    finally:
        await (await database.engine()).dispose()


async def trim_database(kept_runs: int, kept_events: int) -> None:
    """Keeps the newest finished flow runs and events. SQLite uses the freed pages again.

    Prefect's own vacuum goes by age, which sets no bound for a short schedule, and it runs only in
    a whole server.
    """
    import sqlalchemy as sa

    with _fence():
        from prefect.server.schemas.states import TERMINAL_STATES

        db = _database()
        finished = sa.select(db.FlowRun.id).where(db.FlowRun.state_type.in_(TERMINAL_STATES))
        old = finished.order_by(db.FlowRun.state_timestamp.desc()).offset(kept_runs)
        times = sa.select(db.Event.occurred).order_by(db.Event.occurred.desc())
        async with db.session_context(begin_transaction=True, with_for_update=True) as session:
            # States and task runs go with their flow run; these do not.
            for table in (db.Log, db.Artifact, db.ArtifactCollection):
                await session.execute(sa.delete(table).where(table.flow_run_id.in_(old)))
            await session.execute(sa.delete(db.FlowRun).where(db.FlowRun.id.in_(old)))
            if cutoff := await session.scalar(times.offset(kept_events).limit(1)):
                for events in (db.Event, db.EventResource):
                    await session.execute(sa.delete(events).where(events.occurred <= cutoff))
