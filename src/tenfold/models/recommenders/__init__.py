"""Recommenders: estimators over sparse kernels. docs/recommending.md has the formulas."""

from tenfold.models.recommenders.base import Recommender
from tenfold.models.recommenders.baselines import Bias, Popular, Trending
from tenfold.models.recommenders.ease import EASE
from tenfold.models.recommenders.factors import Factors
from tenfold.models.recommenders.knn import ItemKNN, UserKNN
from tenfold.models.recommenders.weighted_ease import WeightedEASE

__all__ = [
    "EASE",
    "Bias",
    "Factors",
    "ItemKNN",
    "Popular",
    "Recommender",
    "Trending",
    "UserKNN",
    "WeightedEASE",
]
