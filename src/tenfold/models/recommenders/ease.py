"""EASE: Steck, "Embarrassingly Shallow Autoencoders for Sparse Data" (2019)."""

import math
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tenfold.models.recommenders.base import Recommender, Tables, neighbours_frame, require_number
from tenfold.models.recommenders.ids import Ids
from tenfold.models.recommenders.interactions import Interactions, Profiles
from tenfold.models.recommenders.inverse import packed_inverse, unpack
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.lists import in_blocks, top_of_block
from tenfold.models.recommenders.products import (
    Multiplier,
    from_dense,
    from_lengths,
    lengths,
    one_a_row,
    quadratic_forms,
    with_values,
)


@dataclass(eq=False)
class EASE(Recommender):
    """A linear model of each item from all others, on "has seen": scores are X B.

    With P the inverse of X'X + l2 I, B is -P / diag(P) off the diagonal. With fewer users than
    items, the Woodbury identity gives the same scores from the inverse of XX' + l2 I.

    Parameters
    ----------
    l2 : the penalty on the weights between items
    memory_mb : the largest inverse; beyond it, only the most popular items are modelled

    Examples
    --------
    >>> import pandas as pd, tenfold
    >>> seen = pd.DataFrame({"user": list("aabbc"), "item": list("xyxyx")})
    >>> tenfold.EASE(l2=10).fit(seen).recommend(["c"])["item"].tolist()
    ['y']
    """

    precision: ClassVar[type[np.floating]] = np.float64
    l2: float = 500.0
    memory_mb: float = 1024

    def check_params(self) -> None:
        super().check_params()
        require_number("l2", self.l2, least=1e-6)
        require_number("memory_mb", self.memory_mb, least=1e-4)

    @classmethod
    def largest_side(cls, memory_mb: float) -> int:
        """The side of the largest inverse that fits."""
        return math.isqrt(int(memory_mb * 2**20 / np.dtype(cls.precision).itemsize))

    def fit(self, ratings: pd.DataFrame | Interactions, y: pd.Series | Array | None = None) -> Self:
        """Learns from `user` and `item`, and warns if it has to leave items out."""
        super().fit(ratings, y)
        if len(self.kept_) < (items := np.count_nonzero(self.data.popularity)):
            warnings.warn(
                f"EASE keeps the {len(self.kept_):,} most popular of {items:,} items, "
                f"to fit in memory_mb={self.memory_mb:g}.",
                stacklevel=2,
            )
        return self

    def similar(self, to: Hashable, n: int = 10) -> pd.DataFrame:
        """The n items to whose scores having this one adds most."""
        require_number("n", n, least=1, whole=True)
        return neighbours_frame(self.ids, self.nearest(self.ids.known_codes([to]), n))

    @property
    def ids(self) -> Ids:
        return self.data.items

    def nearest(self, codes: Array, k: int) -> csr_array:
        alone = one_a_row(codes, len(self.ids))
        best = self._best(self._weights(alone), alone, k, self.data.popularity > 0)
        best.data[best.data < 0] = 0
        best.eliminate_zeros()
        return best

    def release_tables(self) -> None:
        self.tables_ = {}

    def nearest_items(self, codes: Array, k: int) -> csr_array:
        return self.nearest(codes, k)

    def evidence(self, profile: Profiles, items: Array) -> tuple[Ids, csr_array]:
        inputs, targets = self._inputs(profile)[:, self.kept_], np.searchsorted(self.kept_, items)
        seen = inputs.indices
        if self.by_users_:
            owners = self._in_precision(self.owners_.right[:, targets].T.tocsr())
            weights = (owners @ self.inverse_) @ self.by_item_[seen].T / self.l2
        else:
            weights = -self.inverse_[np.ix_(targets, seen)] / self.divisors_[targets, None]
        block = from_dense(weights * inputs.data.clip(min=0))
        return self.ids, self._widened(block, self.kept_[seen])

    def _design(self) -> csr_array:
        """The users x items matrix that is fitted."""
        return self.data.matrix

    def _inputs(self, profiles: Profiles) -> csr_array:
        """What each of a profile's items counts for."""
        return profiles.ratings

    def _multiples(self, profiles: Profiles) -> Array | None:
        """If the inputs are multiples of the design's rows, the inverse holds the answers."""
        return np.ones(len(profiles)) if (profiles.codes >= 0).all() else None

    def _boosts(self) -> Array:
        """What each item's scores are multiplied by."""
        return np.ones(len(self.ids))

    def _learn(self) -> Tables:
        popularity, most = self.data.popularity, self.largest_side(self.memory_mb)
        kept = np.flatnonzero(popularity)
        if min(len(self.data.users), len(kept)) > most:
            kept = np.sort(np.argsort(-popularity, kind="stable")[:most])
        by_users = len(self.data.users) < len(kept)
        gram = self._gram(kept, by_users=by_users)
        triangle = packed_inverse(gram)  # which leaves the inverse in gram's lower triangle
        if by_users:
            by_item = self._design()[:, kept].T.tocsr()
            diagonal = (1 - quadratic_forms(by_item, gram, self.n_jobs)) / self.l2
        else:
            diagonal = gram.diagonal().copy()
        return {
            "items": pd.DataFrame({"item": kept, "diagonal": diagonal}),
            "inverse": pd.DataFrame({"lower_triangle": triangle}, copy=False),
        }

    def _gram(self, kept: Array, *, by_users: bool) -> Array:
        by_user = self._design()[:, kept]
        by_item = by_user.T.tocsr()
        left, right = (by_user, by_item) if by_users else (by_item, by_user)
        gram = Multiplier(right, None, self.n_jobs).dense(left, self.precision)
        gram[np.diag_indices_from(gram)] += self.l2
        return gram

    def _adopt(self) -> None:
        self.kept_ = self.tables_["items"]["item"].to_numpy()
        self.divisors_ = self.tables_["items"]["diagonal"].to_numpy() / self._boosts()[self.kept_]
        self.inverse_ = unpack(self.tables_["inverse"]["lower_triangle"].to_numpy())
        self.by_users_ = len(self.inverse_) < len(self.kept_)
        if self.by_users_:
            design = self._design()[:, self.kept_]
            self.by_item_ = design.T.tocsr()
            divided = with_values(design, design.data / self.divisors_[design.indices])
            self.owners_ = Multiplier(divided, None, self.n_jobs)

    def _top(self, profiles: Profiles, n: int, allowed: Array) -> csr_array:
        def top(block: Profiles) -> csr_array:
            if self.by_users_ and (multiples := self._multiples(block)) is not None:
                weights = -self.inverse_[block.codes] * multiples[:, None]
            else:
                weights = self._weights(self._inputs(block))
            return self._best(weights, block.ratings, n, allowed)

        return in_blocks(profiles, len(self.inverse_), top)

    def _weights(self, inputs: csr_array) -> Array:
        """For each profile, a weight for each training user or else each item, like the inverse."""
        inputs = inputs[:, self.kept_]
        if self.by_users_:
            return self._in_precision(inputs @ self.by_item_).toarray() @ self.inverse_ / self.l2
        return self._in_precision(inputs) @ self.inverse_

    def _best(self, weights: Array, seen: csr_array, n: int, allowed: Array) -> csr_array:
        seen, allowed = seen[:, self.kept_], allowed[self.kept_]
        if self.by_users_:
            best = self.owners_.top(from_dense(weights), n, seen, allowed, -np.inf)
        else:
            scores = weights / -self.divisors_
            scores[scores == 0] = -np.inf  # nothing links the user to the item
            best = top_of_block(scores, seen, allowed, n)
        return self._widened(best, self.kept_)

    def _in_precision(self, matrix: csr_array) -> csr_array:
        """Or a product would first copy the inverse into double precision."""
        return with_values(matrix, matrix.data.astype(self.precision, copy=False))

    def _widened(self, matrix: csr_array, items: Array) -> csr_array:
        """A matrix over some items as one over all of them."""
        return from_lengths(lengths(matrix), items[matrix.indices], matrix.data, len(self.ids))
