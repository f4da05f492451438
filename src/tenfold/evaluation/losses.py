"""Each row's loss under a metric. Reached through `Metric.row_losses`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]
LEAST_PROBABILITY = np.finfo(float).eps  # as in scikit-learn's log loss


def row_losses(metric: str, actual: Values, predicted: Values, weights: Values | None) -> Values:
    weights = np.ones(len(actual)) if weights is None else weights
    if not weights.any():
        return np.zeros(len(actual))
    return _LOSSES[metric](actual, predicted, weights / weights.mean())


def likeliest(probabilities: Values) -> Values:
    """The first class of highest probability."""
    return probabilities.argmax(axis=1)


def rarer_classes(totals: Values) -> Values:
    """The classes that `pr_area` is about: the rarer of two (the second in a tie), or else all."""
    present = np.flatnonzero(totals)[::-1]
    return present[[totals[present].argmin()]] if len(present) == 2 else present


def _error(actual: Values, probabilities: Values, weights: Values) -> Values:
    return (likeliest(probabilities) != actual) * weights


def _balanced_error(actual: Values, probabilities: Values, weights: Values) -> Values:
    totals = np.bincount(actual + 1, weights)[actual + 1]
    shares = weights / np.where(totals > 0, totals, 1)
    return _error(actual, probabilities, shares / shares.mean())


def _surprise(actual: Values, probabilities: Values, weights: Values) -> Values:
    given = np.where(actual < 0, 0, probabilities[np.arange(len(actual)), actual]).astype(float)
    return -np.log(np.maximum(given, LEAST_PROBABILITY)) * weights


def _squared(actual: Values, predicted: Values, weights: Values) -> Values:
    return (actual - predicted) ** 2 * weights


def _unexplained(actual: Values, predicted: Values, weights: Values) -> Values:
    variance = _squared(actual, np.average(actual, weights=weights), weights).mean()
    return _squared(actual, predicted, weights) / (variance or np.nan)


# An area is no mean over rows. A row's loss is the whole loss plus the row's influence on it,
# which gives the right mean and, as in DeLong's test, the right variance.


def _roc_shortfall(actual: Values, probabilities: Values, weights: Values) -> Values:
    totals = np.bincount(actual + 1, weights, probabilities.shape[1] + 1)[1:]
    codes = np.flatnonzero(totals * (np.count_nonzero(totals) > 1))
    losses = np.ones(len(actual)) if len(codes) else np.full(len(actual), 0.5)
    for code in codes:
        own = actual == code
        level, positives, negatives = _by_level(probabilities[:, code], own, weights)
        beaten = 1 - (negatives.cumsum() - negatives / 2) / negatives.sum()
        beating = (positives.cumsum() - positives / 2) / positives.sum()
        area = positives @ beaten / positives.sum()
        slope = np.where(
            own, (beaten[level] - area) / positives.sum(), (beating[level] - area) / negatives.sum()
        )
        losses -= (area + len(actual) * weights * slope) * totals[code] / totals.sum()
    return losses


def _pr_shortfall(actual: Values, probabilities: Values, weights: Values) -> Values:
    codes = rarer_classes(np.bincount(actual + 1, weights, probabilities.shape[1] + 1)[1:])
    losses = np.ones(len(actual))
    for code in codes:
        own = actual == code
        level, positives, negatives = _by_level(probabilities[:, code], own, weights)
        flagged = np.maximum((positives + negatives).cumsum(), 1e-300)
        precision = positives.cumsum() / flagged
        area = positives @ precision / positives.sum()
        gained, lost = ((positives / flagged * by)[::-1].cumsum()[::-1] for by in (1, precision))
        slope = (own * (precision - area + gained)[level] - lost[level]) / positives.sum()
        losses -= (area + len(actual) * weights * slope) / len(codes)
    return losses


def _by_level(scores: Values, own: Values, weights: Values) -> tuple[Values, Values, Values]:
    """Each row's rank among the scores, highest first, and both sides' weights at each rank."""
    _, level = np.unique(-scores, return_inverse=True)
    return level, np.bincount(level, weights * own), np.bincount(level, weights * ~own)


_LOSSES: dict[str, Callable[[Values, Values, Values], Values]] = {
    "accuracy": _error,
    "balanced_accuracy": _balanced_error,
    "log_loss": _surprise,
    "roc_area": _roc_shortfall,
    "pr_area": _pr_shortfall,
    "rmse": _squared,
    "mae": lambda actual, predicted, weights: np.abs(actual - predicted) * weights,
    "r2": _unexplained,
}
