"""Testing a model on one split, and summing up its splits."""

import math

import numpy as np
import pandas as pd

from tenfold.evaluation.protocols import Split
from tenfold.evaluation.splits import stored_sides
from tenfold.problems.classification.fitting import fit_tuned
from tenfold.problems.classification.sample import Sample, load_sample
from tenfold.problems.classification.schema import Schema
from tenfold.problems.classification.scores import Floats, Predictions, wilson_interval
from tenfold.problems.design import ModelPlan
from tenfold.store.stages import Output, Stage

_MOST_DOUBLES = 10_000_000  # beyond so many probabilities, they are stored as float32
_CURVE_POINTS = 200
_CALIBRATION_BINS = 10


def probability_columns(schema: Schema) -> list[str]:
    return [f"p_{name}" for name in schema.class_names]


def score_split(prepared: Stage, plan: ModelPlan, split: Split) -> Output:
    sample = load_sample(prepared)
    schema, (train, test) = sample.schema, stored_sides(sample.folds, sample.design.details, split)
    model, tuning = fit_tuned(sample, train, plan)
    probabilities = model.probabilities(sample.features(test))
    found = Predictions(
        sample.labels[test], probabilities.argmax(axis=1), probabilities, sample.weights[test]
    )
    prior = np.bincount(sample.labels[train], sample.weights[train], len(schema.classes)) + 1
    sums = found.error_sums(prior / prior.sum())
    metrics = pd.DataFrame(found.summary(sums).items(), columns=["metric", "value"])
    labels = sample.rows[test].reset_index(drop=True)
    labels["actual"] = pd.Categorical.from_codes(found.actual, schema.classes)
    labels["predicted"] = pd.Categorical.from_codes(found.predicted, schema.classes)
    large = len(sample.labels) * len(schema.classes) > _MOST_DOUBLES
    stored = pd.DataFrame(
        probabilities, columns=probability_columns(schema), dtype="float32" if large else float
    )
    predictions = pd.concat([labels, stored], axis=1)
    tables = {"predictions": predictions, "metrics": metrics, "error_sums": pd.DataFrame([sums])}
    return Output(tables | tuning)


def summarise(prepared: Stage, joined: dict[str, pd.DataFrame]) -> Output:
    sample = load_sample(prepared)
    table, error_sums = joined["predictions"], joined["error_sums"]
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
            parts |= {"roc": [_roc(sample.schema, found)], "calibration": [_calibration(found)]}
    return Output({name: pd.concat(each, ignore_index=True) for name, each in parts.items()})


def _predictions(table: pd.DataFrame, schema: Schema, passes: int) -> Predictions:
    return Predictions(
        table["actual"].cat.codes.to_numpy(),
        table["predicted"].cat.codes.to_numpy(),
        table[probability_columns(schema)].to_numpy(),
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
        "scores": scores,
        "confusion": pd.DataFrame(confusion | {"weight": found.confusion[actual, predicted]}),
        "class_scores": by_class,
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
