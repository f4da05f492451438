"""Rating errors and list scores of a fitted model, on held-out pairs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.models.recommenders import Recommender
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.recommendation.catalogue import LIST_LENGTH, PREDICTOR
from tenfold.problems.recommendation.ratings import Ratings

MOST_RANKED_USERS = 10_000
_DISCOUNTS = 1 / np.log2(np.arange(LIST_LENGTH) + 2)


@dataclass(frozen=True)
class Ranking:
    users: Array  # the codes of those who were scored
    lists: pd.DataFrame  # `row` among them, `rank`, `item`, `score` and `hit`
    relevant: Array  # how many test items each has
    ranks: Array  # of each test pair in its user's list, or 0
    n_items: int  # in the training data

    def ndcg(self) -> Array:
        hits = self.lists[self.lists["hit"]]
        gains = np.bincount(hits["row"], _DISCOUNTS[hits["rank"] - 1], len(self.users))
        return gains / _DISCOUNTS.cumsum()[np.minimum(self.relevant, LIST_LENGTH) - 1]

    def metrics(self) -> dict[str, float]:
        hits = np.bincount(self.lists["row"], self.lists["hit"], len(self.users))
        figures = {
            "ndcg": self.ndcg().mean(),
            "precision": hits.mean() / LIST_LENGTH,
            "recall": (hits / self.relevant).mean(),
            "hit_rate": (hits > 0).mean(),
            "coverage": self.lists["item"].nunique() / self.n_items,
        }
        return {f"{name}@{LIST_LENGTH}": float(value) for name, value in figures.items()}


def ranked_users(test_users: Array) -> Array:
    """Those with a test item: all of them, or a sample that is the same for every model."""
    users = np.flatnonzero(np.bincount(test_users))
    if len(users) <= MOST_RANKED_USERS:
        return users
    return np.sort(np.random.default_rng(0).choice(users, MOST_RANKED_USERS, replace=False))


def rank(model: Recommender, ratings: Ratings, test: Array) -> Ranking:
    users = ranked_users(ratings.user[test])
    return judge_lists(
        model.top(model.data.profiles(users), LIST_LENGTH), users, ratings, test, model
    )


def judge_lists(
    lists: pd.DataFrame, users: Array, ratings: Ratings, test: Array, model: Recommender
) -> Ranking:
    """An item of -1 is one that these ratings do not have."""
    width, test_users = len(ratings.items) + 1, ratings.user[test]
    pairs = test_users.astype(np.int64) * width + ratings.item[test]
    listed = users[lists["row"]] * width + lists["item"].to_numpy()
    places = np.minimum(pairs.searchsorted(listed), len(pairs) - 1)
    hit, ranks = pairs[places] == listed, np.zeros(len(pairs), np.int8)
    ranks[places[hit]] = lists["rank"][hit]
    n_items = int(np.count_nonzero(model.data.popularity))
    return Ranking(users, lists.assign(hit=hit), np.bincount(test_users)[users], ranks, n_items)


def estimate(model: Recommender, ratings: Ratings, test: Array) -> pd.DataFrame:
    assert ratings.rating is not None
    values, fallback = model.estimate(model.data.profiles(), ratings.user[test], ratings.item[test])
    return pd.DataFrame({"actual": ratings.rating[test], "predicted": values, "fallback": fallback})


def error_metrics(estimates: pd.DataFrame) -> dict[str, float]:
    errors = (estimates["predicted"] - estimates["actual"]).to_numpy()
    return {
        "rmse": float(np.sqrt((errors**2).mean())),
        "mae": float(np.abs(errors).mean()),
        "fallback_share": float(estimates["fallback"].mean()),
    }


def headline(model: Recommender, role: str, ratings: Ratings, test: Array) -> float:
    """The score that chooses the role's best model."""
    if role == PREDICTOR.name:
        return error_metrics(estimate(model, ratings, test))[PREDICTOR.metric]
    return float(rank(model, ratings, test).ndcg().mean())
