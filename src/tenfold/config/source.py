"""Settings for where the data lives."""

import os
import re
from pathlib import PurePosixPath

from tenfold.config.secrets import public_address, scrub
from tenfold.config.values import Duration, Settings

_ADDRESS = re.compile(r"[a-zA-Z][\w+.-]+://")
_WILDCARD = re.compile(r"[*?]|\[.+\]")


class SqlSettings(Settings, frozen=True):
    """A query, and the database's address or the variable that holds it."""

    query: str
    url: str | None = None
    url_env: str | None = None

    def __post_init__(self) -> None:
        if (self.url is None) == (self.url_env is None):
            raise ValueError("give either `url` or `url_env`")
        if self.url_env is not None and not re.fullmatch(r"\w+", self.url_env):
            raise ValueError("`url_env` is the name of a variable; an address goes in `url`")

    def __repr__(self) -> str:
        return f"SqlSettings(query={self.query!r}, at={self.label!r})"

    @property
    def address(self) -> str:
        """With its secrets. Empty if the variable is not set."""
        return self.url or os.environ.get(self.url_env or "", "").strip()

    @property
    def label(self) -> str:
        if self.url_env:
            return f"${self.url_env}"
        return public_address(self.address) if is_address(self.address) else "`sql.url`"


class SourceSettings(Settings, frozen=True, kw_only=True):
    """What a data set and its `score` table share."""

    path: str = ""
    sql: SqlSettings | None = None
    settle: Duration = "2s"  # how long a file must have been left alone

    def __post_init__(self) -> None:
        if self.path and self.sql:
            raise ValueError("give either `path` or `sql`")

    @property
    def is_remote(self) -> bool:
        """Whether a server has to be asked what the data is."""
        return self.sql is not None or is_address(self.path)

    @property
    def label(self) -> str:
        """The source in records and messages, with no secret."""
        return self.sql.label if self.sql else public_address(self.path)

    def scrub(self, text: str) -> str:
        return scrub(text, self.sql.address if self.sql else self.path)


def is_address(path: str) -> bool:
    return bool(_ADDRESS.match(path))


def is_pattern(path: str) -> bool:
    """Whether it has wildcards. A file that really has such a name is still that file."""
    return bool(_WILDCARD.search(_without_login(path)))


def fixed_part(path: str) -> str:
    """The folder or address above a pattern's first wildcard; any other path as it is."""
    if not (wildcard := _WILDCARD.search(path)):
        return path
    return path[: wildcard.start()].rpartition("/")[0] or ("/" if path[0] == "/" else ".")


def last_name(path: str) -> str:
    """The file or folder that a path, a pattern or an address is named after."""
    return PurePosixPath(fixed_part(_without_login(path))).name


def _without_login(path: str) -> str:
    return public_address(path).rpartition("***@")[2]
