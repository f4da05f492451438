"""The scores of predicted classes."""

import math

import numpy as np
import pandas as pd

from tenfold.evaluation.losses import likeliest
from tenfold.evaluation.splits import Mask
from tenfold.problems.classification.scores import Floats, Predictions, wilson_interval
from tenfold.problems.joining import Tables
from tenfold.problems.tabular.results import EvaluatedTable
from tenfold.problems.tabular.sample import Sample
from tenfold.problems.tabular.schema import Schema

_MOST_DOUBLES = 10_000_000  # beyond so many probabilities, they are stored as float32
_CURVE_POINTS = 200
_CALIBRATION_BINS = 10


def score(sample: Sample, train: Mask, test: Mask, probabilities: Floats) -> Tables:
    schema = sample.schema
    found = Predictions(
        sample.labels[test], likeliest(probabilities), probabilities, sample.weights[test]
    )
    prior = np.bincount(sample.labels[train], sample.weights[train], len(schema.class_names)) + 1
    sums = found.error_sums(prior / prior.sum())
    metrics = pd.DataFrame(found.summary(sums).items(), columns=["metric", "value"])
    labels = sample.rows[test].reset_index(drop=True)
    labels["actual"] = pd.Categorical.from_codes(found.actual, schema.classes)
    labels["predicted"] = pd.Categorical.from_codes(found.predicted, schema.classes)
    large = len(sample.labels) * len(schema.class_names) > _MOST_DOUBLES
    stored = pd.DataFrame(
        probabilities, columns=schema.output_columns, dtype="float32" if large else float
    )
    return {
        EvaluatedTable.predictions: pd.concat([labels, stored], axis=1),
        EvaluatedTable.metrics: metrics,
        EvaluatedTable.error_sums: pd.DataFrame([sums]),
    }


def summarise(sample: Sample, joined: Tables) -> Tables:
    table, error_sums = joined[EvaluatedTable.predictions], joined[EvaluatedTable.error_sums]
    parts: dict[str, list[pd.DataFrame]] = {}
    for protocol in table["protocol"].unique():
        # Repeats test each row again, so counts are for one pass on average.
        passes = sample.design.details["repeats"] if protocol == "cv" else 1
        found = _predictions(table[table["protocol"] == protocol], sample.schema, passes)
        own = error_sums[error_sums["protocol"] == protocol].select_dtypes(float)
        # The last bits of pandas' sum depend on how the frame lies in memory.
        sums = {name: math.fsum(column) / passes for name, column in own.items()}
        tables = _protocol_tables(sample, found, sums, passes)
        for name, part in tables.items():
            part.insert(0, "protocol", protocol)
            parts.setdefault(name, []).append(part)
        if protocol == "cv":
            parts[EvaluatedTable.roc] = [_roc(sample.schema, found)]
            parts[EvaluatedTable.calibration] = [_calibration(found)]
    return {name: pd.concat(each, ignore_index=True) for name, each in parts.items()}


def _predictions(table: pd.DataFrame, schema: Schema, passes: int) -> Predictions:
    return Predictions(
        table["actual"].cat.codes.to_numpy(),
        table["predicted"].cat.codes.to_numpy(),
        table[schema.output_columns].to_numpy(),
        table["weight"].to_numpy() / passes,
    )


def _protocol_tables(
    sample: Sample, found: Predictions, sums: dict[str, float], passes: int
) -> dict[str, pd.DataFrame]:
    names, summary = np.array(sample.schema.class_names, object), found.summary(sums)
    scores = pd.DataFrame(summary.items(), columns=["metric", "value"]).assign(
        low=np.nan, high=np.nan
    )
    if found.weights.any():
        rows = found.weights.sum() ** 2 / (found.weights**2).sum() / passes  # Kish's effective size
        interval = wilson_interval(min(summary["accuracy"], 1), rows)
        scores.loc[scores["metric"] == "accuracy", ["low", "high"]] = interval
    actual, predicted = np.nonzero(found.confusion)
    confusion = {"actual": names[actual], "predicted": names[predicted]}
    by_class = found.by_class()
    by_class.insert(0, "class", names)
    return {
        EvaluatedTable.scores: scores,
        EvaluatedTable.confusion: pd.DataFrame(
            confusion | {"weight": found.confusion[actual, predicted]}
        ),
        EvaluatedTable.class_scores: by_class,
    }


def _roc(schema: Schema, found: Predictions) -> pd.DataFrame:
    rows = []
    for name, curve in zip(schema.class_names, found.curves, strict=True):
        if not np.isnan(curve.roc_area()):
            false, true = curve.points()
            kept = _evenly_along(false + true)
            rows += [(name, *point) for point in zip(false[kept], true[kept], strict=True)]
    table = pd.DataFrame(rows, columns=["class", "fp_rate", "tp_rate"])
    return table.astype({"class": "str", "fp_rate": float, "tp_rate": float})


def _evenly_along(distance: Floats) -> list[int]:
    """The points on both sides of evenly spaced marks, so that a long straight part stays so."""
    after = np.searchsorted(distance, np.linspace(0, 2, _CURVE_POINTS // 2))
    return np.unique(np.clip([after - 1, after], 0, len(distance) - 1)).tolist()


def _calibration(found: Predictions) -> pd.DataFrame:
    confidence = found.probabilities.max(axis=1).astype(float)
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    weight, claimed, right = (
        np.bincount(bins, found.weights * values)
        for values in (1, confidence, found.actual == found.predicted)
    )
    used = weight > 0
    return pd.DataFrame(
        {
            "confidence": claimed[used] / weight[used],
            "accuracy": right[used] / weight[used],
            "weight": weight[used],
        }
    )
