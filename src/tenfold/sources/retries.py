"""Trying a source again, and then giving up for good."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from tenfold.errors import TenfoldError, TransientError

log = logging.getLogger(__name__)
T = TypeVar("T")
PAUSES_SECONDS = (1, 4)


class SourceError(TenfoldError):
    """A database or an object store that refuses, or stays down."""


class UnavailableError(TransientError):
    """A server that does not answer just now."""


def retried(read: Callable[[], T]) -> T:
    """What is raised in the end is not transient, or a task would start all over again."""
    for pause in PAUSES_SECONDS:
        try:
            return read()
        except UnavailableError as error:
            log.warning("%s Trying again in %g s.", error, pause)
            time.sleep(pause)
    try:
        return read()
    except UnavailableError as error:
        fix = f"It was tried {len(PAUSES_SECONDS) + 1} times. Run again when it is back."
        raise SourceError(str(error), fix) from None


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
