"""The factor model as a recommender: fitting it, predicting, and folding in a newcomer."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tenfold.errors import DataError
from tenfold.models.recommenders import side_data
from tenfold.models.recommenders.base import Recommender, Tables, require_number
from tenfold.models.recommenders.factors.posterior import Posterior
from tenfold.models.recommenders.ids import Ids
from tenfold.models.recommenders.interactions import Interactions, Profiles
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.lists import in_blocks, top_of_block
from tenfold.models.recommenders.products import from_dense, from_lengths, lengths

_PAIRS_A_BLOCK = 2**15


@dataclass(eq=False)
class Factors(Recommender):
    """Predicts ratings from hidden tastes, who rated what, and any side data.

    It is fitted by Gibbs sampling, which draws every penalty too, so there is nothing to tune.

    Parameters
    ----------
    rank : the number of factors, besides the biases
    sweeps : of the sampler; the first 20, or at most a third, are discarded
    stretches : how many means over consecutive sweeps are kept; more are closer, and larger
    seed : of the sampler

    Examples
    --------
    >>> import pandas as pd, tenfold
    >>> ratings = pd.DataFrame(
    ...     {"user": list("aabbccd"), "item": list("xyxyxyx"), "rating": [5, 1, 5, 2, 4, 1, 5]}
    ... )
    >>> films = pd.DataFrame({"item": ["x", "y"], "genres": ["Drama|War", "Drama"]})
    >>> model = tenfold.Factors().fit(ratings, items=films)
    >>> good, bad = model.predict(pd.DataFrame({"user": ["d", "d"], "item": ["x", "y"]}))
    >>> bool(good > bad)
    True
    """

    predicts = True
    ranks = False
    rank: int = 10
    sweeps: int = 200
    stretches: int = 12
    seed: int = 0

    def check_params(self) -> None:
        super().check_params()
        for name in ("rank", "sweeps", "stretches"):
            require_number(name, getattr(self, name), least=1, whole=True)
        require_number("seed", self.seed, least=0, whole=True)

    def fit(
        self,
        ratings: pd.DataFrame | Interactions,
        y: pd.Series | Array | None = None,
        *,
        users: pd.DataFrame | None = None,
        items: pd.DataFrame | None = None,
    ) -> "Factors":
        """Learns from `user`, `item` and `rating`.

        Parameters
        ----------
        ratings : one row for each rating
        y : the ratings, if they are not a column
        users, items : `user` or `item`, and any columns that describe them. Text may hold several
            values, joined by `|`. Numbers are binned.
        """
        data = self._interactions(ratings, y)
        if users is not None:
            data = replace(data, user_side=side_data.describe(data.users, users))
        if items is not None:
            data = replace(data, item_side=side_data.describe(data.items, items))
        return self.restore(data, None)

    def evidence(self, profile: Profiles, items: Array) -> tuple[Ids, csr_array]:
        """The user's ratings above their mean, each times its item's cosine with the listed one."""
        seen, above = profile.ratings.indices, profile.ratings.data - profile.ratings.data.mean()
        listed, own = (
            factors / np.linalg.norm(factors, axis=1, keepdims=True)
            for factors in (_flat(self.posterior_.items[part, :, 1:]) for part in (items, seen))
        )
        block = from_dense(listed @ own.T * above.clip(min=0))
        width = len(self.data.items)
        return self.data.items, from_lengths(lengths(block), seen[block.indices], block.data, width)

    def _learn(self) -> Tables:
        from tenfold.models.recommenders.factors.sampler import sample  # which loads Numba

        if self.data.scale is None:
            raise DataError("Factors needs a `rating` column.", "For implicit feedback, use EASE.")
        mean, spread = self._moments()
        targets = (self.data.matrix.data - mean) / spread
        return sample(
            self.data, targets, self.rank, self.sweeps, self.stretches, self.seed
        ).tables()

    def _moments(self) -> tuple[float, float]:
        ratings = self.data.matrix.data
        return ratings.mean(), ratings.std() or 1.0

    def _adopt(self) -> None:
        self.mean_, self.spread_ = self._moments()
        self.posterior_ = Posterior.from_tables(self.tables_)

    def _known(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        return rows, items  # side data tells something of those with no rating

    def _estimate(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        users = np.concatenate([self._user_values(profiles), self.posterior_.users[-1:]])
        values = np.empty(len(rows))
        for first in range(0, len(rows), _PAIRS_A_BLOCK):
            block = slice(first, first + _PAIRS_A_BLOCK)
            own, theirs = users[rows[block]], self.posterior_.items[items[block]]
            products = np.einsum("nsf,nsf->n", own[:, :, 1:], theirs[:, :, 1:])
            values[block] = products + (own[:, :, 0] + theirs[:, :, 0]).sum(axis=1)
        rows, items = super()._known(profiles, rows, items)
        return self._as_ratings(values), (rows < 0) | (items < 0)

    def _top(self, profiles: Profiles, n: int, allowed: Array) -> csr_array:
        items = self.posterior_.items[:-1].astype(float)
        factors, biases = _flat(items[:, :, 1:]), items[:, :, 0].sum(axis=1)

        def top(block: Profiles) -> csr_array:
            users = self._user_values(block).astype(float)
            sums = _flat(users[:, :, 1:]) @ factors.T + biases + users[:, :, :1].sum(axis=1)
            return top_of_block(self._as_ratings(sums), block.ratings, allowed, n)

        return in_blocks(profiles, len(allowed), top)

    def _as_ratings(self, sums: Array) -> Array:
        """From sums over the stretches."""
        return self.mean_ + self.spread_ * sums / self.posterior_.stretches

    def _user_values(self, profiles: Profiles) -> Array:
        values = self.posterior_.users[profiles.codes]
        for row in np.flatnonzero(profiles.codes < 0):
            own = profiles.ratings[[row]]
            values[row] = self.posterior_.fold_in(
                own.indices, (own.data - self.mean_) / self.spread_
            )
        return values


def _flat(values: Array) -> Array:
    return values.reshape(len(values), -1)
