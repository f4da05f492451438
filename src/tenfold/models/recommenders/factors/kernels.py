"""One sweep of Gibbs sampling. It runs on one thread, with the random draws that it is given."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tenfold.models.compiling import kernel, subroutine

Array = NDArray[Any]
ZERO, ONE = np.float32(0), np.float32(1)
# Adler's over-relaxation (1981): a draw leans to the other side of its conditional mean. That
# keeps the distribution, and the mean of the draws settles in fewer sweeps.
LEAN = np.float32(-0.7)
FRESH = np.float32(np.sqrt(1 - LEAN**2))


class Observed(NamedTuple):
    """The ratings, by user."""

    starts: Array
    items: Array
    residuals: Array
    precisions: Array


class Side(NamedTuple):
    """The users or the items. Their values are sums of the weights of their features.

    Arrays with a row for each factor hold the biases in row 0.
    """

    group_starts: Array  # among the features
    owner_starts: Array  # for each feature, among `owners`
    owners: Array
    strengths: Array  # groups x owners: the value of each feature that an owner has in a group
    weights: Array  # factors x features
    prior_means: Array  # factors x groups
    prior_precisions: Array
    prior_squares: Array  # what each precision's own prior adds to the weights' sum of squares
    values: Array  # factors x owners
    reliabilities: Array  # each owner's part in the precision of its ratings
    scratch: Array  # 6 x owners


class Draws(NamedTuple):
    """One side's standard normal and gamma draws for a sweep."""

    weights: Array
    prior_means: Array
    prior_precisions: Array
    reliabilities: Array
    firmness: float  # of the reliabilities' prior, in ratings


@subroutine
def _sample_noise(
    data: Observed, users: Side, items: Side, by_user: Draws, by_item: Draws, gamma: float
) -> float:
    """An erratic user or a divisive item counts for less. Returns the overall precision."""
    user_squares, item_squares = users.scratch[0], items.scratch[0]
    total = 0.0
    for user in range(len(user_squares)):
        squares = ZERO
        for n in range(data.starts[user], data.starts[user + 1]):
            squares += items.reliabilities[data.items[n]] * data.residuals[n] * data.residuals[n]
        user_squares[user] = squares
        total += users.reliabilities[user] * squares
    overall = 2 * gamma / (1 + total)
    item_squares[:] = 0
    for user in range(len(user_squares)):
        rate = by_user.firmness + overall * user_squares[user]
        users.reliabilities[user] = 2 * by_user.reliabilities[user] / rate
        own = users.reliabilities[user]
        for n in range(data.starts[user], data.starts[user + 1]):
            item_squares[data.items[n]] += own * data.residuals[n] * data.residuals[n]
    for item in range(len(item_squares)):
        rate = by_item.firmness + overall * item_squares[item]
        items.reliabilities[item] = 2 * by_item.reliabilities[item] / rate
    for user in range(len(user_squares)):
        own = np.float32(overall * users.reliabilities[user])
        for n in range(data.starts[user], data.starts[user + 1]):
            data.precisions[n] = own * items.reliabilities[data.items[n]]
    return overall


@subroutine
def _sample_prior(side: Side, draws: Draws, factor: int, group: int) -> None:
    weights = side.weights[factor, side.group_starts[group] : side.group_starts[group + 1]]
    mean, total, squares = side.prior_means[factor, group], 0.0, 0.0
    for weight in weights:
        total += weight
        squares += (weight - mean) * (weight - mean)
    squares += side.prior_squares[factor, group] + mean * mean
    precision = 2 * draws.prior_precisions[factor, group] / squares
    spread = 1 / np.sqrt((len(weights) + 1) * precision)
    side.prior_precisions[factor, group] = precision
    side.prior_means[factor, group] = (
        total / (len(weights) + 1) + spread * draws.prior_means[factor, group]
    )


@subroutine
def _sample_weights(side: Side, draws: Draws, factor: int) -> None:
    """From each owner's curvature and slope of the likelihood, in rows 0 and 1 of the scratch.

    Leaves the change in each owner's value in row 2.
    """
    curvatures, slopes, changes = side.scratch[0], side.scratch[1], side.scratch[2]
    scaled_curvatures, scaled_slopes, moves = side.scratch[3], side.scratch[4], side.scratch[5]
    weights, normals, owners = side.weights[factor], draws.weights[factor], side.owners
    changes[:] = 0
    for group in range(len(side.strengths)):
        _sample_prior(side, draws, factor, group)
        precision = side.prior_precisions[factor, group]
        pull, strengths = precision * side.prior_means[factor, group], side.strengths[group]
        for owner in range(len(moves)):
            strength, curvature = strengths[owner], curvatures[owner]
            scaled_curvatures[owner] = strength * strength * curvature
            scaled_slopes[owner] = strength * (slopes[owner] - changes[owner] * curvature)
        moves[:] = 0
        for feature in range(side.group_starts[group], side.group_starts[group + 1]):
            first, stop = side.owner_starts[feature], side.owner_starts[feature + np.uint32(1)]
            curvature = slope = ZERO
            for n in range(first, stop):
                owner = owners[n]
                curvature += scaled_curvatures[owner]
                slope += scaled_slopes[owner] - moves[owner] * scaled_curvatures[owner]
            variance = ONE / (curvature + precision)
            to_mean = (slope + pull - precision * weights[feature]) * variance
            move = (ONE - LEAN) * to_mean + FRESH * np.sqrt(variance) * normals[feature]
            weights[feature] += move
            for n in range(first, stop):
                moves[owners[n]] += move
        for owner in range(len(moves)):
            changes[owner] += strengths[owner] * moves[owner]
    values = side.values[factor]
    for owner in range(len(moves)):
        values[owner] += changes[owner]


@subroutine
def _sum_by_user(data: Observed, users: Side, of_items: Array, owed: Array, by: Array) -> None:
    """First takes from the residuals what the items' last change left `owed`, times `by`."""
    for user in range(len(by)):
        curvature = slope = ZERO
        own = by[user]
        for n in range(data.starts[user], data.starts[user + 1]):
            item = data.items[n]
            residual = data.residuals[n] - own * owed[item]
            weighted = data.precisions[n] * of_items[item]
            data.residuals[n] = residual
            curvature += weighted * of_items[item]
            slope += weighted * residual
        users.scratch[0, user], users.scratch[1, user] = curvature, slope


@subroutine
def _sum_by_item(data: Observed, items: Side, of_users: Array, owed: Array, by: Array) -> None:
    """First takes from the residuals what the users' last change left `owed`, times `by`."""
    curvatures, slopes = items.scratch[0], items.scratch[1]
    curvatures[:] = 0
    slopes[:] = 0
    for user in range(len(of_users)):
        own, change = of_users[user], owed[user]
        for n in range(data.starts[user], data.starts[user + 1]):
            item = data.items[n]
            residual = data.residuals[n] - change * by[item]
            weighted = data.precisions[n] * own
            data.residuals[n] = residual
            curvatures[item] += weighted * own
            slopes[item] += weighted * residual


@kernel
def sweep(
    data: Observed,
    users: Side,
    items: Side,
    by_user: Draws,
    by_item: Draws,
    gamma: float,
    ones: Array,
) -> float:
    """Draws every unknown once, and returns the precision of the noise."""
    overall = _sample_noise(data, users, items, by_user, by_item, gamma)
    user_changes, item_changes = users.scratch[2], items.scratch[2]
    item_changes[:] = 0
    of_users = ones[: len(user_changes)]
    for factor in range(len(users.values)):
        of_items = items.values[factor] if factor else ones
        _sum_by_user(data, users, of_items, item_changes, of_users)
        _sample_weights(users, by_user, factor)
        if factor:
            of_users = users.values[factor]
        _sum_by_item(data, items, of_users, user_changes, of_items)
        _sample_weights(items, by_item, factor)
    _sum_by_user(data, users, ones, item_changes, of_users)
    return overall
