"""Weka's summary figures, from weighted predictions. What is undefined is NaN."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from tenfold.evaluation.comparison import LEVEL
from tenfold.evaluation.losses import LEAST_PROBABILITY, rarer_classes
from tenfold.evaluation.splits import Integers

Floats = NDArray[Any]


@dataclass(frozen=True)
class Curve:
    """One class against the rest, at each score that one of its rows has, the highest first."""

    positives: Floats  # the weight of its rows with exactly that score
    above: Floats  # the weight of other rows with a higher score
    level: Floats  # and with the same
    negative: float

    def roc_area(self) -> float:
        wrongly_ordered = self.positives @ (self.above + self.level / 2)
        return float(1 - _ratio(wrongly_ordered, self.positives.sum() * self.negative))

    def prc_area(self) -> float:
        found = self.positives.cumsum()
        precision = np.nan_to_num(_ratio(found, found + self.above + self.level))
        return float(_ratio(self.positives @ precision, self.positives.sum()))

    def points(self) -> tuple[Floats, Floats]:
        """The false and the true positive rates, from (0, 0) to (1, 1)."""
        found = self.positives.cumsum()
        false = np.column_stack([self.above, self.above + self.level]).ravel() / self.negative
        true = np.column_stack([found - self.positives, found]).ravel() / found[-1]
        return np.r_[0, false, 1], np.r_[0, true, 1]


@dataclass(frozen=True)
class Predictions:
    actual: Integers
    predicted: Integers
    probabilities: Floats  # rows x declared classes
    weights: Floats

    @cached_property
    def confusion(self) -> Floats:
        """Actual x predicted."""
        size = self.probabilities.shape[1]
        cells = self.actual.astype(np.intp) * size + self.predicted
        return np.bincount(cells, self.weights, size * size).reshape(size, size)

    @cached_property
    def curves(self) -> list[Curve]:
        return [self._curve(code) for code in range(self.probabilities.shape[1])]

    def _curve(self, code: int) -> Curve:
        # Only the class's own rows are sorted, which matters when there are many classes.
        own, scores = self.actual == code, np.ascontiguousarray(self.probabilities[:, code])
        levels, places = np.unique(scores[own], return_inverse=True)
        others, weights = scores[~own], self.weights[~own]
        below = np.searchsorted(levels, others)
        tied = np.append(levels, np.inf)[below] == others
        over = np.bincount(below, weights, len(levels) + 1)
        return Curve(
            positives=np.bincount(places, self.weights[own], len(levels))[::-1],
            above=over[::-1].cumsum()[:-1],
            level=np.bincount(below[tied], weights[tied], len(levels))[::-1],
            negative=float(weights.sum()),
        )

    def error_sums(self, prior: Floats) -> dict[str, float]:
        """Sums that add up over folds. `prior` is what the relative errors compare with."""
        given = self.probabilities[np.arange(len(self.actual)), self.actual].astype(float)
        squares = np.einsum("ij,ij->i", self.probabilities, self.probabilities)
        errors = {
            "absolute": 2 * (1 - given),
            "squared": np.maximum(squares - 2 * given + 1, 0),
            "prior_absolute": 2 * (1 - prior[self.actual]),
            "prior_squared": prior @ prior - 2 * prior[self.actual] + 1,
            "surprise": -np.log(np.maximum(given, LEAST_PROBABILITY)),
        }
        return {name: float((error * self.weights).sum()) for name, error in errors.items()}

    def summary(self, sums: dict[str, float]) -> dict[str, float]:
        actual, predicted = self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        total, correct = actual.sum(), np.trace(self.confusion)
        cells, chance = total * len(actual), _ratio(actual @ predicted, total)
        areas = np.array([curve.roc_area() for curve in self.curves])
        recalls, known = _ratio(np.diag(self.confusion), actual), ~np.isnan(areas)
        precisions = [self.curves[code].prc_area() for code in rarer_classes(actual)]
        figures = {
            "correct": correct,
            "incorrect": total - correct,
            "accuracy": _ratio(correct, total),
            "balanced_accuracy": _ratio(np.nansum(recalls), (actual > 0).sum()),
            "kappa": _ratio(correct - chance, total - chance),
            "mae": _ratio(sums["absolute"], cells),
            "rmse": np.sqrt(_ratio(sums["squared"], cells)),
            "rae": _ratio(sums["absolute"], sums["prior_absolute"]),
            "rrse": np.sqrt(_ratio(sums["squared"], sums["prior_squared"])),
            "log_loss": _ratio(sums["surprise"], total),
            "roc_area": _ratio(areas[known] @ actual[known], actual[known].sum()),
            "pr_area": _ratio(sum(precisions), len(precisions) * known.any()),
        }
        return {name: float(value) for name, value in figures.items()}

    def by_class(self) -> pd.DataFrame:
        actual, predicted = self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        total, hits = actual.sum(), np.diag(self.confusion)
        precision, recall = _ratio(hits, predicted), _ratio(hits, actual)
        spread = actual * predicted * (total - actual) * (total - predicted)
        f_measure = _ratio(2 * hits, actual + predicted)
        return pd.DataFrame(
            {
                "weight": actual,
                "tp_rate": recall,
                "fp_rate": _ratio(predicted - hits, total - actual),
                "precision": precision,
                "recall": recall,
                "f_measure": np.where(np.isnan(precision + recall), np.nan, f_measure),
                "mcc": _ratio(hits * total - actual * predicted, np.sqrt(np.abs(spread))),
                "roc_area": [curve.roc_area() for curve in self.curves],
                "prc_area": [curve.prc_area() for curve in self.curves],
            }
        )


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    """Unlike an interval from the folds' spread, it does not vanish when every fold is perfect."""
    z = ndtri((1 + LEVEL) / 2)
    centre = share + z**2 / (2 * rows)
    half = z * np.sqrt(share * (1 - share) / rows + z**2 / (4 * rows**2))
    return (centre - half) / (1 + z**2 / rows), (centre + half) / (1 + z**2 / rows)


def _ratio(above: Any, below: Any) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(below > 1e-12, np.divide(above, below), np.nan)
