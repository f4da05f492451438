"""Turning the target column into classes, or saying why it holds none."""

import pandas as pd

from tenfold.errors import DataError
from tenfold.problems.tabular.task import FEW_INTEGERS
from tenfold.readers.reading import Reading

MOST_CLASSES = 1_000


def class_labels(data: Reading) -> pd.Series:
    """The label of each row. The categories are the classes, in declared order."""
    column = data.frame[data.target]
    if column.dtype.kind == "M":
        raise DataError(
            f"The target {data.target!r} holds dates, and Tenfold predicts classes and numbers."
        )
    if column.dtype.kind in "iuf" and (column.dropna() % 1 == 0).all():
        column = column.astype("Int64")
    labels = pd.Categorical(column)
    classes, rows = len(labels.categories), int(column.count())
    unrepeated = data.target not in data.declared and classes > max(FEW_INTEGERS, rows / 2)
    if classes > MOST_CLASSES or unrepeated:
        fix = f"Classes must repeat, and {MOST_CLASSES:,} is the limit."
        raise DataError(
            f"The target {data.target!r} has {classes:,} different values in {rows:,} rows.",
            f'{fix} If it holds amounts, give it the type "number" under `read.types`.',
        )
    return pd.Series(labels, name=data.target)
