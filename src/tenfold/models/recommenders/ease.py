"""EASE: Steck, "Embarrassingly Shallow Autoencoders for Sparse Data" (2019)."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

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


def largest_side(memory_mb: float) -> int:
    """The side of the largest square of float64 that fits."""
    return math.isqrt(int(memory_mb * 2**20 / 8))


@dataclass(eq=False)
class EASE(Recommender):
    """A linear model of each item from all others, on "has seen": scores are X B.

    With P the inverse of X'X + l2 I, B is -P / diag(P) off the diagonal. With fewer users than
    items, the Woodbury identity gives the same scores from the inverse of XX' + l2 I.

    If neither inverse fits in `memory_mb`, only the most popular items are modelled.
    """

    l2: float = 500.0
    memory_mb: float = 1024

    def check_params(self) -> None:
        super().check_params()
        require_number("l2", self.l2, least=1e-6)
        require_number("memory_mb", self.memory_mb, least=1e-4)

    def fit(self, ratings: pd.DataFrame | Interactions, y: Any = None) -> "EASE":
        super().fit(ratings, y)
        if len(self.kept_) < (items := np.count_nonzero(self.data.popularity)):
            warnings.warn(
                f"EASE keeps the {len(self.kept_):,} most popular of {items:,} items, "
                f"to fit in memory_mb={self.memory_mb:g}.",
                stacklevel=2,
            )
        return self

    def similar(self, to: Any, n: int = 10) -> pd.DataFrame:
        """The n items to whose scores having this one adds most."""
        require_number("n", n, least=1, whole=True)
        return neighbours_frame(self.ids, self.nearest(self.ids.known_codes([to]), n))

    @property
    def ids(self) -> Ids:
        return self.data.items

    def nearest(self, codes: Array, k: int) -> csr_array:
        alone = Profiles(one_a_row(codes, len(self.ids)), np.full(len(codes), -1))
        best = self._top(alone, k, self.data.popularity > 0)
        best.data[best.data < 0] = 0
        best.eliminate_zeros()
        return best

    def evidence(self, profile: Profiles, items: Array) -> tuple[Ids, csr_array]:
        seen, targets = profile.ratings[:, self.kept_].indices, np.searchsorted(self.kept_, items)
        if self.by_users_:
            owners = self.weighted_.T.tocsr()[targets]
            weights = (owners @ self.inverse_) @ self.data.matrix[:, self.kept_[seen]] / self.l2
        else:
            weights = -self.inverse_[np.ix_(targets, seen)] / self.diagonal_[targets, None]
        block = from_dense(weights)
        return self.ids, self._widened(block, self.kept_[seen])

    def _learn(self) -> Tables:
        popularity, most = self.data.popularity, largest_side(self.memory_mb)
        kept = np.flatnonzero(popularity)
        if min(len(self.data.users), len(kept)) > most:
            kept = np.sort(np.argsort(-popularity, kind="stable")[:most])
        by_user = self.data.matrix[:, kept]
        by_item = by_user.T.tocsr()
        by_users = len(self.data.users) < len(kept)
        left, right = (by_user, by_item) if by_users else (by_item, by_user)
        gram = Multiplier(right, None, self.n_jobs).dense(left)
        gram[np.diag_indices_from(gram)] += self.l2
        triangle = packed_inverse(gram)  # which leaves the inverse in gram's lower triangle
        if by_users:
            diagonal = (1 - quadratic_forms(by_item, gram, self.n_jobs)) / self.l2
        else:
            diagonal = gram.diagonal().copy()
        return {
            "items": pd.DataFrame({"item": kept, "diagonal": diagonal}),
            "inverse": pd.DataFrame({"lower_triangle": triangle}, copy=False),
        }

    def _adopt(self) -> None:
        self.kept_ = self.tables_["items"]["item"].to_numpy()
        self.diagonal_ = self.tables_["items"]["diagonal"].to_numpy()
        self.inverse_ = unpack(self.tables_["inverse"]["lower_triangle"].to_numpy())
        self.by_users_ = len(self.inverse_) < len(self.kept_)
        if self.by_users_:
            matrix = self.data.matrix[:, self.kept_]
            self.weighted_ = with_values(matrix, 1 / self.diagonal_[matrix.indices])

    def _top(self, profiles: Profiles, n: int, allowed: Array) -> csr_array:
        open_items = allowed[self.kept_]
        owners = Multiplier(self.weighted_, None, self.n_jobs) if self.by_users_ else None

        def top(block: Profiles) -> csr_array:
            seen = block.ratings[:, self.kept_]
            if owners:
                best = owners.top(self._user_weights(block), n, seen, open_items, -np.inf)
            else:
                scores = seen @ self.inverse_ / -self.diagonal_
                scores[scores == 0] = -np.inf  # nothing links the user to the item
                best = top_of_block(scores, seen, open_items, n)
            return self._widened(best, self.kept_)

        return in_blocks(profiles, len(self.inverse_), top)

    def _user_weights(self, profiles: Profiles) -> csr_array:
        """How much each training user's items count towards each profile's unseen ones."""
        if (profiles.codes >= 0).all():
            return from_dense(-self.inverse_[profiles.codes])
        overlaps = (profiles.ratings @ self.data.matrix.T).toarray()
        return from_dense(overlaps @ self.inverse_ / self.l2)

    def _widened(self, matrix: csr_array, items: Array) -> csr_array:
        """A matrix over some items as one over all of them."""
        return from_lengths(lengths(matrix), items[matrix.indices], matrix.data, len(self.ids))
