"""The errors that Tenfold shows to users: a few lines that name the cause and the fix."""

from collections.abc import Sequence
from typing import Any


class TenfoldError(Exception):
    """Unusable input, configuration or usage. The command line exits with status 2."""

    def __init__(self, message: str, fix: str | None = None) -> None:
        super().__init__(message if fix is None else f"{message}\n{fix}")


class ConfigError(TenfoldError):
    """A mistake in `tenfold.toml` or on the command line."""


class DataError(TenfoldError, ValueError):
    """Data that cannot be read or used. The message names the file and line where it can."""


class ChecksFailedError(TenfoldError):
    """Rows to score have a gross fault, which `failed_checks` names. The exit status is 1."""

    def __init__(self, message: str, fix: str | None = None, failed: Sequence[Any] = ()) -> None:
        super().__init__(message, fix)
        self.failed_checks = list(failed)


class StoreError(TenfoldError):
    """Stored data that is missing, damaged, untrusted or in a newer format."""


class TransientError(TenfoldError):
    """A fault that may pass by itself, so flows retry it."""


def describe_error(error: BaseException) -> str:
    """Any error as a few lines for the user."""
    if isinstance(error, TenfoldError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "The machine ran out of memory.\nTry fewer `workers` in tenfold.toml."
    return f"{type(error).__name__}: {error}\nSet TENFOLD_DEBUG=1 to see where it happened."
