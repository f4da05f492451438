"""The server's process. It runs in the state folder, and prints its port when it is ready."""

import asyncio
import gc
import os
import socket
import sys
import threading
from pathlib import Path

from tenfold.runtime.children import when_released
from tenfold.runtime.state import LOOPBACK, StateFolder


def _settings(state: StateFolder, port: int, *, whole: bool) -> dict[str, str]:
    server = {
        "API_AUTH_STRING": state.read_secret(),
        "API_CORS_ALLOWED_ORIGINS": f"http://{LOOPBACK}:{port}",
        "DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{state.database.name}",
        "DATABASE_MIGRATE_ON_START": False,
        "REGISTER_BLOCKS_ON_START": False,
        "MEMOIZE_BLOCK_AUTO_REGISTRATION": False,
        "SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": 500,
        "SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": 1,
        "SERVICES_TRIGGERS_ENABLED": whole,
        "SERVICES_EVENT_PERSISTER_ENABLED": whole,
        "UI_ENABLED": whole,
        "UI_API_URL": "/api",
        "UI_STATIC_DIRECTORY": state.path / "ui",
        "UI_SHOW_PROMOTIONAL_CONTENT": False,
    }
    settings = {f"PREFECT_SERVER_{key}": str(value) for key, value in server.items()}
    return settings | {"PREFECT_HOME": str(state.path)}


def main() -> None:
    gc.disable()  # imports make little garbage, and looking for it is a third of their time
    ready, released = threading.Event(), threading.Event()
    when_released(lambda: released.set() if ready.is_set() else os._exit(0))
    state, whole = StateFolder(Path.cwd()), len(sys.argv) > 1
    listener = socket.create_server((LOOPBACK, int(sys.argv[1]) if whole else 0))
    port = listener.getsockname()[1]
    os.environ.update(_settings(state, port, whole=whole))

    from tenfold.runtime.database import prepare_database
    from tenfold.runtime.server_app import run_server

    def announce() -> None:
        gc.freeze()
        gc.enable()
        ready.set()
        os.write(1, b"%d\n" % port)

    asyncio.run(prepare_database(state))
    asyncio.run(run_server(listener, announce, released, whole=whole))
    os._exit(0)  # everything is stored, and unloading Prefect would take another second


if __name__ == "__main__":
    main()
