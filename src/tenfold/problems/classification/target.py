"""Turning the target column into classes, or saying why it holds none."""

import numpy as np
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.errors import ConfigError, DataError
from tenfold.readers.reading import Reading

MOST_CLASSES = 1_000
_FEW_FRACTIONS = 10
_FEW_INTEGERS = 20
_ROWS_FOR_EACH_CODE = 5


def class_labels(data: Reading) -> pd.Categorical:
    """The label of each row. The categories are the classes, in declared order."""
    if data.target is None:
        raise ConfigError(
            "Name the column to predict, with `--target COL` or `target` in tenfold.toml.",
            f"{suggest('', data.frame.columns)}\n"
            "For users and items, use `tenfold add PATH --kind ratings`.",
        )
    column = data.frame[data.target]
    if column.dtype.kind == "M":
        raise DataError(f"The target {data.target!r} holds dates, and Tenfold predicts classes.")
    if column.dtype.kind in "iuf":
        column = _numbers_as_classes(column, data.target)
    labels = pd.Categorical(column)
    classes, rows = len(labels.categories), int(column.count())
    unrepeated = data.target not in data.declared and classes > max(_FEW_INTEGERS, rows / 2)
    if classes > MOST_CLASSES or unrepeated:
        raise DataError(
            f"The target {data.target!r} has {classes:,} different values in {rows:,} rows.",
            f"Choose a target with fewer classes: they must repeat, and {MOST_CLASSES:,} is "
            "the limit.",
        )
    return labels


def _numbers_as_classes(column: pd.Series, name: str) -> pd.Series:
    values = np.sort(column.dropna().unique().astype(float))
    count, rows = len(values), column.count()
    whole = bool(np.isfinite(values).all() and (values == values.round()).all())
    if whole:
        codes = count and values[0] in (0, 1) and values[-1] - values[0] + 1 == count
        few = count <= _FEW_FRACTIONS or count <= min(_FEW_INTEGERS, rows / 2)
        discrete = few or (codes and rows >= _ROWS_FOR_EACH_CODE * count)
    else:
        discrete = count <= min(_FEW_FRACTIONS, max(2, rows / 2))
    if not discrete:
        raise DataError(
            f"The target {name!r} is continuous ({count:,} different numbers). "
            "Tenfold predicts classes and does no regression.",
            "Group the numbers into classes or, if each is a class, give the column the type "
            '"nominal" under `read.types`.',
        )
    return column.astype("Int64") if whole else column
