"""EASE on how much each user likes each item, and how lately."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tenfold.models.recommenders import liking, recency
from tenfold.models.recommenders.base import require_number
from tenfold.models.recommenders.ease import EASE
from tenfold.models.recommenders.interactions import Profiles
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.products import lengths, row_sums, with_values


@dataclass(eq=False)
class WeightedEASE(EASE):
    """Lists what a user will like, from ratings, or from plays, purchases and other events.

    Where `EASE` has a 1 for each pair, this has a strength: from the `rating`, so that a dislike
    counts against similar items, or else from the number of rows or their summed `weight`. Heavy
    users count for less in the fit. It works in single precision, so it holds more items.

    Parameters
    ----------
    l2 : the penalty on the weights between items
    memory_mb : the largest inverse; beyond it, only the most popular items are modelled
    novelty : scores are divided by the item's number of users, to this power
    trend : scores are multiplied by the item's recent rise, to this power; needs `time`
    half_life : a user's item counts half once they have this many later ones; needs `time`

    Examples
    --------
    >>> import pandas as pd, tenfold
    >>> plays = pd.DataFrame(
    ...     {"user": list("aabbc"), "item": list("xyxzx"), "weight": [9, 1, 9, 40, 3]}
    ... )
    >>> tenfold.WeightedEASE().fit(plays).recommend(["c"])["item"].tolist()
    ['z', 'y']
    """

    lists_by_liking = True
    free_params = ("novelty", "trend", "half_life")
    precision = np.float32
    novelty: float = 0.1
    trend: float = 0.0
    half_life: float | None = None

    def check_params(self) -> None:
        super().check_params()
        require_number("novelty", self.novelty, least=0)
        require_number("trend", self.trend, least=0)
        if self.half_life is not None:
            require_number("half_life", self.half_life, least=0.1)

    def _design(self) -> csr_array:
        values = self._strengths(self.data.matrix.data, self.data.weights)
        factors = np.repeat(self._user_factors(values), lengths(self.data.matrix))
        return with_values(self.data.matrix, values * factors)

    def _user_factors(self, strengths: Array) -> Array:
        """Lower for heavy users, and scaled so that `l2` means what it does for ones."""
        factors = np.maximum(lengths(self.data.matrix), 1) ** -0.25  # squared, in the fit
        mean_square = (factors**2 * row_sums(self.data.matrix, strengths**2)).sum() / len(strengths)
        return factors / (np.sqrt(mean_square) or 1.0)

    def _strengths(self, ratings: Array, weights: Array | None) -> Array:
        if self.data.scale:
            return liking.strengths(ratings, self.data.scale)
        if weights is None:
            return np.ones(len(ratings))
        return np.log2(1 + weights / np.median(weights))

    def _adopt(self) -> None:
        values = self._strengths(self.data.matrix.data, self.data.weights)
        # Dislikes alone say what to avoid and not what to suggest, so they give no list.
        likes_any = row_sums(self.data.matrix, values > 0) > 0
        self.multiples_ = likes_any / self._user_factors(values)
        values *= np.repeat(likes_any, lengths(self.data.matrix))
        if self.half_life:
            values *= 0.5 ** (recency.places_from_latest(self.data) / self.half_life)
        self.inputs_ = with_values(self.data.matrix, values)
        super()._adopt()

    def _boosts(self) -> Array:
        rises = recency.trends(self.data) ** self.trend if self.trend else 1.0
        return rises / np.maximum(self.data.popularity, 1) ** self.novelty

    def _inputs(self, profiles: Profiles) -> csr_array:
        if (profiles.codes >= 0).all():
            return self.inputs_[profiles.codes]
        values = self._strengths(profiles.ratings.data, None)
        return with_values(profiles.ratings, values * (values > 0).any())

    def _multiples(self, profiles: Profiles) -> Array | None:
        if self.half_life or (profiles.codes < 0).any():
            return None
        return self.multiples_[profiles.codes]
