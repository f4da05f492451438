"""Pointing Prefect's client at a server for a while."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import prefect.main  # noqa: F401  (sets up the log handlers)
from prefect.context import SettingsContext, get_settings_context
from prefect.logging.handlers import PrefectConsoleHandler
from pydantic import SecretStr

from tenfold.config.addresses import is_loopback
from tenfold.runtime.prefect_internals import deliver_events, go_direct_to_loopback


@contextmanager
def using_server(address: str, secret: str | None) -> Iterator[None]:
    current = get_settings_context()
    changes: dict[str, dict[str, Any]] = {
        "api": {"url": address}
        | ({"auth_string": SecretStr(secret), "key": None} if secret else {}),
        "cloud": {"enable_orchestration_telemetry": False},
    }
    if is_loopback(address):
        go_direct_to_loopback()
        changes["client"] = {"server_version_check_enabled": False}  # it would set up the proxies
    # `temporary_settings` would read every source of settings again, for a tenth of a second.
    settings = current.settings.model_copy(
        update={
            key: getattr(current.settings, key).model_copy(update=new)
            for key, new in changes.items()
        }
    )
    deliver_events()  # the caller's own events belong to the caller's server
    with SettingsContext(profile=current.profile, settings=settings), _quiet_console():
        try:
            yield
        finally:
            deliver_events()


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
