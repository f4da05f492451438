"""All that is known of each metric, in one place. Light to import."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tenfold.evaluation.losses import Values

UNDEFINED = "\N{EN DASH}"
_SHARE, _SIZE = (0.0, 1.0), (0.0, math.inf)


@dataclass(frozen=True)
class Metric:
    name: str
    label: str  # within a sentence
    direction: int  # 1 where a higher value is better, and -1 where a lower one is
    bounds: tuple[float, float] = _SHARE
    style: Literal["decimal", "percent", "count"] = "decimal"
    meaning: str = ""

    @property
    def title(self) -> str:
        return self.label.capitalize() if self.label.islower() else self.label

    @property
    def judges_lists(self) -> bool:
        """Whether it is about top-N lists, and so speaks of the ranker."""
        return "@" in self.name

    def format(self, value: float | None) -> str:
        if value is None or math.isnan(value):
            return UNDEFINED
        if self.style == "percent":
            return f"{value:z.1%}"
        if self.style == "count":
            return f"{round(value, 2):,.10g}"
        if self.bounds[1] > 1 and 0 < abs(value) < 0.001:  # in the target's own, small, unit
            return f"{value:.3g}"
        return f"{value:z,.{4 if abs(value) < 10 else 2 if abs(value) < 1_000 else 0}f}"

    def format_gap(self, gap: float) -> str:
        """The size of a difference between two scores."""
        return f"{abs(gap) * 100:.1f} points" if self.style == "percent" else self.format(abs(gap))

    def row_losses(
        self, actual: Values, predicted: Values, weights: Values | None = None
    ) -> Values:
        """Each row's part in the metric, lower being better, for paired tests and for tuning.

        `predicted` holds numbers, or a row of probabilities for each class code in `actual`, in
        which -1 is a class that the model does not know. The weights are already applied, so
        `from_loss` of the plain mean is the score.
        """
        from tenfold.evaluation.losses import row_losses

        return row_losses(self.name, actual, predicted, weights)

    def from_loss(self, mean_loss: float) -> float:
        if self.name == "rmse":
            return math.sqrt(max(mean_loss, 0))
        return 1 - mean_loss if self.direction > 0 else mean_loss

    def score(self, actual: Values, predicted: Values, weights: Values | None = None) -> float:
        return self.from_loss(float(self.row_losses(actual, predicted, weights).mean()))


_METRICS = [
    Metric(
        "accuracy", "accuracy", 1, _SHARE, "percent", "the share of rows given their true class"
    ),
    Metric(
        "balanced_accuracy",
        "balanced accuracy",
        1,
        style="percent",
        meaning="the share of each class's rows given that class, averaged over classes",
    ),
    Metric("correct", "correct", 1, _SIZE, "count"),
    Metric("incorrect", "incorrect", -1, _SIZE, "count"),
    Metric("kappa", "kappa", 1, (-1.0, 1.0)),
    Metric(
        "log_loss",
        "log loss",
        -1,
        _SIZE,
        meaning="how surprised a model's probabilities are by the true class, so it punishes "
        "being sure and wrong, as a tree often is",
    ),
    Metric(
        "roc_area",
        "ROC area",
        1,
        meaning="how often a row of a class is ranked above a row of another; guessing gets 0.5",
    ),
    Metric(
        "pr_area",
        "PR area",
        1,
        meaning="the average precision for the rarer of two classes, or its mean over more",
    ),
    Metric(
        "rmse", "RMSE", -1, _SIZE, meaning="the typical distance of a prediction from the truth"
    ),
    Metric("mae", "MAE", -1, _SIZE, meaning="the mean distance of a prediction from the truth"),
    Metric(
        "r2",
        "R²",
        1,
        (-math.inf, 1.0),
        meaning="the share of the target's variance that a model accounts for",
    ),
    Metric("rae", "relative absolute error", -1, _SIZE, "percent"),
    Metric("rrse", "root relative squared error", -1, _SIZE, "percent"),
    Metric("fallback_share", "fallback share", -1, style="percent"),
    Metric(
        "ndcg",
        "nDCG",
        1,
        meaning="how near the top of a user's list their held-out items come, from 0 to 1",
    ),
    Metric(
        "liked_ndcg",
        "liked nDCG",
        1,
        meaning="how near the top of a user's list the held-out items that they liked come, "
        "from 0 to 1",
    ),
    Metric("returning_ndcg", "returning users' nDCG", 1),
    Metric("returning_liked_ndcg", "returning users' liked nDCG", 1),
    Metric("newcomer_ndcg", "newcomer nDCG", 1),
    Metric("newcomer_liked_ndcg", "newcomer liked nDCG", 1),
    Metric("precision", "precision", 1),
    Metric("recall", "recall", 1),
    Metric("hit_rate", "hit rate", 1, style="percent"),
    Metric("coverage", "coverage", 1, style="percent"),
]
METRICS = {metric.name: metric for metric in _METRICS}


def metric_named(name: str) -> Metric:
    """A list's length may follow, as in `ndcg@10`. Raises `KeyError` for an unknown name."""
    base, at, length = name.partition("@")
    metric = METRICS[base]
    return replace(metric, name=name, label=metric.label + at + length) if at else metric


def direction(metric: str) -> int:
    return metric_named(metric).direction


def judges_lists(metric: str) -> bool:
    return metric_named(metric).judges_lists
