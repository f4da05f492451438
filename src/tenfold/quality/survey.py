"""One pass over the columns that gathers all that the default checks judge."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.config.settings import DatasetSettings
from tenfold.quality.clues import LeakTest, other_spellings, stray_words
from tenfold.quality.columns import Column, holds_lists
from tenfold.quality.profile import Profile, describe, describe_lists
from tenfold.readers.reading import Reading

_PAIR = ("user", "item")
_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Survey:
    data: Reading
    settings: DatasetSettings
    target: Column | None
    profiles: list[Profile]
    # Indexed by the name of each column in use: present, distinct, infinite, stray, respelt and
    # doubt. One expectation on this frame checks all the columns of however wide a table.
    figures: pd.DataFrame
    row_keys: NDArray[np.uint64]  # a hash of each row but for its target, or of each rated pair


def unused_columns(data: Reading, settings: DatasetSettings) -> set[str]:
    """The columns that no model learns from."""
    return (set(data.identifiers) - set(settings.prepare.keep)) | set(settings.prepare.ignore)


def take_survey(data: Reading, settings: DatasetSettings) -> Survey:
    is_table = data.kind == "table"
    target_name = (settings.target or data.target) if is_table else None
    target = Column(data.frame[target_name]) if target_name in data.frame else None
    leak_test = LeakTest(target) if target else None
    unused = unused_columns(data, settings) - {target_name}
    roles = {target_name, settings.evaluate.group, settings.evaluate.time, settings.prepare.weight}
    typed = {*data.declared, *settings.read.types, target_name}
    row_keys = np.zeros(len(data.frame), dtype=np.uint64)
    profiles, figures = [], {}
    for name, values in data.frame.items():
        if holds_lists(values):
            profiles.append(describe_lists(values))
            continue
        column = Column(values)
        profile = describe(column, is_target=name == (target_name if is_table else "rating"))
        profiles.append(profile)
        if name != target_name if is_table else name in _PAIR:
            _mix_into(row_keys, column.keys())
        if is_table and name not in unused:
            figures[name] = (
                len(values) - profile.missing,
                profile.distinct,
                profile.infinite,
                0 if name in typed else len(stray_words(column)),
                len(other_spellings(column)),
                leak_test.doubt(column) if leak_test and name not in roles else 1.0,
            )
    names = ["present", "distinct", "infinite", "stray", "respelt", "doubt"]
    table = pd.DataFrame(list(figures.values()), index=list(figures), columns=names)
    return Survey(data, settings, target, profiles, table, row_keys)


def with_keys(row_keys: NDArray[np.uint64], keys: NDArray[np.int64]) -> NDArray[np.uint64]:
    """The hashes of rows that have one more column."""
    mixed = row_keys.copy()
    _mix_into(mixed, keys)
    return mixed


def _mix_into(row_keys: NDArray[np.uint64], keys: NDArray[np.int64]) -> None:
    # Each step can be undone, so rows that differ in one column never get the same hash.
    row_keys ^= keys.view(np.uint64)
    for _ in range(2):
        row_keys ^= row_keys >> np.uint64(32)
        row_keys *= _ODD_MULTIPLIER
