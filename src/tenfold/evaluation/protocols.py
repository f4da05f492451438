"""The plain values that name a split and a role. Light to import."""

from msgspec import Struct


class Split(Struct, frozen=True):
    """One division into training and test rows. Repeats go on counting folds."""

    protocol: str  # cv, forward, holdout or train
    fold: int


class Role(Struct, frozen=True):
    """A job for which one model is kept: classifier, regressor, predictor or ranker."""

    name: str
    metric: str
    baseline: str
    protocol: str = "cv"  # whose scores choose the model
    # Stands in for a default metric that cannot judge the models, as log loss cannot judge a
    # tree that gives a true class the probability 0.
    fallback: str | None = None
