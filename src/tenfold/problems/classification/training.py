"""The train stage: a model fitted on all rows, and the tables that show what it learned."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from sklearn.naive_bayes import BernoulliNB

from tenfold.models.c45 import C45Classifier
from tenfold.problems.classification.catalogue import CLASSIFIERS
from tenfold.problems.classification.encoders import encoded_columns
from tenfold.problems.classification.fitting import fit_tuned
from tenfold.problems.classification.model import Model
from tenfold.problems.classification.sample import load_sample
from tenfold.problems.classification.schema import Schema
from tenfold.problems.classification.storage import from_stage, to_output
from tenfold.problems.design import ModelPlan
from tenfold.store.stages import Output, Stage

log = logging.getLogger(__name__)


def train(prepared: Stage, plan: ModelPlan) -> Output:
    model, tuning = _fit_on_all_rows(prepared, plan)
    stored = to_output(model, well_known=plan.estimator in dict(CLASSIFIERS.values()))
    return Output(stored.tables | tuning | _what_it_learned(model), blobs=stored.blobs)


def load_model(prepared: Stage, trained: Stage, plan: ModelPlan) -> Model:
    """scikit-learn may not load what another version stored, but the rows are stored too."""
    if model := from_stage(trained, Schema.from_stage(prepared)):
        return model
    log.warning("This scikit-learn cannot load the stored %s, so it is fitted again.", plan.name)
    return _fit_on_all_rows(prepared, plan)[0]


def _fit_on_all_rows(prepared: Stage, plan: ModelPlan) -> tuple[Model, dict[str, pd.DataFrame]]:
    sample = load_sample(prepared)
    return fit_tuned(sample, np.ones(len(sample.labels), bool), plan)


def _what_it_learned(model: Model) -> dict[str, pd.DataFrame]:
    estimator = model.estimator
    if isinstance(estimator, C45Classifier):
        text = {"text": estimator.to_text()}
        size = {"leaves": estimator.n_leaves_, "nodes": estimator.n_nodes_}
        return {"tree": estimator.to_table(), "tree_text": pd.DataFrame([text | size])}
    if isinstance(estimator, BernoulliNB):
        return {"bayes": _feature_probabilities(model)}
    if hasattr(type(estimator), "feature_importances_"):
        return {"importances": _importances(model)}
    return {}


def _feature_probabilities(model: Model) -> pd.DataFrame:
    names = [name for _, name in encoded_columns(model.encoder, model.schema)]
    classes = np.array(model.schema.class_names, object)[model.class_codes()]
    return pd.DataFrame(
        {
            "class": classes.repeat(len(names)),
            "feature": names * len(classes),
            "probability": np.exp(model.estimator.feature_log_prob_).ravel(),
        }
    )


def _importances(model: Model) -> pd.DataFrame:
    """A feature's encoded columns count together. The spread is the deviation among the trees."""
    features = model.schema.features
    owners = [place for place, _ in encoded_columns(model.encoder, model.schema)]

    def by_feature(estimator: Any) -> np.ndarray:
        return np.bincount(owners, estimator.feature_importances_, len(features))

    trees = np.ravel(np.array(list(getattr(model.estimator, "estimators_", [])), object))
    table = pd.DataFrame(
        {
            "feature": [feature.feature for feature in features],
            "importance": by_feature(model.estimator),
            "spread": np.std(list(map(by_feature, trees)), axis=0) if len(trees) else np.nan,
        }
    )
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)
