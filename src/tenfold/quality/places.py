"""Where failing rows stand in the user's file, and what they hold."""

import numpy as np
import pandas as pd

from tenfold.quality.columns import as_text
from tenfold.quality.engine import Rows
from tenfold.quality.outcome import shortened
from tenfold.readers.reading import Reading

MOST_SAMPLES = 5


def values_at(data: Reading, rows: Rows, columns: list[str]) -> pd.Series:
    """One column's values as text, or several columns' as "(a, b)"."""
    texts = [as_text(data.frame[name].take(rows)) for name in columns]
    if len(texts) < 2:
        return texts[0] if texts else pd.Series(index=range(len(rows)), dtype="str")
    joined = texts[0].fillna("?")
    for text in texts[1:]:
        joined = joined + ", " + text.fillna("?")
    return "(" + joined + ")"


def row_samples(data: Reading, rows: Rows, columns: list[str]) -> str:
    """Such as "line 7: 'x'; line 9: 'y'"."""
    return group_samples(data, list(rows[:MOST_SAMPLES, np.newaxis]), columns)


def group_samples(data: Reading, groups: list[Rows], columns: list[str]) -> str:
    """Such as "lines 2 and 6: (1, 10)", for groups of rows that agree in `columns`."""
    values = values_at(data, np.array([group[0] for group in groups], dtype=np.intp), columns)
    places = [_lines(data, group) for group in groups]
    if not columns:
        return "; ".join(places)
    quote = repr if len(columns) == 1 else str
    shown = ["missing" if pd.isna(value) else quote(shortened(value)) for value in values]
    return "; ".join(f"{place}: {value}" for place, value in zip(places, shown, strict=True))


def first_groups(rows: Rows, keys: np.ndarray) -> list[Rows]:
    """The first few sets of `rows` that share a key. There is a key for each of `rows`."""
    groups: list[Rows] = []
    while len(rows) and len(groups) < MOST_SAMPLES:
        same = keys == keys[0]
        groups.append(rows[same])
        rows, keys = rows[~same], keys[~same]
    return groups


def _lines(data: Reading, rows: Rows) -> str:
    origin = data.origin.take(rows[:MOST_SAMPLES])
    words = [str(line) for line in origin["line"]]
    if "file" in origin:
        words = [f"{line} of {file}" for line, file in zip(words, origin["file"], strict=True)]
    if len(rows) > len(words):
        words.append(f"{len(rows) - len(words):,} more")
    return f"lines {', '.join(words[:-1])} and {words[-1]}" if words[1:] else f"line {words[0]}"
