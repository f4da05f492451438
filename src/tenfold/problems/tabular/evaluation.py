"""Testing a model on one split, and summing up its splits."""

import numpy as np
import pandas as pd

from tenfold.evaluation.metrics import metric_named
from tenfold.evaluation.protocols import Split
from tenfold.evaluation.splits import Mask
from tenfold.models.blend import FoldFit, combine, fit_fold
from tenfold.problems.design import ModelPlan
from tenfold.problems.joining import INTERIM, Tables, join_splits, of_split
from tenfold.problems.tabular.blend import BlendModel
from tenfold.problems.tabular.fitting import cross_fit, fit_tuned
from tenfold.problems.tabular.importance import mean_importances, permutation_losses
from tenfold.problems.tabular.model import BLEND, Model
from tenfold.problems.tabular.results import EvaluatedTable
from tenfold.problems.tabular.sample import Sample
from tenfold.problems.tabular.schema import Matrix
from tenfold.problems.tabular.task import Task

_FOLD_FITS, _PERMUTED = f"{INTERIM}fold_fits", f"{INTERIM}permuted"


def score_split(task: Task, sample: Sample, plan: ModelPlan, split: Split) -> Tables:
    train, test = sample.sides(split)
    if split.protocol == "holdout":
        model, tables, tested, inner = cross_fit(sample, train, plan)
        tables |= _inner_tables(sample, tested, inner)
    elif plan.estimator == BLEND:  # its weights wait for all folds
        needed = split.protocol == "cv" or sample.splitter.forward
        return (
            {_FOLD_FITS: _fit_fold(sample, plan, train, test & ~train).to_frame()} if needed else {}
        )
    else:
        model, tables = fit_tuned(sample, train, plan)
    return tables | _tested(task, sample, split, model)


def summarise(task: Task, sample: Sample, plan: ModelPlan, joined: Tables) -> Tables:
    blended: Tables = {}
    if plan.estimator == BLEND:
        joined, blended = _blended(task, sample, plan, joined)
    importances = {EvaluatedTable.permutation_importances: mean_importances(joined[_PERMUTED])}
    return joined | blended | importances | task.summarise(sample, joined)


def _tested(
    task: Task, sample: Sample, split: Split, model: Model, outputs: Matrix | None = None
) -> Tables:
    train, test = sample.sides(split)
    outputs = model.predict(sample.features(test)) if outputs is None else outputs
    tables = task.score(sample, train, test, outputs)
    if split.protocol == "cv" and split.fold < sample.design.details["folds"]:
        tables[_PERMUTED] = permutation_losses(model, sample, train, test)
    return tables


def _inner_tables(sample: Sample, tested: Matrix, parts: list[Matrix]) -> Tables:
    if not parts:
        return {}
    outputs = np.concatenate(parts)
    table = pd.DataFrame(outputs, columns=sample.schema.output_columns)
    table.insert(0, "row", sample.rows["row"].to_numpy()[tested])
    role, truth = sample.design.roles[0], (sample.labels[tested], outputs, sample.weights[tested])
    metrics = [name for name in (role.metric, role.fallback) if name]
    score = {"metric": metrics, "value": [metric_named(name).score(*truth) for name in metrics]}
    return {
        EvaluatedTable.inner_predictions: table,
        EvaluatedTable.inner_scores: pd.DataFrame(score),
    }


def _fit_fold(sample: Sample, plan: ModelPlan, train: Mask, test: Mask) -> FoldFit:
    sides = np.flatnonzero(train), np.flatnonzero(test)
    return fit_fold(sample.inputs, sample.target, *sides, seed=plan.seed)


def _blended(task: Task, sample: Sample, plan: ModelPlan, joined: Tables) -> tuple[Tables, Tables]:
    """Every split's tables as for any other model, and the blend that its folds make."""
    splits, schema, forward = sample.design.splits, sample.schema, sample.splitter.forward
    stored, whole = joined.pop(_FOLD_FITS), Split("train", 0)

    def fit_of(split: Split) -> FoldFit:
        if split not in splits:
            return _fit_fold(sample, plan, sample.everything, ~sample.everything)
        return FoldFit.from_frame(of_split(stored, split))

    repeats: dict[int, list[Split]] = {}
    for split in (split for split in splits if split.protocol == "cv"):
        repeats.setdefault(split.fold // sample.design.details["folds"], []).append(split)
    results, blends = {}, []
    for own in repeats.values():
        latest = fit_of(whole) if forward else None
        combined = combine(list(map(fit_of, own)), sample.target, forward=forward, latest=latest)
        blends.append(combined)
        for split, blend, outputs in zip(
            own, combined.fold_models, combined.predictions, strict=True
        ):
            results[split] = _tested(task, sample, split, BlendModel(schema, blend), outputs)
    first = blends[0]
    if whole in splits:
        results[whole] = _tested(task, sample, whole, BlendModel(schema, first.model))
    held_out = {name: of_split(table, Split("holdout", 0)) for name, table in joined.items()}
    tables = join_splits(plan.name, splits, [results.get(split, held_out) for split in splits])
    members = pd.DataFrame(first.shares.items(), columns=["member", "share"])
    return tables, {EvaluatedTable.blend: first.model.to_frame(), EvaluatedTable.members: members}
