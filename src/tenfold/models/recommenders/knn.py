"""Neighbourhood models, after Segaran, *Programming Collective Intelligence*, chapter 2."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tenfold.models.recommenders.base import (
    Recommender,
    Tables,
    neighbours_frame,
    require_choice,
    require_number,
)
from tenfold.models.recommenders.baselines import Offsets, item_levels
from tenfold.models.recommenders.ids import Ids
from tenfold.models.recommenders.interactions import Profiles
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.lists import in_blocks, top_of_block
from tenfold.models.recommenders.products import (
    MEASURES,
    Multiplier,
    from_lengths,
    one_a_row,
    ones_like,
)


@dataclass(eq=False)
class _KNN(Recommender):
    """The parameters and the arithmetic that user-based and item-based models share."""

    predicts = True
    similarity: str = "tanimoto"
    k: int | None = 40
    center: str | None = "baseline"
    damping: float = 0.1
    shrinkage: float = 5.0
    implicit: bool = False

    def check_params(self) -> None:
        super().check_params()
        require_choice("similarity", self.similarity, MEASURES)
        require_choice("center", self.center, ("baseline", "mean", None))
        require_choice("implicit", self.implicit, (False, True))
        require_number("damping", self.damping, least=0)
        require_number("shrinkage", self.shrinkage, least=0)
        if self.k is not None:
            require_number("k", self.k, least=1, whole=True)

    def similar(self, to: Hashable, n: int = 10) -> pd.DataFrame:
        """`rank`, the id and `similarity` of the n nearest to one user (UserKNN) or item."""
        require_number("n", n, least=1, whole=True)
        return neighbours_frame(self.ids, self.nearest(self.ids.known_codes([to]), n))

    @property
    def ids(self) -> Ids:
        """Those that are compared: the users, or the items."""
        raise NotImplementedError

    def nearest(self, codes: Array, k: int | None) -> csr_array:
        """A row of similarities for each of `ids` with these codes."""
        raise NotImplementedError

    def _mean_offsets(self) -> Offsets:
        raise NotImplementedError

    def _sums(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        """For each pair, the neighbours' weighted centred ratings, and their weights."""
        raise NotImplementedError

    def _top_implicit(self, profiles: Profiles, n: int, allowed: Array) -> csr_array:
        raise NotImplementedError

    def _ignores_ratings(self) -> bool:
        return self.implicit

    def _learn(self) -> Tables:
        if self.data.scale is None:
            return {}
        return {"levels": pd.DataFrame({"level": item_levels(self.data, self.shrinkage)})}

    def _adopt(self) -> None:
        self.centre_: Offsets | None = None
        if self.data.scale:
            self.bias_ = Offsets(self.tables_["levels"]["level"].to_numpy(), self.shrinkage)
            if self.center:
                self.centre_ = self.bias_ if self.center == "baseline" else self._mean_offsets()
        self.centred_ = self._centred(self.data.profiles())
        for stale in ("_by_item", "_comparer"):
            self.__dict__.pop(stale, None)

    @cached_property
    def _by_item(self) -> csr_array:
        return self.centred_.T.tocsr()

    def _centred(self, profiles: Profiles) -> csr_array:
        return self.centre_.centred(profiles.ratings) if self.centre_ else profiles.ratings

    def _estimate(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        known = (rows >= 0) & (items >= 0)
        weighted, weights = np.zeros(len(rows)), np.zeros(len(rows))
        weighted[known], weights[known] = self._sums(profiles, rows[known], items[known])
        found = weights > 0
        ratings = self.bias_.at(profiles.ratings, rows, items)
        if self.centre_ is None:
            ratings[found] = weighted[found] / weights[found]
            return ratings, ~found
        if self.centre_ is not self.bias_:
            ratings[known] = self.centre_.at(profiles.ratings, rows[known], items[known])
        ratings[found] += weighted[found] / (weights[found] + self.damping)
        return ratings, ~found

    def _top(self, profiles: Profiles, n: int, allowed: Array) -> csr_array:
        if self.data.scale is None:
            return self._top_implicit(profiles, n, allowed)
        width = len(allowed)

        def top(block: Profiles) -> csr_array:
            rows, items = np.indices((len(block), width), np.int32).reshape(2, -1)
            ratings, fallback = self._estimate(block, rows, items)
            ratings[fallback] = -np.inf
            return top_of_block(ratings.reshape(-1, width), block.ratings, allowed, n)

        return in_blocks(profiles, width, top)

    def _strongest(self, weights: csr_array) -> csr_array:
        """Each row's k largest weights."""
        height, width = weights.shape
        each_row, no_column = np.arange(height), np.full(height, -1)
        return Multiplier(weights, None, self.n_jobs).top(
            one_a_row(each_row, height), self.k, one_a_row(no_column, width)
        )


def _grouped(rows: Array, columns: Array, shape: tuple[int, int]) -> tuple[Array, csr_array]:
    """The distinct rows, and a matrix of their pairs whose values are the pairs' places."""
    places = np.arange(len(rows), dtype=np.int32)
    by_row = from_lengths(np.ones(len(rows), np.int32), rows, places, shape[0]).tocsc()
    counts = np.diff(by_row.indptr)
    distinct = np.flatnonzero(counts)
    return distinct, from_lengths(counts[distinct], columns[by_row.data], by_row.data, shape[1])


def _in_place_order(wanted: csr_array, sums: tuple[Array, Array]) -> tuple[Array, Array]:
    weighted, weights = np.empty((2, wanted.nnz))
    weighted[wanted.data], weights[wanted.data] = sums
    return weighted, weights


class UserKNN(_KNN):
    """Recommends what similar users liked.

    Parameters
    ----------
    similarity : "tanimoto", "jaccard", "cosine", "pearson" or "euclidean"
    k : the most neighbours behind a score, or None for all
    center : "baseline", "mean" or None; what is taken from each rating first
    damping : added to the sum of the weights of a centred model
    shrinkage : of the biases, as in `Bias`
    implicit : use ratings only as "has seen", which ranks far better than predicted ratings

    Examples
    --------
    >>> import pandas as pd, tenfold
    >>> ratings = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "rating": [5, 4, 5]})
    >>> tenfold.UserKNN(center=None).fit(ratings).recommend(["b"])
      user  rank item  score
    0    b     1    y    4.0
    """

    @property
    def ids(self) -> Ids:
        return self.data.users

    def nearest(self, codes: Array, k: int | None) -> csr_array:
        return self._neighbours(self.data.profiles(codes), k)

    def evidence(self, profile: Profiles, items: Array) -> tuple[Ids, csr_array]:
        neighbours = self._neighbours(profile, None if self.data.scale else self.k)
        weights = ones_like(self._by_item[items]).multiply(neighbours).tocsr()
        return self.ids, self._strongest(weights)

    @cached_property
    def _comparer(self) -> Multiplier:
        return Multiplier(self._by_item, self.similarity, self.n_jobs)

    def _neighbours(self, profiles: Profiles, k: int | None) -> csr_array:
        own = one_a_row(profiles.codes, len(self.ids))
        return self._comparer.top(self._centred(profiles), k, own)

    def _mean_offsets(self) -> Offsets:
        return Offsets(np.zeros(len(self.data.items) + 1), 0.0)

    def _sums(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        distinct, wanted = _grouped(rows, items, profiles.ratings.shape)
        users = profiles[distinct]
        sums = self._comparer.neighbour_sums(
            self._centred(users), users.codes, wanted, self._by_item, self.k
        )
        return _in_place_order(wanted, sums)

    def _top_implicit(self, profiles: Profiles, n: int, allowed: Array) -> csr_array:
        owners = Multiplier(self.data.matrix, None, self.n_jobs)
        return in_blocks(
            profiles,
            min(self.k or len(self.ids), len(self.ids)),
            lambda block: owners.top(self._neighbours(block, self.k), n, block.ratings, allowed),
        )


class ItemKNN(_KNN):
    """Recommends items that are like those the user has. The parameters are those of `UserKNN`.

    On implicit feedback, each of the user's items votes for its k nearest, as in Deshpande and
    Karypis, "Item-Based Top-N Recommendation Algorithms" (2004).

    Examples
    --------
    >>> import pandas as pd, tenfold
    >>> seen = pd.DataFrame({"user": list("aab"), "item": list("xyx")})
    >>> tenfold.ItemKNN().fit(seen).similar("x")
       rank item  similarity
    0     1    y         0.5
    """

    @property
    def ids(self) -> Ids:
        return self.data.items

    def nearest(self, codes: Array, k: int | None) -> csr_array:
        return self._comparer.top(self._by_item[codes], k, one_a_row(codes, len(self.ids)))

    def nearest_items(self, codes: Array, k: int) -> csr_array:
        return self.nearest(codes, k)

    def evidence(self, profile: Profiles, items: Array) -> tuple[Ids, csr_array]:
        seen = ones_like(profile.ratings)
        if self.data.scale:
            return self.ids, self._strongest(self.nearest(items, None).multiply(seen).tocsr())
        return self.ids, self.neighbours_[:, items].T.multiply(seen).tocsr()

    @cached_property
    def _comparer(self) -> Multiplier:
        return Multiplier(self.centred_, self.similarity, self.n_jobs)

    def _learn(self) -> Tables:
        if self.data.scale:
            return super()._learn()
        matrix, size = self.data.matrix, len(self.ids)
        comparer = Multiplier(matrix, self.similarity, self.n_jobs)
        table = comparer.top(matrix.T.tocsr(), self.k, one_a_row(np.arange(size), size)).tocoo()
        columns = {"item": table.row, "neighbour": table.col, "similarity": table.data}
        return {"neighbours": pd.DataFrame(columns, copy=False)}

    def _adopt(self) -> None:
        super()._adopt()
        if self.data.scale is None:
            table, size = self.tables_["neighbours"], len(self.ids)
            counts = np.bincount(table["item"], minlength=size)
            self.neighbours_ = from_lengths(
                counts, table["neighbour"].to_numpy(), table["similarity"].to_numpy(), size
            )

    def _mean_offsets(self) -> Offsets:
        return Offsets(item_levels(self.data, 0.0), np.inf)

    def _sums(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        distinct, wanted = _grouped(items, rows, profiles.ratings.shape[::-1])
        raters = self.centred_ if profiles.ratings is self.data.matrix else self._centred(profiles)
        sums = self._comparer.neighbour_sums(
            self._by_item[distinct], distinct, wanted, raters, self.k
        )
        return _in_place_order(wanted, sums)

    def _top_implicit(self, profiles: Profiles, n: int, allowed: Array) -> csr_array:
        votes = Multiplier(self.neighbours_, None, self.n_jobs)
        return votes.top(profiles.ratings, n, profiles.ratings, allowed)
