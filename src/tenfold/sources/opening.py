"""From settings to their source, and to the files that it stands for. Light to import."""

import os
from contextlib import suppress
from pathlib import Path

from tenfold.config.read import ReadSettings
from tenfold.config.source import SourceSettings
from tenfold.errors import ConfigError, TenfoldError
from tenfold.sources.local import LocalFiles
from tenfold.sources.protocol import Source

_BY_DEFAULT = ReadSettings()


def open_source(
    settings: SourceSettings, root: Path, read: ReadSettings = _BY_DEFAULT, *, wait: bool = True
) -> Source:
    """Nothing is read yet. Paths start from `root`. `wait` is for whoever is writing to them."""
    if settings.sql:
        from tenfold.sources.database import Query

        return Query(settings.sql, root)
    if settings.is_remote:
        from tenfold.sources.remote import RemoteFiles

        return RemoteFiles(settings, read)
    if not settings.path:
        raise ConfigError(
            "No data was given.", "Set `path` or `sql` in tenfold.toml, or pass `data=` in Python."
        )
    return LocalFiles(settings, root, read, wait)


def local_inputs(settings: SourceSettings, root: Path) -> list[Path]:
    """The files on this machine that the source reads, as far as they can be found."""
    with suppress(TenfoldError, OSError):
        if settings.sql:
            from tenfold.sources.database import database_file, database_url

            file = database_file(database_url(settings.sql), root)
            return [Path(f"{file}{end}") for end in ("", "-wal", "-journal")] if file else []
        if settings.path and not settings.is_remote:
            found = LocalFiles(settings, root, _BY_DEFAULT).files()
            return [path for _, files in found for path in files.values()]
    return []


def is_input(path: Path, settings: SourceSettings, root: Path) -> bool:
    """Whether the source reads the file, or would as one of its parts once it was written."""
    if path.exists() and any(
        each.exists() and each.samefile(path) for each in local_inputs(settings, root)
    ):
        return True
    if not settings.path or settings.is_remote:
        return False
    source = LocalFiles(settings, root, _BY_DEFAULT)
    base, path = source.base.resolve(), Path(os.path.realpath(path))
    return path.is_relative_to(base) and source.would_take(path.relative_to(base).as_posix())
