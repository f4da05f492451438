"""A model's lists as users get them: filled up with what is popular, and marked."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tenfold.models.recommenders import Recommender, Trending, liking, recency
from tenfold.models.recommenders.base import require_number
from tenfold.models.recommenders.interactions import Interactions, Profiles
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.lists import as_lists, top_by_merit
from tenfold.models.recommenders.products import from_lengths, lengths, ones_like, with_values

SOURCES = pd.CategoricalDtype(["personal", "popular", "repeat"])
_PERSONAL, _POPULAR, _REPEAT = range(3)
USUAL_REPEAT_SHARE = 0.5
_MOSTLY = 0.6
_BENEFIT_OF_DOUBT = 2  # ratings


@dataclass(frozen=True)
class Lister:
    """Lists are frames of `row`, `rank`, `item`, `score` and `source`, in codes."""

    model: Recommender
    had: Interactions  # see `Ratings.had`
    fills: bool  # format 1 gives the model's own lists, and the popular one only to strangers
    repeat_share: float = USUAL_REPEAT_SHARE  # of a list, where repeats are allowed
    withholds: bool = False  # what most people dislike; scores are of the model without that help

    def for_users(
        self, users: Array, n: int, allowed: Array | None = None, *, repeats: bool = False
    ) -> pd.DataFrame:
        """A user's code is -1 for a stranger."""
        profiles = Profiles(_rows(self.model.data.matrix, users), users)
        own = _rows(self._habits, users) if repeats else None
        return self._lists(profiles, _rows(self.had.matrix, users), own, n, allowed)

    def for_newcomer(
        self, profile: Profiles, n: int, allowed: Array | None = None, *, repeats: bool = False
    ) -> pd.DataFrame:
        values, scale = profile.ratings.data, self.model.data.scale
        liked = liking.is_liked(values, scale) if scale else np.ones(len(values))
        own = with_values(profile.ratings, liked.astype(float)) if repeats else None
        return self._lists(profile, profile.ratings, own, n, allowed)

    def _lists(
        self, profiles: Profiles, seen: csr_array, own: csr_array | None, n: int, only: Array | None
    ) -> pd.DataFrame:
        require_number("n", n, least=1, whole=True)
        allowed = (self.had.popularity > 0) & (True if only is None else only)
        known = np.flatnonzero(lengths(profiles.ratings))
        mine = self.model.top(profiles[known], n, self._open(allowed))
        source = _PERSONAL if self.model.personal else _POPULAR
        mine = mine.assign(row=known[mine["row"]], source=source)
        parts = [mine, self._popular(mine, seen, n, allowed)]
        if own is not None:
            again = as_lists(_within(own, allowed)).assign(score=np.nan, source=_REPEAT)
            leading = again["rank"] <= np.ceil(self.repeat_share * n)
            parts = [again[leading], *parts, again[~leading & (again["rank"] <= n)]]
        lists = pd.concat(parts).sort_values("row", kind="stable", ignore_index=True)
        rows = lists["row"].to_numpy()
        lists["rank"] = (np.arange(1, len(rows) + 1) - rows.searchsorted(rows)).astype(np.int32)
        lists["source"] = pd.Categorical.from_codes(lists["source"], dtype=SOURCES)
        return lists[lists["rank"] <= n].reset_index(drop=True)

    def _open(self, allowed: Array) -> Array:
        """A model that orders by predicted rating knows already what is disliked."""
        by_rating = self.model.orders_by_rating and self.model.data.scale
        return allowed & ~self._disliked if self.withholds and not by_rating else allowed

    def _popular(
        self, listed: pd.DataFrame, seen: csr_array, n: int, allowed: Array
    ) -> pd.DataFrame:
        counts = np.bincount(listed["row"], minlength=seen.shape[0])
        short = np.flatnonzero(counts < n if self.fills else lengths(seen) == 0)
        if len(short):
            items = listed["item"].to_numpy()
            taken = from_lengths(counts, items, np.ones(len(items)), len(allowed))[short]
            best = top_by_merit(self._merit, ones_like(seen[short]) + taken, allowed, n)
        else:
            best = seen[short]
        lists = as_lists(best)
        return lists.assign(row=short[lists["row"]], score=np.nan, source=_POPULAR)

    @cached_property
    def _merit(self) -> Array:
        return np.where(self._disliked, -1, Trending().fit(self.had).merit)

    @cached_property
    def _disliked(self) -> Array:
        """The items that most of their raters dislike, and far more than is usual in the data."""
        matrix, scale = self.had.matrix, self.had.scale
        if scale is None:
            return np.zeros(matrix.shape[1], bool)
        disliked = liking.is_disliked(matrix.data, scale)
        counts = np.bincount(matrix.indices, disliked, matrix.shape[1])
        most = max(_MOSTLY, (1 + disliked.mean()) / 2)
        return counts / (self.had.popularity + _BENEFIT_OF_DOUBT) >= most

    @cached_property
    def _habits(self) -> csr_array:
        """How often and how lately each user had each item that they like."""
        data = self.had
        habits = recency.freshness(data) * (1 if data.weights is None else data.weights)
        if data.scale:
            habits *= liking.is_liked(data.matrix.data, data.scale)
        return with_values(data.matrix, habits)


def _rows(matrix: csr_array, users: Array) -> csr_array:
    """An empty row for each user of -1."""
    known, counts = matrix[users[users >= 0]], np.append(lengths(matrix), 0)[users]
    return from_lengths(counts, known.indices, known.data, matrix.shape[1])


def _within(matrix: csr_array, allowed: Array) -> csr_array:
    kept = with_values(matrix, matrix.data * allowed[matrix.indices]).copy()
    kept.eliminate_zeros()
    return kept
