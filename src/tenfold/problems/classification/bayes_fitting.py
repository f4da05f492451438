"""Fitting scikit-learn's Bernoulli naive Bayes, and reading it off into tables."""

import numpy as np
import pandas as pd
from scipy import sparse

from tenfold.models.blend.inputs import Inputs
from tenfold.problems.classification.bayes import NaiveBayes
from tenfold.problems.classification.bins import Bins
from tenfold.problems.tabular.encoders import encoded_columns
from tenfold.problems.tabular.estimator import EstimatorModel, fit_encoded
from tenfold.problems.tabular.model import Model, Training
from tenfold.problems.tabular.schema import Matrix


class StoredBayes(EstimatorModel):
    """One that skops holds, as format 1 did with all. It predicts just as it did then."""

    def explain(self, inputs: Inputs, chosen: Matrix) -> list[str] | None:
        tables = as_tables(self)
        return tables.explain(inputs, chosen) if tables else None


def fit_bayes(rows: Training) -> Model:
    model = fit_encoded(rows)
    return (isinstance(model, EstimatorModel) and as_tables(model)) or model


def as_tables(model: EstimatorModel) -> NaiveBayes | None:
    """Encodes one value of each range of each feature. None if values are not cut into ranges."""
    bayes, schema = model.estimator, model.schema
    if model.encoder is None or bayes.binarize is None:
        return None
    codes, columns = model.class_codes(), encoded_columns(model.encoder, schema)
    ends = _ends(model)
    probes = np.column_stack([np.resize(own, max(map(len, ends))) for own in ends])
    probes[np.isinf(probes)] = np.finfo(np.float32).max
    flags = sparse.csc_array(model.encoder.transform(probes) > bayes.binarize, dtype=float)
    present = bayes.feature_log_prob_
    absent = np.log1p(-np.exp(present))
    owners, likelihoods = np.array([place for place, _ in columns]), []
    for place, own in enumerate(ends):
        mine, table = np.flatnonzero(owners == place), np.zeros((len(own), len(schema.class_names)))
        gains = flags[:, mine] @ (present[:, mine] - absent[:, mine]).T
        table[:, codes] = gains[: len(own)] + absent[:, mine].sum(axis=1)
        likelihoods.append(table)
    prior = np.full(len(schema.class_names), -np.inf)
    prior[codes] = bayes.class_log_prior_
    learned = {
        "class": np.array(schema.class_names, object)[codes].repeat(len(columns)),
        "feature": [name for _, name in columns] * len(codes),
        "probability": np.exp(present).ravel(),
    }
    return NaiveBayes(schema, prior, ends, likelihoods, pd.DataFrame(learned))


def _ends(model: EstimatorModel) -> list[Matrix]:
    cuts = {
        place: own
        for _, step, places in model.encoder.transformers_
        if isinstance(step, Bins)
        for place, own in zip(places, step.cuts_, strict=True)
    }
    return [
        np.r_[cuts.get(place, model.estimator.binarize), np.inf, np.nan]
        if feature.kind == "number"
        else np.r_[: len(model.schema.values_of(feature)), np.nan]
        for place, feature in enumerate(model.schema.features)
    ]
