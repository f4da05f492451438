"""The scores of predicted numbers."""

import numpy as np
import pandas as pd

from tenfold.evaluation.metrics import metric_named
from tenfold.evaluation.splits import Mask
from tenfold.problems.joining import Tables
from tenfold.problems.regression.intervals import IntervalRule
from tenfold.problems.tabular.results import EvaluatedTable
from tenfold.problems.tabular.sample import Sample
from tenfold.problems.tabular.schema import Matrix

METRICS = ("rmse", "mae", "r2")


def score(sample: Sample, train: Mask, test: Mask, outputs: Matrix) -> Tables:
    rows = sample.rows[test].reset_index(drop=True)
    predictions = rows.assign(actual=sample.labels[test], predicted=outputs)
    return {EvaluatedTable.predictions: predictions, EvaluatedTable.metrics: _scores(predictions)}


def summarise(sample: Sample, joined: Tables) -> Tables:
    table = joined[EvaluatedTable.predictions]
    protocols = table.groupby("protocol", sort=False, observed=True)
    scores = [_scores(own).assign(protocol=protocol) for protocol, own in protocols]
    tested = protocols.get_group("cv").drop_duplicates("row")
    return {
        EvaluatedTable.scores: pd.concat(scores, ignore_index=True),
        EvaluatedTable.intervals: IntervalRule.fit(*_arrays(tested)).to_table(),
    }


def _arrays(predictions: pd.DataFrame) -> list[Matrix]:
    return [np.ascontiguousarray(predictions[name]) for name in ("actual", "predicted", "weight")]


def _scores(predictions: pd.DataFrame) -> pd.DataFrame:
    values = [metric_named(name).score(*_arrays(predictions)) for name in METRICS]
    return pd.DataFrame({"metric": METRICS, "value": values})
