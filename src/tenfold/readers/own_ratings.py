"""A small file of items: one person's, with or without ratings, or a filter for lists."""

from functools import partial
from pathlib import Path

import pandas as pd

from tenfold.config.read import ReadSettings
from tenfold.config.values import ColumnType
from tenfold.errors import DataError
from tenfold.readers.load import read_source
from tenfold.readers.ratings import likely_roles
from tenfold.readers.reading import Reading


def read_items(path: Path) -> list[str]:
    """The ids or titles in a file, which may be empty."""
    if path.is_file() and not path.read_bytes().strip():
        return []
    data, roles = _read(path, {"item": "text"})
    return data.frame[roles["item"]].dropna().astype("str").tolist()


def read_own_ratings(path: Path, scale: tuple[float, float] | None) -> pd.DataFrame:
    """`item`, as text, and `rating` if the file has it and there is a scale. The latest is last."""
    data, roles = _read(path, {"item": "text", "rating": "number"})
    if "user" in roles and data.frame[roles["user"]].nunique() > 1:
        raise DataError(f"{path.name} has several users.", "Give one person's ratings.")
    own = pd.DataFrame({"item": data.frame[roles["item"]].astype("str")})
    faults = {"the item is missing": own["item"].isna()}
    if scale and "rating" in roles:
        own["rating"] = data.frame[roles["rating"]].astype(float)
        fault = "the rating is missing, or off the scale of {:g} to {:g}".format(*scale)
        faults[fault] = ~own["rating"].between(*scale)
    for fault, rows in faults.items():
        if rows.any():
            raise DataError(f"{path.name}, line {data.origin['line'][rows].iloc[0]}: {fault}.")
    return own.iloc[data.frame[roles["time"]].argsort(kind="stable")] if "time" in roles else own


def _read(path: Path, types: dict[str, ColumnType]) -> tuple[Reading, dict[str, str]]:
    """The file, and the column for each role. With no header, it has items and then ratings."""
    read, settings = partial(read_source, path, shown_as=path.name), ReadSettings(kind="table")
    data = read(settings)
    roles = likely_roles(list(data.frame), {})
    if "item" not in roles:
        if len(data.frame.columns) > 2:
            raise DataError(f"{path.name} names no column of items.", "Call one `item`.")
        roles = {role: role for role in ("item", "rating")[: len(data.frame.columns)]}
        settings = ReadSettings(kind="table", names=list(roles))
    if data.kind == "table":  # again, so that an id such as 1.10 keeps its spelling
        data = read(settings, hints={roles[r]: kind for r, kind in types.items() if r in roles})
    return data, roles
