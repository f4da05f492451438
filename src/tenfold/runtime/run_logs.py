"""Tenfold's own log lines, in the logs of Prefect's flow runs and task runs."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from prefect.context import FlowRunContext, TaskRunContext
from prefect.logging.handlers import APILogHandler

_ADDRESS = re.compile(r"(\w://)(?:\S*@)?([^\s?]*)(?:\?[^\s'\"]*)?")
_lock, _attachment, _holders = threading.Lock(), ExitStack(), set[object]()


def without_secrets(text: str) -> str:
    """An address keeps its host and path. Its password or query may be a secret."""
    return _ADDRESS.sub(r"\1\2", text)


@contextmanager
def forwarding_logs() -> Iterator[None]:
    """Sends what Tenfold logs to the run that it is logged in. Threads may overlap."""
    token = object()
    with _lock:
        if not _holders:
            _attach(logging.getLogger("tenfold"), _attachment)
        _holders.add(token)
    try:
        yield
    finally:
        with _lock:
            _holders.remove(token)
            if not _holders:
                _attachment.close()


def _attach(log: logging.Logger, undo: ExitStack) -> None:
    """Progress is logged as DEBUG, which only the new handler is to see if it was off."""
    level, handler = log.getEffectiveLevel(), _RunLog()

    def as_before(record: logging.LogRecord) -> bool:
        return record.levelno >= level or not record.name.startswith("tenfold")

    for other in (*log.handlers, *logging.getLogger().handlers):
        other.addFilter(as_before)
        undo.callback(other.removeFilter, as_before)
    undo.callback(log.setLevel, log.level)
    log.setLevel(logging.DEBUG)
    undo.callback(log.removeHandler, handler)
    log.addHandler(handler)


class _RunLog(APILogHandler):
    def emit(self, record: logging.LogRecord) -> None:
        if TaskRunContext.get() or FlowRunContext.get():
            # The line alone: a traceback can quote an address or the data.
            line = {"name": record.name, "msg": without_secrets(record.getMessage())}
            super().emit(
                logging.makeLogRecord(line | {"levelno": max(record.levelno, logging.INFO)})
            )


def _without_traceback(record: logging.LogRecord) -> bool:
    """Tenfold's own errors, such as a held run, say their cause and are no bugs to trace."""
    error = record.exc_info[1] if record.exc_info else None
    if error and type(error).__module__.startswith("tenfold."):
        record.msg, record.args, record.exc_info = without_secrets(str(error)), (), None
    return True


# For good, since Prefect logs a flow's error after the flow has ended.
for _name in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_name).addFilter(_without_traceback)
