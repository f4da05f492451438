"""Recommenders: estimators over sparse kernels. docs/recommending.md has the formulas."""

from tenfold.models.recommenders.base import Recommender
from tenfold.models.recommenders.baselines import Bias, Popular
from tenfold.models.recommenders.ease import EASE
from tenfold.models.recommenders.knn import ItemKNN, UserKNN

__all__ = ["EASE", "Bias", "ItemKNN", "Popular", "Recommender", "UserKNN"]
