"""The shape of the top columns' effects: the mean prediction as one column alone is varied."""

import numpy as np
import pandas as pd

from tenfold.models.blend.inputs import Inputs, sample
from tenfold.problems.tabular.model import Model
from tenfold.problems.tabular.replacement import (
    ROWS_FOR_QUANTILES,
    outputs_with_replacements,
    rows_across,
)
from tenfold.problems.tabular.schema import Matrix

_FEATURES, _CLASSES, _POINTS, _VALUES = 4, 4, 12, 8
_ROWS_AVERAGED = 120
_COLUMNS = {"feature": "str", "x": float, "label": "str", "class": "str", "value": float}


def effects(model: Model, everything: Inputs, importances: pd.DataFrame) -> pd.DataFrame:
    """Partial dependence. `x` is the value of a number, and `label` spells any value."""
    schema, rows = model.schema, []
    pool = everything.take(sample(len(everything), ROWS_FOR_QUANTILES, seed=0))
    inputs = pool.take(sample(len(pool), _ROWS_AVERAGED, seed=0))
    useful = importances.loc[importances["importance"] > 0, "feature"]
    for source in [name for name in useful if schema.places[name]][:_FEATURES]:
        columns = pool.values[:, schema.places[source]]
        donors = pool.take(_commonest(columns) if source in schema.values else _spread(columns))
        replacements = [(source, donors.take(slice(n, n + 1))) for n in range(len(donors))]
        outputs = outputs_with_replacements(model, inputs, replacements)
        means = np.array([each.mean(axis=0) for each in outputs]).reshape(len(donors), -1)
        xs = donors.values[:, schema.places[source][0]]
        if schema.sources[source] != "number":
            xs = np.full(len(donors), np.nan)
        for code in np.sort(np.argsort(-np.ptp(means, axis=0), kind="stable")[:_CLASSES]):
            name = schema.class_names[code] if schema.class_names else None
            points = zip(xs, schema.spell(donors, source), means[:, code], strict=True)
            rows += [(source, x, label, name, value) for x, label, value in points]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def _commonest(columns: Matrix) -> Matrix:
    _, first, counts = np.unique(
        np.nan_to_num(columns, nan=-1), axis=0, return_index=True, return_counts=True
    )
    return first[np.sort(np.argsort(-counts, kind="stable")[:_VALUES])]


def _spread(columns: Matrix) -> Matrix:
    """Quantiles of the rows and of the distinct values, so that a rare value shows too."""
    column = columns[:, 0]
    distinct = np.unique(column, return_index=True)[1]
    rows = rows_across(column, _POINTS)
    if len(np.unique(column[rows])) < _POINTS / 2:
        rows = np.append(rows, distinct[rows_across(column[distinct], _POINTS)])
    return rows[np.unique(column[rows], return_index=True)[1]]
