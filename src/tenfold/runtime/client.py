"""Pointing Prefect's client at a server for a while."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import prefect.main  # noqa: F401  (sets up the log handlers)
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker, PrefectConsoleHandler
from prefect.settings import temporary_settings

_DELIVERY_SECONDS = 30


@contextmanager
def using_server(address: str, secret: str | None) -> Iterator[None]:
    updates: dict[Any, Any] = {"api.url": address, "cloud.enable_orchestration_telemetry": False}
    if secret:
        updates |= {"api.auth_string": secret, "api.key": None}
    deliver_events()  # the caller's own events belong to the caller's server
    with temporary_settings(updates), _quiet_console():
        try:
            yield
        finally:
            deliver_events()


def deliver_events() -> None:
    """Task runs reach the server as events, which a background thread sends."""
    # On a thread that has an event loop, as a notebook's has, `drain_all` would not wait.
    with ThreadPoolExecutor() as pool:
        for worker in (EventsWorker, APILogWorker):
            pool.submit(worker.drain_all, _DELIVERY_SECONDS)


@contextmanager
def _quiet_console() -> Iterator[None]:
    def wanted(record: logging.LogRecord) -> bool:
        return record.name.startswith("tenfold") or bool(os.environ.get("TENFOLD_DEBUG"))

    handlers = [
        *(h for h in logging.getLogger().handlers if isinstance(h, PrefectConsoleHandler)),
        *logging.getLogger("prefect._internal").handlers,
    ]
    for handler in handlers:
        handler.addFilter(wanted)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(wanted)
