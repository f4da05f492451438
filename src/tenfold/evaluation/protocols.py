"""The plain values that name a split and a role. Light to import."""

from msgspec import Struct


class Split(Struct, frozen=True):
    """One division into training and test rows. Repeats go on counting folds."""

    protocol: str  # cv, holdout or train
    fold: int


class Role(Struct, frozen=True):
    """A job for which one model is kept: classifier, predictor or ranker."""

    name: str
    metric: str
    baseline: str
