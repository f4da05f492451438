"""The models that order items alike for everyone, and the offsets that centre ratings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tenfold.errors import DataError
from tenfold.models.recommenders import liking, recency
from tenfold.models.recommenders.base import Recommender, Tables, require_number
from tenfold.models.recommenders.interactions import Interactions, Profiles
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.lists import top_by_merit
from tenfold.models.recommenders.products import lengths, row_of_entries, row_sums, with_values

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Offsets:
    """A rating's expected value: its item's level, plus its user's mean distance from the levels.

    The user's part comes from their profile alone, so a newcomer is treated like anyone else.
    """

    levels: Array  # for each item and, last, for an unknown one
    shrinkage: float  # of the user's part; infinite for none

    def of_users(self, ratings: csr_array) -> Array:
        """For each row and, last, for an unknown user."""
        gaps = row_sums(ratings, ratings.data - self.levels[ratings.indices])
        return np.append(_shrunk(gaps, lengths(ratings), self.shrinkage), 0.0)

    def at(self, ratings: csr_array, rows: Array, items: Array) -> Array:
        return self.levels[items] + self.of_users(ratings)[rows]

    def centred(self, ratings: csr_array) -> csr_array:
        gaps = ratings.data - self.at(ratings, row_of_entries(ratings), ratings.indices)
        # Otherwise what rounding leaves of a flat rater's gaps would count as a taste.
        gaps[np.abs(gaps) < _ROUNDING * np.abs(ratings.data)] = 0.0
        return with_values(ratings, gaps)


def item_levels(data: Interactions, shrinkage: float) -> Array:
    """The mean of each item's ratings and `shrinkage` more at the overall mean; then that mean."""
    matrix = data.matrix
    mean = matrix.data.mean()
    gaps = np.bincount(matrix.indices, matrix.data - mean, len(data.items))
    return mean + np.append(_shrunk(gaps, data.popularity, shrinkage), 0.0)


def _shrunk(sums: Array, counts: Array, shrinkage: float) -> Array:
    return sums / np.maximum(counts + shrinkage, 1)


@dataclass(eq=False)
class Bias(Recommender):
    """The mean rating, plus the item's bias, plus the user's, each shrunk towards 0.

    Parameters
    ----------
    shrinkage : each bias counts this many more ratings, with no deviation

    Examples
    --------
    >>> import pandas as pd, tenfold
    >>> ratings = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "rating": [5, 2, 5]})
    >>> model = tenfold.Bias(shrinkage=0).fit(ratings)
    >>> model.predict(pd.DataFrame({"user": ["b"], "item": ["y"]})).tolist()
    [2.0]
    """

    predicts = True
    ranks = personal = False
    shrinkage: float = 5.0

    def check_params(self) -> None:
        super().check_params()
        require_number("shrinkage", self.shrinkage, least=0)

    def _learn(self) -> Tables:
        if self.data.scale is None:
            raise DataError("Bias needs a `rating` column.", "For implicit feedback, use Popular.")
        return {"levels": pd.DataFrame({"level": item_levels(self.data, self.shrinkage)})}

    def _adopt(self) -> None:
        self.offsets_ = Offsets(self.tables_["levels"]["level"].to_numpy(), self.shrinkage)

    def _estimate(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        return self.offsets_.at(profiles.ratings, rows, items), (rows < 0) | (items < 0)

    def _top(self, profiles: Profiles, n: int, allowed: Array) -> csr_array:
        best = top_by_merit(self.offsets_.levels[:-1], profiles.ratings, allowed, n)
        scores = self.offsets_.at(profiles.ratings, row_of_entries(best), best.indices)
        return with_values(best, scores)


@dataclass(eq=False)
class Popular(Recommender):
    """Scores an item by the number of users who have it.

    Examples
    --------
    >>> import pandas as pd, tenfold
    >>> seen = pd.DataFrame({"user": list("aabc"), "item": list("xyxz")})
    >>> tenfold.Popular().fit(seen).recommend(["c"])["item"].tolist()
    ['x', 'y']
    """

    personal = False

    @property
    def merit(self) -> Array:
        """Each item's score."""
        return self.tables_["popularity"]["users"].to_numpy()

    def _learn(self) -> Tables:
        return {"popularity": pd.DataFrame({"users": self.data.popularity})}

    def _top(self, profiles: Profiles, n: int, allowed: Array) -> csr_array:
        return top_by_merit(self.merit, profiles.ratings, allowed, n)


@dataclass(eq=False)
class Trending(Popular):
    """Scores an item by the users who have it or, with ratings, like it. Recent ones count most."""

    lists_by_liking = True

    def _learn(self) -> Tables:
        matrix, counts = self.data.matrix, recency.freshness(self.data)
        if self.data.scale:
            counts *= liking.is_liked(matrix.data, self.data.scale)
        users = np.bincount(matrix.indices, counts, len(self.data.items))
        return {"popularity": pd.DataFrame({"users": users})}
