"""Running the Gibbs sampler, and keeping the means of stretches of its sweeps."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tenfold.models.recommenders.factors.kernels import Array, Draws, Observed, Side, sweep
from tenfold.models.recommenders.factors.posterior import Posterior
from tenfold.models.recommenders.interactions import Interactions
from tenfold.models.recommenders.products import from_lengths, lengths, row_of_entries
from tenfold.models.recommenders.side_data import feature_groups

_BURN_IN = 20  # sweeps
_FIRST_SPREAD = 0.1
_USER_FIRMNESS, _ITEM_FIRMNESS = 10.0, 30.0
_OWN, _RATED, _SIDE = 0, 1, 2  # the groups of features; any side data comes last
# For biases and for factors. A group of a few features could not otherwise be shrunk to nothing.
_SIDE_SQUARES = 0.1, 0.01


class _Chain:
    """One side's state, and its draws."""

    def __init__(
        self,
        others: csr_array,
        side_data: pd.DataFrame | None,
        rank: int,
        firmness: float,
        random: np.random.Generator,
    ) -> None:
        """`others` has a row for each of the other side, with the owners that it has met."""
        width = others.shape[1] + 1
        self.random, self.firmness = random, firmness
        self.counts = np.bincount(others.indices, minlength=width)
        # Features with as many owners go together, which the processor predicts better.
        self.rated_order = _shortest_first(others)
        groups = [_own_ids(self.counts), others[self.rated_order]]
        groups += [group[_shortest_first(group)] for group in feature_groups(side_data, width)]
        sizes = np.array([group.shape[0] for group in groups])
        owned = np.array([np.bincount(group.indices, minlength=width) for group in groups])
        owner_counts = np.concatenate([lengths(group) for group in groups])
        weights = np.zeros((rank + 1, sizes.sum()), np.float32)
        weights[1:, : sizes[_OWN]] = random.normal(0, _FIRST_SPREAD, (rank, sizes[_OWN]))
        values = np.empty((rank + 1, width), np.float32)
        values[:, groups[_OWN].indices] = weights[:, row_of_entries(groups[_OWN])]
        self.prior_shapes = np.tile((sizes + 2) / 2, (rank + 1, 1))
        prior_squares = np.ones((rank + 1, len(groups)), np.float32)
        prior_squares[0, _SIDE:], prior_squares[1:, _SIDE:] = _SIDE_SQUARES
        self.side = Side(
            group_starts=np.append(0, sizes.cumsum()).astype(np.uint32),
            owner_starts=np.append(0, owner_counts.cumsum()).astype(np.uint32),
            owners=np.concatenate([group.indices for group in groups]).astype(np.uint32),
            strengths=(1 / np.sqrt(np.maximum(owned, 1))).astype(np.float32),
            weights=weights,
            prior_means=np.zeros((rank + 1, len(groups)), np.float32),
            prior_precisions=np.ones((rank + 1, len(groups)), np.float32),
            prior_squares=prior_squares,
            values=values,
            reliabilities=np.ones(width, np.float32),
            scratch=np.zeros((6, width), np.float32),
        )

    def draws(self) -> Draws:
        return Draws(
            self.random.standard_normal(self.side.weights.shape, np.float32),
            self.random.standard_normal(self.prior_shapes.shape),
            self.random.standard_gamma(self.prior_shapes),
            self.random.standard_gamma((self.firmness + self.counts) / 2),
            self.firmness,
        )


def _shortest_first(features: csr_array) -> Array:
    """The features that have an owner."""
    counts = lengths(features)
    return np.argsort(counts, kind="stable")[np.count_nonzero(counts == 0) :]


def _own_ids(counts: Array) -> csr_array:
    """A feature for each owner that has ratings, and one for all the rest."""
    sizes = np.append(np.ones(np.count_nonzero(counts), int), np.count_nonzero(counts == 0))
    owners = np.argsort(counts == 0, kind="stable")
    return from_lengths(sizes, owners, np.ones(len(counts)), len(counts))


def sample(
    data: Interactions, targets: Array, rank: int, sweeps: int, stretches: int, seed: int
) -> Posterior:
    """`targets` are the standardised ratings."""
    random, matrix = np.random.default_rng(seed), data.matrix
    users = _Chain(matrix.T.tocsr(), data.user_side, rank, _USER_FIRMNESS, random)
    items = _Chain(matrix, data.item_side, rank, _ITEM_FIRMNESS, random)
    residuals, rows = targets.astype(np.float32), row_of_entries(matrix)
    for of_users, of_items in zip(users.side.values, items.side.values, strict=True):
        residuals -= of_users[rows] * of_items[matrix.indices]
    starts = np.append(matrix.indptr, matrix.nnz).astype(np.uint32)
    observed = Observed(starts, matrix.indices.astype(np.uint32), residuals, residuals.copy())
    ones = np.ones(max(matrix.shape) + 1, np.float32)

    def advance() -> tuple[Array, ...]:
        gamma, own = random.standard_gamma((1 + matrix.nnz) / 2), users.side
        noise = sweep(observed, own, items.side, users.draws(), items.draws(), gamma, ones)
        rated = own.weights[:, own.group_starts[_RATED] : own.group_starts[_RATED + 1]]
        precisions = own.prior_precisions[:, _OWN] / np.float32(noise)
        return own.values, items.side.values, rated, precisions

    discarded = min(_BURN_IN, sweeps // 3)
    for _ in range(discarded):
        advance()
    means = []
    for stretch in np.array_split(range(discarded, sweeps), min(stretches, sweeps - discarded)):
        sums = [part.copy() for part in advance()]
        for _ in stretch[1:]:
            for total, part in zip(sums, advance(), strict=True):
                total += part
        means.append([total.T / len(stretch) for total in sums])
    of_users, of_items, some, precisions = (
        np.stack(parts, axis=-2) for parts in zip(*means, strict=True)
    )
    rated = np.zeros_like(of_items)
    rated[users.rated_order] = some
    # A stranger will have rated something too, so they get what that adds for a typical rater.
    shares = np.bincount(matrix.indices, np.sqrt(users.counts)[rows], len(rated)) / matrix.nnz
    rated[-1] = np.einsum("i,isf->sf", shares, rated)
    of_users[users.counts == 0] += rated[-1]
    return Posterior(of_users, of_items, rated, precisions)
