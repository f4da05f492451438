"""The errors that Tenfold shows to users: a few lines that name the cause and the fix."""


class TenfoldError(Exception):
    """Unusable input, configuration or usage. The command line exits with status 2."""

    def __init__(self, message: str, fix: str | None = None) -> None:
        super().__init__(message if fix is None else f"{message}\n{fix}")


class ConfigError(TenfoldError):
    """A mistake in `tenfold.toml` or on the command line."""


class DataError(TenfoldError, ValueError):
    """Data that cannot be read or used. The message names the file and line where it can."""


class StoreError(TenfoldError):
    """Stored data that is missing, damaged, untrusted or in a newer format."""


class TransientError(TenfoldError):
    """A fault that may pass by itself, so flows retry it."""
