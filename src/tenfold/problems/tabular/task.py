"""What differs between predicting classes and predicting numbers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from tenfold.config.settings import DatasetSettings
    from tenfold.evaluation.splits import Mask
    from tenfold.problems.joining import Tables
    from tenfold.problems.results import Candidate
    from tenfold.problems.tabular.sample import Sample
    from tenfold.problems.tabular.schema import Matrix
    from tenfold.readers.reading import Reading

FEW_INTEGERS = 20
_FEW_FRACTIONS = 10


@dataclass(frozen=True)
class Task:
    name: str
    role: str  # also scikit-learn's word for such an estimator
    metrics: tuple[str, ...]  # that can choose the best model, the default first
    catalogue: dict[str, tuple[str, dict[str, Any]]]  # short name -> estimator, and its params
    defaults: tuple[str, ...]  # the baseline first
    # The target, missing where a row has none. Classes are Categorical.
    target: Callable[[Reading], pd.Series]
    # From the training rows, the test rows and a model's outputs: `predictions` and `metrics`.
    score: Callable[[Sample, Mask, Mask, Matrix], Tables]
    # From one model's joined splits: `scores`, and any more.
    summarise: Callable[[Sample, Tables], Tables]
    # For the report and the decision rule, from all candidates and the winner.
    describe: Callable[[Sample, list[Candidate], Candidate, DatasetSettings], Tables]
    fallback: str | None = None  # see `Role`


def is_quantity(column: pd.Series, rows: int, override: str | None = None) -> bool:
    """Whether a target's values, in so many rows, are amounts and not classes.

    `override` is its type under `read.types`.
    """
    if column.dtype.kind not in "iuf" or override not in (None, "number"):
        return False
    values = column.dropna().unique().astype(float)
    if override:
        return len(values) > 2
    if (values == np.round(values)).all():
        return len(values) > max(_FEW_FRACTIONS, min(FEW_INTEGERS, rows / 2))
    return len(values) > min(_FEW_FRACTIONS, max(2, rows / 2))
