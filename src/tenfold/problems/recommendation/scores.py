"""Rating errors and list scores of a fitted model, on held-out pairs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.evaluation.metrics import metric_named
from tenfold.models.recommenders import Recommender
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.recommendation.lists import Lister
from tenfold.problems.recommendation.ratings import Ratings
from tenfold.problems.recommendation.roles import LIST_LENGTH

MOST_RANKED_USERS = 10_000
_DISCOUNTS = 1 / np.log2(np.arange(LIST_LENGTH) + 2)
_IDEAL_GAINS = np.append(np.nan, _DISCOUNTS.cumsum())


@dataclass(frozen=True)
class Ranking:
    """Some users' lists, beside their test pairs."""

    users: Array  # their codes
    lists: pd.DataFrame  # `row` among them, `rank`, `item`, `score`, `source` and `hit`
    test: Ratings
    ranks: Array  # of each test pair in its user's list, or 0

    def ndcg(self, *, liked: bool = False) -> Array:
        """For each user; NaN for one with nothing relevant."""
        relevant = self.test.liked() if liked else np.ones(len(self.test), bool)
        gains = self._by_user(np.append(0, _DISCOUNTS)[self.ranks] * relevant)
        return gains / _IDEAL_GAINS[np.minimum(self._by_user(relevant), LIST_LENGTH).astype(int)]

    def metrics(self, among: Array, n_items: int) -> dict[str, float]:
        """Means over a mask of the users."""
        hits = self._by_user(self.ranks > 0)
        by_user = {
            "precision": hits / LIST_LENGTH,
            "recall": hits / self.test.counts()[self.users],
            "hit_rate": hits > 0,
        }
        figures = {name: mean_of_known(values[among]) for name, values in by_user.items()}
        figures["coverage"] = self.lists["item"][among[self.lists["row"]]].nunique() / n_items
        named = {f"{name}@{LIST_LENGTH}": value for name, value in figures.items()}
        return self.gains(among) | named

    def gains(self, among: Array, prefix: str = "") -> dict[str, float]:
        kinds = {"liked_ndcg": True} if self.test.details.scale else {}
        return {
            f"{prefix}{name}@{LIST_LENGTH}": mean_of_known(self.ndcg(liked=liked)[among])
            for name, liked in (kinds | {"ndcg": False}).items()
        }

    def _by_user(self, values: Array) -> Array:
        return np.bincount(self.test.user, values, len(self.test.users))[self.users]


def mean_of_known(values: Array) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan


def ranked_users(has_tests: Array, most: int = MOST_RANKED_USERS) -> Array:
    """The codes of all who have a test item, or a sample that is the same for every model."""
    users = np.flatnonzero(has_tests)
    if len(users) <= most:
        return users
    return np.sort(np.random.default_rng(0).choice(users, most, replace=False))


def rank(lister: Lister, users: Array, test: Ratings, *, forward: bool) -> Ranking:
    """Only the future can hold a pair again, so only there may a list repeat what a user has."""
    repeats = forward and test.details.repeats and test.events is not None
    return judge_lists(lister.for_users(users, LIST_LENGTH, repeats=repeats), users, test)


def judge_lists(lists: pd.DataFrame, users: Array, test: Ratings) -> Ranking:
    """An item of -1 is one that these ratings do not have."""
    pairs = np.append(test.keys(), np.iinfo(np.int64).max)
    listed = test.key_of(users[lists["row"]], lists["item"].to_numpy())
    places = pairs.searchsorted(listed)
    hit, ranks = pairs[places] == listed, np.zeros(len(test), np.int8)
    ranks[places[hit]] = lists["rank"][hit]
    return Ranking(users, lists.assign(hit=hit), test, ranks)


def estimate(model: Recommender, test: Ratings) -> pd.DataFrame:
    values, fallback = model.estimate(model.data.profiles(), test.user, test.item)
    return pd.DataFrame({"actual": test.rating, "predicted": values, "fallback": fallback})


def error_metrics(estimates: pd.DataFrame) -> dict[str, float]:
    actual, predicted = estimates["actual"].to_numpy(), estimates["predicted"].to_numpy()
    errors = {name: metric_named(name).score(actual, predicted) for name in ("rmse", "mae")}
    return errors | {"fallback_share": float(estimates["fallback"].mean())}
