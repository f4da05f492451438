"""Where failing rows stand in the user's file, and what they hold."""

import numpy as np
import pandas as pd

from tenfold.quality.dataset import Dataset, Rows
from tenfold.quality.outcome import shortened
from tenfold.quality.series import as_text

MOST_SAMPLES = 5


def values_at(data: Dataset, rows: Rows, columns: list[str]) -> pd.Series:
    """One column's values as text, or several columns' as "(a, b)". `rows` ascend."""
    if not columns:
        return pd.Series(index=range(len(rows)), dtype="str")
    joined, *others = (as_text(values) for _, values in data.take(rows, columns).items())
    for text in others:
        joined = joined.fillna("?") + ", " + text.fillna("?")
    return "(" + joined + ")" if others else joined


def row_samples(data: Dataset, rows: Rows, columns: list[str], count: int) -> str:
    """Such as "line 7: 'x'; line 9: 'y'; and 7 more", for the first of `count` rows."""
    return group_samples(data, list(rows[:MOST_SAMPLES, np.newaxis]), columns, count)


def group_samples(data: Dataset, groups: list[Rows], columns: list[str], count: int) -> str:
    """Such as "lines 2 and 6: (1, 10)", for groups of `count` rows that agree in `columns`."""
    samples = [_lines(data, group) for group in groups]
    if columns:
        values = values_at(data, np.array([group[0] for group in groups], dtype=np.intp), columns)
        quote = repr if len(columns) == 1 else str
        shown = ["missing" if pd.isna(value) else quote(shortened(value)) for value in values]
        samples = [f"{place}: {value}" for place, value in zip(samples, shown, strict=True)]
    rest = count - sum(map(len, groups))
    return "; ".join([*samples, f"and {rest:,} more"] if rest > 0 else samples)


def _lines(data: Dataset, rows: Rows) -> str:
    origin = data.origin(rows[:MOST_SAMPLES])
    words = [str(line) for line in origin["line"]]
    if "file" in origin:
        words = [f"{line} of {file}" for line, file in zip(words, origin["file"], strict=True)]
    if len(rows) > len(words):
        words.append(f"{len(rows) - len(words):,} more")
    return f"lines {', '.join(words[:-1])} and {words[-1]}" if words[1:] else f"line {words[0]}"
