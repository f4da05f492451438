"""Fitting a model on some rows, with its grid tuned on those rows alone."""

import json
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import has_fit_parameter

from tenfold.errors import ConfigError, TenfoldError
from tenfold.evaluation.splits import Mask
from tenfold.models.c45 import C45Classifier
from tenfold.problems.classification.catalogue import new_estimator
from tenfold.problems.classification.encoders import new_encoder
from tenfold.problems.classification.model import Model, named_frame
from tenfold.problems.classification.sample import Sample
from tenfold.problems.classification.scores import row_merits
from tenfold.problems.design import ModelPlan

_INNER_FOLDS = 3


def fit_tuned(sample: Sample, rows: Mask, plan: ModelPlan) -> tuple[Model, dict[str, pd.DataFrame]]:
    """The model and, if it has a grid, a `tuning` table with the choice."""
    try:
        params = _tune(sample, rows, plan) if plan.grid else {}
        model = _fit(sample, rows, plan, params)
    except TenfoldError:
        raise
    except ValueError as error:  # scikit-learn's word for a bad parameter, or for unfit data
        reason = str(error).strip().splitlines()[0]
        raise ConfigError(f"The model {plan.name} cannot be fitted: {reason}") from error
    return model, {"tuning": pd.DataFrame({"params": [json.dumps(params)]})} if plan.grid else {}


def _tune(sample: Sample, rows: Mask, plan: ModelPlan) -> dict[str, Any]:
    candidates, splitter = list(ParameterGrid(plan.grid)), sample.splitter.subset(rows)
    if splitter.most_folds() < 2:
        return candidates[0]
    folds = splitter.default_folds(_INNER_FOLDS)
    assigned = np.full(len(rows), -1)
    assigned[rows] = splitter.assign(folds, plan.seed)
    tested = assigned >= 0

    def merit(params: dict[str, Any]) -> float:
        probabilities = np.empty((len(rows), len(sample.schema.classes)))
        for fold in range(folds):
            train, test = splitter.sides(assigned, fold)
            model = _fit(sample, train & rows, plan, params)
            probabilities[test] = model.probabilities(sample.features(test))
        metric = sample.design.roles[0].metric
        labels, weights = sample.labels[tested], sample.weights[tested]
        return float(row_merits(metric, probabilities[tested], labels, weights).sum())

    return max(candidates, key=merit)


def _fit(sample: Sample, rows: Mask, plan: ModelPlan, params: dict[str, Any]) -> Model:
    schema, labels, weights = sample.schema, sample.labels[rows], sample.weights[rows]
    estimator = new_estimator(plan, params)
    weighted = {"sample_weight": weights} if (weights != 1).any() and weights.any() else {}
    if weighted and not has_fit_parameter(estimator, "sample_weight"):
        raise ConfigError(f"The rows have weights, which the model {plan.name} cannot use.")
    if isinstance(estimator, C45Classifier):
        names = pd.Categorical.from_codes(labels, schema.class_names)
        frame = named_frame(schema, sample.features(rows))
        return Model(schema, estimator.fit(frame, names, **weighted))
    matrix = sample.features(rows)
    if labels.min() == labels.max() or np.isnan(matrix).all():  # many estimators refuse these
        estimator = DummyClassifier()
    if isinstance(estimator, DummyClassifier):
        return Model(schema, estimator.fit(np.empty((len(labels), 0)), labels, **weighted))
    if isinstance(by_name := estimator.get_params().get("class_weight"), dict):
        estimator.set_params(class_weight=_by_code(by_name, schema.class_names, plan))
    raw_numbers = "binarize" in plan.params | params
    encoder = new_encoder(estimator, schema, matrix, plan.seed, raw_numbers=raw_numbers)
    inputs = encoder.fit_transform(matrix, labels)
    del matrix
    return Model(schema, estimator.fit(inputs, labels, **weighted), encoder)


def _by_code(by_name: dict[str, float], classes: list[str], plan: ModelPlan) -> dict[int, float]:
    if unknown := by_name.keys() - set(classes):
        raise ConfigError(f"The `class_weight` of {plan.name} names no class: {min(unknown)!r}.")
    return {code: by_name.get(name, 1.0) for code, name in enumerate(classes)}
