"""The first difference between a stored stage and the same stage computed again."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec import Struct

from tenfold.store.files import hash_file
from tenfold.store.stages import Stage


class Difference(Struct, frozen=True, omit_defaults=True):
    stage: str
    table: str
    problem: str
    row: int | None = None  # from 0
    column: str | None = None
    stored: str | None = None
    recomputed: str | None = None

    def __str__(self) -> str:
        place = "" if self.row is None else f", row {self.row}"
        place += "" if self.column is None else f", column {self.column!r}"
        values = "" if self.stored is None else f": stored {self.stored}, now {self.recomputed}"
        return f"stage {self.stage}, {self.table}{place}: {self.problem}{values}"


def first_difference(label: str, stored: Stage, fresh: Stage) -> Difference | None:
    """Values count and bytes do not, since a newer pyarrow may write other bytes."""
    for name in dict.fromkeys([*fresh.table_names(), *stored.table_names()]):
        file = f"{name}.parquet"
        if not (fresh.has(name) and stored.has(name) and (stored.path / file).is_file()):
            return Difference(label, file, "only one of the two has this table")
        if hash_file(stored.path / file) != fresh.manifest.files[file]:
            try:
                table = stored.table(name)
            except (pa.ArrowException, OSError, ValueError):
                return Difference(label, file, "the stored file cannot be read")
            if found := _in_tables(label, file, table, fresh.table(name)):
                return found
    if damaged := stored.damaged_files():
        return Difference(label, damaged[0], "the file is not the one that was stored")
    return in_values(label, "manifest.json", stored.manifest.facts, fresh.manifest.facts)


def in_values(label: str, file: str, stored: Any, fresh: Any, path: str = "") -> Difference | None:
    """The first difference between two JSON values."""
    if stored == fresh:
        return None
    if isinstance(stored, list) and isinstance(fresh, list):
        stored, fresh = dict(enumerate(stored)), dict(enumerate(fresh))
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            if found := in_values(label, file, stored.get(key), fresh.get(key), f"{path}/{key}"):
                return found
    return Difference(label, file, "the value differs", None, path, repr(stored), repr(fresh))


def _in_tables(label: str, file: str, old: pd.DataFrame, new: pd.DataFrame) -> Difference | None:
    if list(old) != list(new):
        names = str(list(old)), str(list(new))
        return Difference(label, file, "the columns differ", None, None, *names)
    if len(old) != len(new):
        counts = str(len(old)), str(len(new))
        return Difference(label, file, "the number of rows differs", None, None, *counts)
    unequal = [name for name in new if not old[name].equals(new[name])]
    firsts = [(rows[0], name) for name in unequal if len(rows := _unequal(old[name], new[name]))]
    if not firsts:
        return None
    row, name = min(firsts, key=lambda first: first[0])
    values = (repr(table[name].iloc[[row]].tolist()[0]) for table in (old, new))
    return Difference(label, file, "the value differs", int(row), name, *values)


def _unequal(old: pd.Series, new: pd.Series) -> np.ndarray:
    if old.dtype.kind not in "iuf" or new.dtype.kind not in "iuf":
        old, new = old.astype("str"), new.astype("str")
    equal = (old == new).fillna(False) | (old.isna() & new.isna())
    return np.flatnonzero(~equal.to_numpy(bool))
