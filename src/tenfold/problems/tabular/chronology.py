"""Columns that may say when each row happened."""

import numpy as np
import pandas as pd

from tenfold.evaluation.splits import Integers
from tenfold.problems.tabular.vocabulary import CALENDAR, COUNTERS, NOT_EVENTS, name_words

# Years, 202401, 20240131, and seconds and milliseconds since 1970.
_CALENDAR_RANGES = (1800, 2100), (1.8e5, 2.1e5), (1.8e7, 2.1e7), (5e8, 4e9), (5e11, 4e12)
_FEWEST_MOMENTS, _FEWEST_STEPS = 5, 40
_MOST_MISSING = 0.05
_LIFETIME = pd.Timedelta(days=30 * 365)


def can_order(column: pd.Series) -> bool:
    """Whether it has enough moments for folds, and one for nearly every row."""
    return bool(
        column.dtype.kind in "iufM"
        and column.isna().mean() <= _MOST_MISSING
        and column.nunique() >= _FEWEST_MOMENTS
    )


def time_ranks(column: pd.Series) -> Integers:
    """A row with no time counts among the earliest, which are trained on and never tested."""
    return np.maximum(pd.factorize(column, sort=True)[0], 0).astype(np.int32)


def find_times(frame: pd.DataFrame) -> list[str]:
    """The likeliest first: dates before numbers, and later dates before earlier ones."""
    dates, numbers = [], []
    for name in frame:
        column, words = frame[name], set(name_words(name))
        if words & NOT_EVENTS or not (column.dtype.kind == "M" or words & COUNTERS):
            continue
        if not can_order(column):
            continue
        if column.dtype.kind == "M":
            dates += [] if _like_birthdays(column.dropna()) else [name]
        elif _tells_time(column.dropna().to_numpy(float), words):
            numbers.append(name)
    dates.sort(key=lambda name: frame[name].median().value, reverse=True)
    return dates + sorted(numbers, key=lambda name: -frame[name].nunique())


def _like_birthdays(dates: pd.Series) -> bool:
    """Whole days, scattered over decades at no regular step."""
    days = dates.drop_duplicates().sort_values()
    if days.iloc[-1] - days.iloc[0] < _LIFETIME or (days != days.dt.normalize()).any():
        return False
    steps = days.diff().dropna()
    return bool(((steps / steps.median() - 1).abs() <= 0.15).mean() < 0.6)


def _tells_time(values: np.ndarray, words: set[str]) -> bool:
    """A number from the calendar or a count of periods; not a duration, or an hour of the day."""
    if any(low <= values.min() and values.max() <= high for low, high in _CALENDAR_RANGES):
        return bool(words & CALENDAR)
    moments, counts = np.unique(values, return_counts=True)
    if words & {"date", "datetime", "timestamp"}:
        return len(moments) >= _FEWEST_STEPS
    steps = np.diff(moments)
    regular = np.isclose(steps, np.median(steps), rtol=0.05).mean() >= 0.9
    return bool(len(moments) >= _FEWEST_STEPS and regular and counts.std() <= 0.5 * counts.mean())
