"""Choosing parameters from a grid, on training rows alone."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from tenfold.evaluation.metrics import Metric

Params = dict[str, Any]


def grid_options(grid: dict[str, list[Any]]) -> list[Params]:
    """Every combination, in the order of scikit-learn's `ParameterGrid`."""
    names = sorted(grid)
    combinations = product(*(grid[name] for name in names))
    return [dict(zip(names, values, strict=True)) for values in combinations]


def tune(options: Sequence[Params], metric: Metric, score: Callable[[Params], float]) -> Params:
    """The first of the best options. `score` fits and tests one, within the training rows."""
    if len(options) == 1:
        return options[0]

    def merit(params: Params) -> float:
        value = score(params)
        return -math.inf if math.isnan(value) else value * metric.direction

    return max(options, key=merit)
