"""One person's small file of items, with or without ratings."""

from pathlib import Path

import pandas as pd

from tenfold.config.settings import ColumnType, ReadSettings
from tenfold.errors import DataError
from tenfold.readers.load import read_source
from tenfold.readers.ratings import likely_roles


def read_own_ratings(path: Path) -> pd.DataFrame:
    """`item`, as text, and where the file has them `rating` and `time`."""
    data = read_source(path, ReadSettings(kind="table"), shown_as=path.name)
    names = list(data.frame)
    roles = likely_roles(names, {})
    if "item" not in roles:
        if names[0] != "column_1" or len(names) > 2:
            raise DataError(
                f"{path.name} names no column of items.", "Give it `item` and `rating`."
            )
        roles = dict(zip(("item", "rating"), names, strict=False))
    if data.kind == "table":  # again, so that an id such as 1.10 keeps its spelling
        types: dict[str, ColumnType] = {"item": "text", "rating": "number"}
        hints = {roles[role]: kind for role, kind in types.items() if role in roles}
        data = read_source(path, ReadSettings(kind="table"), shown_as=path.name, hints=hints)
    if "user" in roles and data.frame[roles["user"]].nunique() > 1:
        raise DataError(f"{path.name} has several users.", "Give one person's ratings.")
    wanted = [role for role in ("item", "rating", "time") if role in roles]
    own = pd.DataFrame({role: data.frame[roles[role]] for role in wanted})
    if own["item"].hasnans:
        line = data.origin["line"][own["item"].isna()].iloc[0]
        raise DataError(f"{path.name}, line {line}: the item is missing.")
    return own.astype({"item": "str"})
