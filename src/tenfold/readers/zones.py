"""Times with and without a zone, to UTC."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tenfold.errors import ConfigError
from tenfold.readers.schema import SEVERAL_ZONES, ColumnSchema
from tenfold.readers.strings import AmbiguousValue

_MINUTE = np.timedelta64(1, "m")
_FIX = "Write each time as in training, or give `read.zone` for times without one and run again."


class Times(NamedTuple):
    clock: np.ndarray  # as written
    offsets: np.ndarray | None = None  # minutes ahead of UTC; NaN for a time with no zone
    zone: str | None = None  # if the format names it; UTC needs no offsets


def from_aware(times: pd.arrays.DatetimeArray) -> Times:
    clock, utc = times.tz_localize(None).to_numpy(), times.tz_convert(None).to_numpy()
    return Times(clock, (clock - utc) / _MINUTE, getattr(times.tz, "key", None))


def check_zone(zone: str | None) -> None:
    try:
        pd.Timestamp(0, tz=zone)
    except (LookupError, ValueError, OSError):
        raise ConfigError(
            f"There is no zone called {zone!r}.", 'Give one such as "Europe/Paris" or "-07:00".'
        ) from None


def to_utc(
    times: Times, stated: str | None, known: ColumnSchema | None, *, scoring: bool
) -> tuple[np.ndarray, str | None]:
    """The times, and the zone that their column is written in, if it has one."""
    clock, before = times.clock, known.zone if known else None
    if times.offsets is None and times.zone == "UTC":
        return clock, stated or "UTC"
    if times.offsets is None and not before and not stated:
        return clock, None
    offsets = np.full(len(clock), np.nan) if times.offsets is None else times.offsets
    present = ~np.isnat(clock)
    bare, shifts = present & np.isnan(offsets), np.where(present, np.nan_to_num(offsets), 0)
    own = times.zone or _name(pd.unique(offsets[present & ~bare]))
    if not before and (scoring or not own) and _are_days(clock[present]):
        return clock, None  # a day is the same day in any zone
    zone = stated or (before if bare.any() and before != SEVERAL_ZONES else None) or own or before
    if scoring and not (before or stated) and shifts.any():
        raise AmbiguousValue(shifts != 0, "has a zone, but the column had none", _FIX)
    utc = clock - shifts.astype(np.int64) * _MINUTE
    if bare.any() and zone == SEVERAL_ZONES:
        raise AmbiguousValue(bare, "has no zone, but the column has had several", _FIX)
    if bare.any() and zone not in (None, "UTC"):
        first_of_two = np.ones(np.count_nonzero(bare), bool)  # when the clocks go back
        local = pd.DatetimeIndex(clock[bare]).tz_localize(zone, first_of_two, "shift_forward")
        utc[bare] = local.tz_convert(None).to_numpy()
    return utc, zone


def _are_days(clock: np.ndarray) -> bool:
    return bool((clock == clock.astype("datetime64[D]")).all())


def _name(offsets: np.ndarray) -> str | None:
    if len(offsets) != 1:
        return SEVERAL_ZONES if len(offsets) else None
    hours, minutes = divmod(abs(int(offsets[0])), 60)
    return f"{'-' if offsets[0] < 0 else '+'}{hours:02}:{minutes:02}" if offsets[0] else "UTC"
