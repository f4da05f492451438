"""Regression, as a `Task`."""

from typing import Any

import numpy as np
import pandas as pd

from tenfold.problems.regression.description import describe
from tenfold.problems.regression.evaluation import METRICS, score, summarise
from tenfold.problems.tabular.model import BASELINES, BLEND
from tenfold.problems.tabular.task import Task
from tenfold.readers.reading import Reading

REGRESSORS: dict[str, tuple[str, dict[str, Any]]] = {
    "mean": (BASELINES[1], {}),
    "blend": (BLEND, {}),
    "linear": ("sklearn.linear_model.Ridge", {}),
    "extra_trees": ("sklearn.ensemble.ExtraTreesRegressor", {"n_estimators": 250}),
    "boosting": ("sklearn.ensemble.HistGradientBoostingRegressor", {}),
}


def _amounts(data: Reading) -> pd.Series:
    column = data.frame[data.target].astype(float)
    return column.where(np.isfinite(column))


REGRESSION = Task(
    name="regression",
    role="regressor",
    metrics=METRICS,
    catalogue=REGRESSORS,
    defaults=("mean", "blend"),
    target=_amounts,
    score=score,
    summarise=summarise,
    describe=describe,
)
