"""Squared error and log loss, as functions of scores."""

import numpy as np

from tenfold.models.blend.inputs import Floats


def all_classes(scores: Floats) -> Floats:
    """A score for each class, where two classes have only the second's log-odds."""
    return scores if scores.shape[-1] > 1 else np.concatenate([0 * scores, scores], axis=-1)


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def losses_and_errors(scores: Floats, outputs: Floats, n_classes: int) -> tuple[Floats, Floats]:
    """Each row's loss, and its derivative by the row's scores."""
    if n_classes == 0:
        errors = scores - outputs
        return errors[:, 0] ** 2 / 2, errors
    if n_classes == 2:
        top = np.maximum(scores, 0)
        log_totals = top + np.log1p(np.exp(-np.abs(scores)))
    else:
        top = scores.max(axis=1, keepdims=True)
        log_totals = top + np.log(np.exp(scores - top).sum(axis=1, keepdims=True))
    losses = log_totals[:, 0] - np.einsum("ij,ij->i", scores, outputs)
    return losses, np.exp(scores - log_totals) - outputs


def constant_scores(means: Floats, n_classes: int) -> Floats:
    """The scores that predict these means of the outputs."""
    if n_classes == 0:
        return means.astype(np.float64)
    shares = means.astype(np.float64).clip(1e-9, 1 - 1e-9)
    return np.log(shares if n_classes > 2 else shares / (1 - shares))
