"""Intervals and comparisons from per-fold scores.

Folds share training rows, so their scores vary less than independent ones would. The variance is
corrected as in Nadeau and Bengio, "Inference for the Generalization Error" (2003).
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from tenfold.evaluation.metrics import direction, metric_named
from tenfold.evaluation.protocols import Role

LEVEL = 0.95
Floats = NDArray[np.float64]


def _standard_error(values: Floats, test_to_train: float) -> float:
    return float(np.sqrt((1 / len(values) + test_to_train) * values.var(ddof=1)))


def half_width(values: Floats, test_to_train: float) -> float:
    """Half of the 95% interval around the mean of the folds that have a value."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return np.nan
    return float(stdtrit(len(values) - 1, (1 + LEVEL) / 2)) * _standard_error(values, test_to_train)


def corrected_t_test(differences: Floats, test_to_train: float) -> float:
    """The two-sided p-value that the folds' differences are 0 on average."""
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2:
        return np.nan
    mean, error = abs(differences.mean()), _standard_error(differences, test_to_train)
    if error == 0:
        return float(mean == 0)
    return float(2 * stdtr(len(differences) - 1, -mean / error))


def with_intervals(scores: pd.DataFrame, metrics: pd.DataFrame, ratio: float) -> pd.DataFrame:
    """One model's scores with `fold_mean`, `low` and `high`.

    Where the problem has given an interval of its own, the wider ends are kept.
    """
    folds = {
        key: values.to_numpy(float)
        for key, values in metrics.groupby(["protocol", "metric"], observed=True)["value"]
    }
    rows = []
    for score in scores.reindex(
        columns=["protocol", "metric", "value", "low", "high"]
    ).itertuples():
        values = folds.get((score.protocol, score.metric), np.empty(0))
        half, known = half_width(values, ratio), values[~np.isnan(values)]
        ends = [np.fmin(score.low, score.value - half), np.fmax(score.high, score.value + half)]
        mean = known.mean() if len(known) else np.nan
        metric = metric_named(score.metric)
        # A count over all folds is not on the scale of one fold's count.
        low, high = (np.nan, np.nan) if metric.style == "count" else np.clip(ends, *metric.bounds)
        rows.append((score.protocol, score.metric, float(score.value), mean, low, high))
    return pd.DataFrame(rows, columns=["protocol", "metric", "value", "fold_mean", "low", "high"])


def best_model(scores: pd.DataFrame, role: Role) -> str:
    """The best by cross-validation. The baseline wins a tie, and then the first listed."""
    rows = scores[(scores["protocol"] == role.protocol) & (scores["metric"] == role.metric)]
    merit = (rows.set_index("model")["value"] * direction(role.metric)).dropna()
    if merit.empty or merit.get(role.baseline, -np.inf) >= merit.max():
        return role.baseline
    return str(merit.idxmax())


def compare(metrics: pd.DataFrame, role: Role, best: str, ratio: float) -> pd.DataFrame:
    """Each model against the best and the baseline. `difference` is model minus other."""
    rows = metrics[(metrics["protocol"] == role.protocol) & (metrics["metric"] == role.metric)]
    by_fold = rows.pivot(index="fold", columns="model", values="value")
    found = []
    for model in rows["model"].unique():
        for against, other in (("best", best), ("baseline", role.baseline)):
            if model != other and other in by_fold:
                gaps = by_fold[model] - by_fold[other]
                p_value = corrected_t_test(gaps.to_numpy(float), ratio)
                found.append((role.name, role.metric, model, against, other, gaps.mean(), p_value))
    columns = ["role", "metric", "model", "against", "other", "difference", "p_value"]
    return pd.DataFrame(found, columns=columns)
