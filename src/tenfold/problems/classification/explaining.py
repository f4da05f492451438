"""Why a model gave each row its class, in one line a row."""

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB

from tenfold.models.c45 import C45Classifier
from tenfold.problems.classification.encoders import encoded_columns
from tenfold.problems.classification.model import Model
from tenfold.problems.classification.schema import Matrix

_MOST_EFFECTS = 5


def explain(model: Model, matrix: Matrix, probabilities: Matrix) -> list[str]:
    if isinstance(model.estimator, C45Classifier):
        return list(model.estimator.explain(model.inputs(matrix)))
    if model.encoder is None:
        return ["the most common class"] * len(matrix)
    if isinstance(model.estimator, BernoulliNB):
        return _log_odds(model, matrix)
    return _effects_of_blanking(model, matrix, probabilities)


def _log_odds(model: Model, matrix: Matrix) -> list[str]:
    """The prior and each feature's part in the log odds of the best class against the second."""
    bayes, features = model.estimator, model.schema.features
    inputs = sparse.csr_array(model.inputs(matrix))
    best, second = np.argsort(-bayes.predict_joint_log_proba(inputs), kind="stable").T[:2]
    present = bayes.feature_log_prob_
    absent = np.log1p(-np.exp(present))
    owners = np.array([place for place, _ in encoded_columns(model.encoder, model.schema)])
    parts, rows = np.empty((len(matrix), len(features))), np.arange(len(matrix))
    flags = (inputs > bayes.binarize).tocsc() if bayes.binarize is not None else inputs.tocsc()
    for place in range(len(features)):
        own = np.flatnonzero(owners == place)
        by_class = flags[:, own] @ (present - absent)[:, own].T + absent[:, own].sum(axis=1)
        parts[:, place] = by_class[rows, best] - by_class[rows, second]
    names = np.array(model.schema.class_names, object)[model.class_codes()]
    priors = bayes.class_log_prior_[best] - bayes.class_log_prior_[second]
    return [
        f"log odds of {names[best[row]]} against {names[second[row]]}: prior {priors[row]:+.3f}; "
        + _listed(model, parts[row], len(features))
        for row in rows
    ]


def _effects_of_blanking(model: Model, matrix: Matrix, probabilities: Matrix) -> list[str]:
    """For any other model: how much of the class's probability is lost without each value."""
    chosen = np.arange(len(matrix)), probabilities.argmax(axis=1)
    effects, blanked = np.empty(matrix.shape), matrix.copy()
    for place in range(matrix.shape[1]):
        blanked[:, place] = np.nan
        effects[:, place] = probabilities[chosen] - model.probabilities(blanked)[chosen]
        blanked[:, place] = matrix[:, place]
    return [f"probability owed to: {_listed(model, row, _MOST_EFFECTS)}" for row in effects]


def _listed(model: Model, parts: Matrix, most: int) -> str:
    largest = np.argsort(-np.abs(parts), kind="stable")[:most]
    return "; ".join(f"{model.schema.features[i].feature} {parts[i]:+.3f}" for i in largest)
