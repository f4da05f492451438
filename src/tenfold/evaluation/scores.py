"""A model's scores, and each role's best model. Light to import."""

from msgspec import Struct


class Score(Struct, frozen=True):
    """`value` is over all test rows; `low` and `high` are its 95% interval. None is undefined."""

    model: str
    protocol: str
    metric: str
    value: float | None
    fold_mean: float | None
    low: float | None
    high: float | None


class Winner(Struct, frozen=True):
    """The best model for a role, by cross-validation, beside the baseline."""

    role: str
    metric: str
    model: str
    score: float | None
    low: float | None
    high: float | None
    baseline: str
    baseline_score: float | None
    p_value: float | None
    beats_baseline: bool
    protocol: str = "cv"
    chosen_without_holdout: bool = False  # by cross-validation within the other rows
