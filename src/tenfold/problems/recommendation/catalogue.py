"""The recommenders by name, and making one from its plan."""

from tenfold.evaluation.tuning import Params
from tenfold.models.recommenders import (
    EASE,
    Bias,
    Factors,
    ItemKNN,
    Popular,
    Recommender,
    Trending,
    UserKNN,
    WeightedEASE,
)
from tenfold.problems.design import ModelPlan
from tenfold.problems.recommendation.roles import RANKER

RECOMMENDERS: dict[str, type[Recommender]] = {
    "bias": Bias,
    "popular": Popular,
    "trending": Trending,
    "factors": Factors,
    "user_knn": UserKNN,
    "item_knn": ItemKNN,
    "ease": EASE,
    "weighted_ease": WeightedEASE,
}
REPEAT_SHARE = "repeat_share"  # a parameter of any ranker's lists, and not of the estimator
FOR_THE_FUTURE = ("trend", "half_life", REPEAT_SHARE)  # what only later events can judge
_WORDS_FOR_NONE = {"k": "all", "center": "none", "half_life": "none"}  # TOML has no null


def new_recommender(plan: ModelPlan, role: str, params: Params) -> Recommender:
    """A neighbour model ranks by what users have seen, unless `implicit = false`."""
    model = RECOMMENDERS[plan.estimator](n_jobs=1)
    defaults = {"implicit": role == RANKER, "seed": plan.seed}
    given = {name: value for name, value in defaults.items() if name in model.get_params()}
    given |= plan.params | params
    given.pop(REPEAT_SHARE, None)
    absent = {key: None for key, word in _WORDS_FOR_NONE.items() if given.get(key) == word}
    return model.set_params(**(given | absent))
