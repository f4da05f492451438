"""Running Prefect's application until it is released, and losing nothing when it stops."""

import asyncio
import logging
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NoReturn

import httpx
import uvicorn
from prefect.client.orchestration import SyncPrefectClient

from tenfold.runtime import prefect_internals as internals
from tenfold.runtime import presence
from tenfold.runtime.children import Lifeline
from tenfold.runtime.crashes import close_abandoned_runs
from tenfold.runtime.imports import resume_collecting
from tenfold.runtime.server.database import prepare_database
from tenfold.runtime.state import LOOPBACK, StateFolder

log = logging.getLogger(__name__)
_KEPT_FLOW_RUNS = 1_000
_KEPT_EVENTS = 10_000
_SECONDS_BETWEEN_TRIMS = 600


async def run_server(
    state: StateFolder, listener: socket.socket, lifeline: Lifeline, *, whole: bool
) -> NoReturn:
    await prepare_database(state)
    internals.go_direct_to_loopback()
    app, port = internals.server_application(whole=whole), listener.getsockname()[1]
    # The services are started here, so that the API still answers after they have stopped.
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, access_log=False))
    released = asyncio.Event()
    async with app.router.lifespan_context(app) if whole else internals.recording_task_runs():
        serving = asyncio.create_task(server.serve([listener]))
        trimming = asyncio.create_task(_keep_trimmed())
        lifeline.on_release = partial(asyncio.get_running_loop().call_soon_threadsafe, released.set)
        resume_collecting()
        os.write(1, b"%d\n" % port)
        await asyncio.to_thread(_warm_up, state, port)
        await released.wait()
        trimming.cancel()
        if whole:
            await asyncio.to_thread(presence.outlast, state.guests)
        # A browser keeps its connections open, so the whole server may never fall idle.
        await _wait_until(lambda: _is_idle(server), seconds=1 if whole else 20)
    if lifeline.parent_died:  # its pipe can close a moment before its locks are freed
        await _wait_until(lambda: not any(map(presence.is_alive, presence.marks(state.running))), 2)
    if presence.marks(state.running) and not serving.done():
        await asyncio.to_thread(_close_abandoned_runs, state, port)
    os._exit(0)  # all is committed, and uvicorn's own way out sleeps twice


def _is_idle(server: uvicorn.Server) -> bool:
    return not internals.has_queued_events() and not server.server_state.tasks


async def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.005)


async def _keep_trimmed() -> None:
    while True:
        try:
            await internals.trim_database(_KEPT_FLOW_RUNS, _KEPT_EVENTS)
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
