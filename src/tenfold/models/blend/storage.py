"""Named groups of plain arrays as one table, with a row for each array."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from tenfold.errors import StoreError

Part = tuple[int, str, Any]  # a fold's number, a label, and a named tuple of arrays
_COLUMNS = ["fold", "label", "kind", "field", "type", "shape", "data", "same_as"]


def to_frame(parts: Iterable[Part], kinds: dict[str, type]) -> pd.DataFrame:
    """An array that several parts share is stored once, and `same_as` gives its row."""
    names = {kind: name for name, kind in kinds.items()}
    rows: list[tuple[Any, ...]] = []
    first_rows: dict[int, int] = {}
    for fold, label, part in list(parts):  # the list keeps each array alive, and its id its own
        for field, array in part._asdict().items():
            same_as = first_rows.setdefault(id(array), len(rows))
            data = array.tobytes() if same_as == len(rows) else b""
            shape = " ".join(map(str, array.shape))
            rows.append(
                (fold, label, names[type(part)], field, array.dtype.str, shape, data, same_as)
            )
    return pd.DataFrame(rows, columns=_COLUMNS)


def from_frame(frame: pd.DataFrame, kinds: dict[str, type]) -> list[dict[str, Any]]:
    """For each fold, its parts by their labels."""
    arrays: list[np.ndarray] = []
    fields: dict[tuple[int, str, str], dict[str, np.ndarray]] = {}
    for fold, label, kind, field, dtype, shape, data, same_as in frame[_COLUMNS].to_numpy(object):
        if same_as == len(arrays):
            sizes = [int(size) for size in shape.split()]
            arrays.append(np.frombuffer(data, dtype).reshape(sizes).copy())
        else:
            arrays.append(arrays[same_as])
        fields.setdefault((fold, label, kind), {})[field] = arrays[-1]
    folds: dict[int, dict[str, Any]] = {}
    for (fold, label, kind), part in fields.items():
        if kind not in kinds:
            raise StoreError(f"The stored blend has an unknown part, {kind!r}.", "Upgrade Tenfold.")
        folds.setdefault(fold, {})[label] = kinds[kind](**part)
    return list(folds.values())
