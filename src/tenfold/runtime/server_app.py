"""Running Prefect's application until it is released, and losing nothing when it stops."""

import asyncio
import logging
import os
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

import httpx
import uvicorn
from prefect.client.orchestration import SyncPrefectClient
from prefect.server.api.server import create_app
from prefect.server.services.task_run_recorder import TaskRunRecorder
from prefect.server.utilities.messaging.memory import METRICS

from tenfold.runtime import presence
from tenfold.runtime.children import Lifeline
from tenfold.runtime.crashes import close_abandoned_runs
from tenfold.runtime.database import prepare_database, trim_database
from tenfold.runtime.imports import resume_collecting
from tenfold.runtime.state import LOOPBACK, StateFolder

log = logging.getLogger(__name__)
_SECONDS_BETWEEN_TRIMS = 600


async def run_server(
    state: StateFolder, listener: socket.socket, lifeline: Lifeline, *, whole: bool
) -> None:
    await prepare_database(state)
    app, port = create_app(ephemeral=not whole), listener.getsockname()[1]
    # The services are started here, so that the API still answers after they have stopped.
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, access_log=False))
    released = asyncio.Event()
    async with app.router.lifespan_context(app) if whole else _recording():
        serving = asyncio.create_task(server.serve([listener]))
        trimming = asyncio.create_task(_keep_trimmed())
        lifeline.on_release = partial(asyncio.get_running_loop().call_soon_threadsafe, released.set)
        resume_collecting()
        os.write(1, b"%d\n" % port)
        await asyncio.to_thread(_warm_up, state, port)
        await released.wait()
        trimming.cancel()
        # A browser keeps its connections open, so the whole server may never fall idle.
        await _wait_until(lambda: _is_idle(server), seconds=1 if whole else 20)
    if presence.marks(state.running) and not serving.done():
        await asyncio.to_thread(_close_abandoned_runs, state, port)
    os._exit(0)  # all is committed, and uvicorn's own way out sleeps twice


@asynccontextmanager
async def _recording() -> AsyncIterator[None]:
    """The one service that a command needs. Stopping it stores the task runs that it holds."""
    recorder = TaskRunRecorder()
    running = asyncio.create_task(recorder.start())
    await recorder.started_event.wait()
    yield
    await recorder.stop()
    await running


def _is_idle(server: uvicorn.Server) -> bool:
    """Stopping a service drops the events that it has not yet taken from its queue."""
    queued = any(topic["consumed"] < topic["published"] for topic in METRICS.values())
    return not queued and not server.server_state.tasks


async def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.005)


async def _keep_trimmed() -> None:
    while True:
        try:
            await trim_database()
        except Exception:
            log.exception("Old flow runs were not removed.")
        await asyncio.sleep(_SECONDS_BETWEEN_TRIMS)


def _warm_up(state: StateFolder, port: int) -> None:
    """The first requests are slow, so they are made while the command is still importing."""
    with suppress(httpx.HTTPError), _own_client(state, port) as client:
        client.read_flows(limit=1)
        client.read_flow_runs(limit=1)
        client.read_artifacts(limit=1)


def _own_client(state: StateFolder, port: int) -> SyncPrefectClient:
    return SyncPrefectClient(f"http://{LOOPBACK}:{port}/api", auth_string=state.read_secret())


def _close_abandoned_runs(state: StateFolder, port: int) -> None:
    with _own_client(state, port) as client:
        close_abandoned_runs(client, state, recording_seconds=0)
