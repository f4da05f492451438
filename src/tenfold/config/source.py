"""Settings for where the data lives."""

from tenfold.config.values import Duration, Settings


class SqlSettings(Settings, frozen=True):
    """A query, and the database's address or the variable that holds it."""

    query: str
    url: str | None = None
    url_env: str | None = None


class SourceSettings(Settings, frozen=True, kw_only=True):
    """What a data set and its `score` table share."""

    path: str = ""
    sql: SqlSettings | None = None
    settle: Duration = "2s"  # how long a file must have been left alone
