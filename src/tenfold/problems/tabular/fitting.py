"""Fitting a model on some rows, with every choice made on those rows alone."""

import json
from collections.abc import Callable

import numpy as np
import pandas as pd

from tenfold.errors import ConfigError, TenfoldError
from tenfold.evaluation.metrics import metric_named
from tenfold.evaluation.splits import Mask
from tenfold.evaluation.tuning import Params, grid_options, tune
from tenfold.models.blend import combine, fit_blend, fit_fold
from tenfold.problems.classification.bayes_fitting import fit_bayes
from tenfold.problems.classification.tree import TreeModel
from tenfold.problems.design import ModelPlan
from tenfold.problems.joining import Tables
from tenfold.problems.tabular.blend import BlendModel
from tenfold.problems.tabular.estimator import fit_estimator
from tenfold.problems.tabular.model import BASELINES, BAYES, BLEND, TREE, Constant, Model, Training
from tenfold.problems.tabular.results import EvaluatedTable
from tenfold.problems.tabular.sample import Sample
from tenfold.problems.tabular.schema import Matrix
from tenfold.problems.tabular.terms import fit_with_terms

_TUNING_FOLDS, _INNER_FOLDS = 3, 5
_FAMILIES: dict[str, Callable[[Training], Model]] = {
    TREE: lambda rows: fit_with_terms(rows, TreeModel.fit),
    BAYES: lambda rows: fit_with_terms(rows, fit_bayes),
    **dict.fromkeys(BASELINES, lambda rows: (fit_estimator if rows.params else Constant.fit)(rows)),
}


def fit_tuned(sample: Sample, rows: Mask, plan: ModelPlan) -> tuple[Model, Tables]:
    """The model and, if it has a grid, a `tuning` table with the choice."""
    if plan.estimator == BLEND:
        return _blend_within(sample, rows, plan, _TUNING_FOLDS)[0], {}
    if not plan.grid:
        return _fit(sample, rows, plan, {}), {}
    folds, options = sample.inner_folds(rows, _TUNING_FOLDS, plan.seed), grid_options(plan.grid)

    chosen = _tuned(sample, folds, plan, options) if folds else options[0]
    tuning = pd.DataFrame({"params": [json.dumps(chosen)]})
    return _fit(sample, rows, plan, chosen), {EvaluatedTable.tuning: tuning}


def cross_fit(
    sample: Sample, rows: Mask, plan: ModelPlan
) -> tuple[Model, Tables, Matrix, list[Matrix]]:
    """As `fit_tuned`, with cross-validation within the rows: those tested, and their outputs."""
    folds = sample.inner_folds(rows, _INNER_FOLDS, plan.seed)
    if plan.estimator == BLEND:
        model, outputs = _blend_within(sample, rows, plan, _INNER_FOLDS)
        return model, {}, _tested(folds), outputs
    outputs = [fit_tuned(sample, a, plan)[0].predict(sample.features(b)) for a, b in folds]
    return *fit_tuned(sample, rows, plan), _tested(folds), outputs


def _tuned(
    sample: Sample, folds: list[tuple[Mask, Mask]], plan: ModelPlan, options: list[Params]
) -> Params:
    tested, role = _tested(folds), sample.design.roles[0]
    labels, weights = sample.labels[tested], sample.weights[tested]
    metrics = [metric_named(name) for name in (role.metric, role.fallback) if name]
    scores, metric = [], metrics[0]
    for params in options:
        parts = [_fit(sample, a, plan, params).predict(sample.features(b)) for a, b in folds]
        outputs = np.concatenate(parts)
        scores.append({each: each.score(labels, outputs, weights) for each in metrics})
        if role.fallback and not outputs[np.arange(len(labels)), labels].all():
            metric = metrics[1]
    return tune(options, metric, lambda params: scores[options.index(params)][metric])


def _tested(folds: list[tuple[Mask, Mask]]) -> Matrix:
    return np.concatenate([np.empty(0, np.intp), *(np.flatnonzero(test) for _, test in folds)])


def _fit(sample: Sample, rows: Mask, plan: ModelPlan, params: Params) -> Model:
    target = sample.target.take(np.flatnonzero(rows))
    training = Training(sample.schema, sample.features(rows), target, plan, plan.params | params)
    try:
        return _FAMILIES.get(plan.estimator, fit_estimator)(training)
    except TenfoldError:
        raise
    except ValueError as error:  # scikit-learn's word for a bad parameter, or for unfit data
        reason = str(error).strip().splitlines()[0]
        raise ConfigError(f"The model {plan.name} cannot be fitted: {reason}") from error


def _blend_within(
    sample: Sample, rows: Mask, plan: ModelPlan, count: int
) -> tuple[Model, list[Matrix]]:
    inputs, target = sample.features(rows), sample.target.take(np.flatnonzero(rows))
    folds = [
        (np.flatnonzero(train[rows]), np.flatnonzero(test[rows]))
        for train, test in sample.inner_folds(rows, count, plan.seed)
    ]
    if not folds:
        return BlendModel(sample.schema, fit_blend(inputs, target, folds=[], seed=plan.seed)), []
    fits = [fit_fold(inputs, target, train, test, seed=plan.seed) for train, test in folds]
    every, forward = np.arange(len(inputs)), sample.splitter.forward
    latest = fit_fold(inputs, target, every, every[:0], seed=plan.seed) if forward else None
    combined = combine(fits, target, forward=forward, latest=latest)
    return BlendModel(sample.schema, combined.model), list(combined.predictions)
