"""The server's process. It runs in the state folder, and prints its port when it is ready."""

import asyncio
import gc
import os
import socket
from pathlib import Path

from tenfold.runtime.children import Lifeline
from tenfold.runtime.state import LOOPBACK, StateFolder


def main(lifeline: Lifeline, ui_port: str | None = None) -> int:
    lifeline.watch()
    gc.disable()  # until it is ready; see `imports.py`
    state, whole = StateFolder(Path.cwd()), ui_port is not None
    listener = socket.create_server((LOOPBACK, int(ui_port or 0)))
    # asyncio leaves this out for such a socket, and each reply would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    os.environ.update(_settings(state, listener.getsockname()[1], whole=whole))

    from tenfold.runtime.server.application import run_server  # Prefect reads its settings now

    return asyncio.run(run_server(state, listener, lifeline, whole=whole))


def _settings(state: StateFolder, port: int, *, whole: bool) -> dict[str, str]:
    server = {
        "API_AUTH_STRING": state.read_secret(),
        "API_CORS_ALLOWED_ORIGINS": f"http://{LOOPBACK}:{port}",
        "DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{state.database.name}",
        "DATABASE_MIGRATE_ON_START": False,  # see `prepare_database`
        "REGISTER_BLOCKS_ON_START": False,
        "MEMOIZE_BLOCK_AUTO_REGISTRATION": False,
        "SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": 500,
        "SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": 1,  # the least: Prefect rounds it down
        "UI_ENABLED": whole,
        "UI_API_URL": "/api",
        "UI_STATIC_DIRECTORY": state.path / "ui",  # or it writes into site-packages
        "UI_SHOW_PROMOTIONAL_CONTENT": False,
    }
    settings = {f"PREFECT_SERVER_{key}": str(value) for key, value in server.items()}
    return settings | {"PREFECT_HOME": str(state.path)}
