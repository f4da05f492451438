"""How much a model relies on each column, measured on rows that it was not trained on."""

import numpy as np
import pandas as pd

from tenfold.evaluation.splits import Mask
from tenfold.problems.tabular.model import Model
from tenfold.problems.tabular.replacement import outputs_with_replacements
from tenfold.problems.tabular.sample import Sample
from tenfold.problems.tabular.schema import Matrix

_PREDICTIONS = 20_000  # over all folds
_FEWEST_ROWS, _MOST_ROWS, _MOST_PASSES = 100, 2_000, 5


def permutation_losses(model: Model, sample: Sample, train: Mask, test: Mask) -> pd.DataFrame:
    """The rise in squared error when test rows take one column from random training rows."""
    sources = list(sample.schema.sources)
    budget = np.clip(_PREDICTIONS // len(sources), _FEWEST_ROWS, _MOST_ROWS)
    count = min(-(-budget // sample.design.details["folds"]), _MOST_PASSES * test.sum())
    random = np.random.default_rng(int(test.argmax()))
    rows = np.resize(random.permutation(np.flatnonzero(test)), count)
    inputs = sample.inputs.take(rows)
    donors = sample.inputs.take(random.choice(np.flatnonzero(train), count))
    truth, weights = sample.labels[rows], sample.weights[rows]
    if classes := len(sample.schema.class_names):
        truth = truth[:, None] == np.arange(classes)

    def loss(outputs: Matrix) -> float:
        errors = ((outputs - truth) ** 2).reshape(count, -1).sum(axis=1)
        return float((errors * weights).sum() / (weights.sum() or 1))

    plain = loss(model.predict(inputs))
    changed = outputs_with_replacements(model, inputs, [(source, donors) for source in sources])
    return pd.DataFrame({"feature": sources, "rise": [loss(each) - plain for each in changed]})


def mean_importances(losses: pd.DataFrame) -> pd.DataFrame:
    """Each column's share in the rises of all folds, with its standard error."""
    rises = losses.groupby("feature", sort=False)["rise"].agg(["mean", "sem"])
    total = rises["mean"].clip(lower=0).sum() or 1
    table = pd.DataFrame({"importance": rises["mean"] / total, "spread": rises["sem"] / total})
    return table.sort_values("importance", ascending=False, kind="stable").reset_index()
