"""Putting numbers on the scale that their column had before.

A column's unit is a currency sign, "%" (90% is held as 90), "share" (a sheet shows 90% and holds
0.9), or "s" (a duration, in seconds).
"""

import numpy as np
import pandas as pd

from tenfold.readers.schema import ColumnSchema
from tenfold.readers.strings import AmbiguousValue

_PER_CENTS = ("%", "share")
_ENOUGH_TO_TELL = 20


def rescale(
    values: np.ndarray, unit: str | None, known: ColumnSchema, *, scoring: bool
) -> tuple[np.ndarray, str | None]:
    """`values` on the scale that `known` has, and their unit."""
    sizes = np.abs(values)
    present = np.isfinite(values) & (sizes > 0)
    if unit == known.unit or not present.any():
        return values, known.unit or unit
    if not {unit, known.unit} & set(_PER_CENTS):
        if scoring and unit and known.unit:
            raise AmbiguousValue(present, f"is in {unit}, but the column was in {known.unit}")
        return values, unit or known.unit
    size, usual = sizes[present].max(), max(abs(known.low or 0), abs(known.high or 0))
    now = unit or _scale_of_plain(size, usual, known.unit)
    before = known.unit or _scale_of_known(size * (100 if unit == "share" else 1), usual, now)
    if None in (now, before) and not scoring and present.sum() >= _ENOUGH_TO_TELL:
        now, before = _nearest_scales(size, usual, now, before)
    if now not in _PER_CENTS or before not in _PER_CENTS:
        has, had = ("no", "one") if known.unit in _PER_CENTS else ("a", "none")
        raise AmbiguousValue(
            present,
            f"has {has} per cent sign (%), but the column had {had}, so its scale cannot be told",
            "Write the column as it was written in training.",
        )
    if now == before:
        return values, before
    # Rounded, because 0.07 * 100 is more than 7.
    return np.round(values * 100, 12) if before == "%" else np.round(values / 100, 14), before


def narrowed(values: np.ndarray) -> np.ndarray | pd.arrays.IntegerArray:
    """Floats as integers, if they are all whole."""
    absent = np.isnan(values)
    present = np.where(absent, 0, values)
    if not (np.abs(present) < 2**53).all() or (present % 1).any():
        return values
    whole = present.astype(np.int64)
    return pd.arrays.IntegerArray(whole, absent) if absent.any() else whole


def _scale_of_plain(size: float, usual: float, known_unit: str | None) -> str | None:
    """Of new numbers with no sign, where the other scale would put them far out of range."""
    if known_unit == "%":
        return "%" if size > 1 and 100 * size > 2 * usual else None
    return "share" if size <= max(2, 5 * usual) else None


def _scale_of_known(points: float, usual: float, now: str | None) -> str | None:
    """Of earlier numbers with no sign, which reached `usual`."""
    if usual <= 2:
        return "share" if points > 2 * usual or now == "share" else None
    return "%" if usual >= 10 else None


def _nearest_scales(
    size: float, usual: float, now: str | None, before: str | None
) -> tuple[str | None, str | None]:
    """A whole new version shows its scale: the one that keeps its range nearest to the old."""
    alike = usual / 10 <= size <= usual * 10
    other = "share" if (now or before) == "%" else "%"
    return now or (before if alike else other), before or (now if alike else other)
