"""All that the checks know of the clock. Light to import, for runs with nothing to do."""

from typing import Any

from tenfold.config.checks import Check
from tenfold.config.values import seconds

_DAY = 86_400


def future_starts(now: float) -> float:
    """The end of tomorrow in UTC, which no time zone's present has reached."""
    return (now // _DAY + 2) * _DAY


def fresh_since(duration: str, now: float) -> float:
    return now - seconds(duration)


def newest_time(latest_times: dict[str, float], column: str | None) -> float | None:
    """The latest time of a column, or of any date column."""
    return max(latest_times.values(), default=None) if column is None else latest_times.get(column)


def clock_state(latest_times: dict[str, float], checks: list[Check], now: float) -> dict[str, Any]:
    """A JSON value that is the same for as long as the passing of time cannot change a check.

    While some times lie in the future it changes daily, because so may the rows that hold them.
    """
    horizon = future_starts(now)
    any_ahead = any(time >= horizon for time in latest_times.values())
    newest = [(newest_time(latest_times, c.column), c.fresh) for c in checks if c.fresh]
    return {
        "future": str(int(horizon)) if any_ahead else False,
        "fresh": [time is not None and time >= fresh_since(age, now) for time, age in newest],
    }
