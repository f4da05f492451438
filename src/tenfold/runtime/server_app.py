"""Running Prefect's application until it is told to stop."""

import asyncio
import socket
import threading
from collections.abc import Callable

import uvicorn
from prefect.server.api.server import create_app


async def run_server(
    listener: socket.socket, announce: Callable[[], None], released: threading.Event, *, whole: bool
) -> None:
    app = create_app(ephemeral=not whole)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    serving = asyncio.create_task(server.serve([listener]))
    while not server.started:
        await asyncio.sleep(0.01)
    announce()
    await asyncio.to_thread(released.wait)
    server.should_exit = True
    await serving
