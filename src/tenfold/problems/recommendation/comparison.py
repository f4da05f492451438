"""Comparing two runs' recommenders on both runs' data.

A hash of user and item picks one pair in five, the same pairs in any file. Both models are fitted
again without those, each on its own data, and scored on them. The unit is the user.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.evaluation.protocols import Role
from tenfold.models.recommenders import Recommender
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.comparison import Comparison, IncomparableError
from tenfold.problems.recommendation.catalogue import LIST_LENGTH, PREDICTOR
from tenfold.problems.recommendation.fitting import chosen_params, fit
from tenfold.problems.recommendation.ratings import Ratings, load_ratings
from tenfold.problems.recommendation.scores import judge_lists, ranked_users
from tenfold.problems.results import Candidate

# The losses that pass, as shares of the reference's score: on the new data, and on the old, where
# a model that has rightly moved on does worse.
_TOLERANCES = {"predictor": (0.005, 0.1), "ranker": (0.02, 0.25)}
_FEWEST_PAIRS_TO_HASH = 500
_FEWEST_ITEMS_TO_TELL, _UNRELATED = 100, 0.15
_MOST_SURPRISE = 1.6  # a squared error, in variances of the old ratings


@dataclass(frozen=True)
class _Side:
    ratings: Ratings
    keys: Array
    held: Array
    model: Recommender


def compare(role: Role, reference: Candidate, challenger: Candidate) -> Comparison:
    before, after = load_ratings(reference.prepared), load_ratings(challenger.prepared)
    _require_the_same_items(before, after)
    old_keys, new_keys = _pair_keys(before), _pair_keys(after)
    old_held, new_held = _held_out(old_keys, new_keys)
    old = _refitted(reference, role, before, old_keys, old_held)
    new = _refitted(challenger, role, after, new_keys, new_held)
    # Of the old data, only what the new model can know counts: users with most of their history.
    kept = np.bincount(before.user, pd.Index(old_keys).isin(new_keys))
    still_there = (2 * kept >= np.bincount(before.user))[before.user]
    still_there &= (after.items.codes(before.items.labels) >= 0)[before.item]
    gains, margins = [], []
    merits = _negative_errors if role.name == PREDICTOR.name else _list_scores
    tests = (after, new.held), (before, old.held & still_there)
    for (home, test), tolerance in zip(tests, _TOLERANCES[role.name], strict=True):
        theirs, ours = (
            merits(s.model, home, test) if test.any() else np.empty(0) for s in (old, new)
        )
        gains.append(ours - theirs)
        margins.append(tolerance * float(abs(theirs.mean())) if len(theirs) else 0.0)
    on_new, on_old = margins
    if role.name != PREDICTOR.name:
        return Comparison(gains[0], gains[1], np.empty(0), 0, f"nDCG@{LIST_LENGTH}", on_new, on_old)
    return Comparison(
        gains[0],
        gains[1],
        *_relabelled(old, new),
        "squared error",
        on_new,
        on_old,
        _fit_of_additions(old, new),
    )


def _refitted(stored: Candidate, role: Role, ratings: Ratings, keys: Array, held: Array) -> _Side:
    params = chosen_params(stored.trained, role.name)
    return _Side(ratings, keys, held, fit(ratings, ~held, stored.plan, role.name, params))


def _require_the_same_items(before: Ratings, after: Ratings) -> None:
    """Renumbered items make a good model of the wrong things, but popularity gives them away."""
    places = before.items.codes(after.items.labels)
    if not (shared := places >= 0).any():
        raise IncomparableError("none of the items is the same.")
    was, now = np.bincount(before.item)[places[shared]], np.bincount(after.item)[shared]
    # Counts with no more than twice the spread of chance say nothing of the items.
    telling = len(was) >= _FEWEST_ITEMS_TO_TELL and all(n.var() > 2 * n.mean() for n in (was, now))
    if (
        telling
        and 2 * now.sum() > len(after)
        and np.corrcoef(np.log(was), np.log(now))[0, 1] < _UNRELATED
    ):
        raise IncomparableError("the ids seem to name other items now; other ones are popular.")


def _pair_keys(ratings: Ratings) -> Array:
    users, items = (
        pd.util.hash_array(ids.texts.str.removesuffix(".0").to_numpy(object))
        for ids in (ratings.users, ratings.items)
    )
    return pd.util.hash_array(users[ratings.user] * np.uint64(3) + items[ratings.item])


def _held_out(old_keys: Array, new_keys: Array) -> tuple[Array, Array]:
    """The pairs with the lowest hashes. A small file may have none in the hashes' first fifth."""
    small = len(new_keys) < _FEWEST_PAIRS_TO_HASH
    limit = np.sort(new_keys)[len(new_keys) // 5] if small else np.uint64(2**64 // 5)
    if (old_keys <= limit).all():
        raise IncomparableError("the old data has too few pairs.")
    return old_keys <= limit, new_keys <= limit


def _negative_errors(model: Recommender, home: Ratings, test: Array) -> Array:
    """Each user's squared errors, scaled so that their mean is the mean over pairs."""
    assert home.rating is not None
    users = home.user[test]
    errors = np.bincount(users, (_estimates(model, home, test) - home.rating[test]) ** 2)
    errors = errors[np.bincount(users) > 0]
    return -errors * len(errors) / len(users)


def _estimates(model: Recommender, home: Ratings, test: Array) -> Array:
    users = model.data.users.codes(home.users.labels)[home.user[test]]
    items = model.data.items.codes(home.items.labels)[home.item[test]]
    return model.estimate(model.data.profiles(), users, items)[0]


def _list_scores(model: Recommender, home: Ratings, test: Array) -> Array:
    """A user whom the model does not know gets no list."""
    users = ranked_users(home.user[test])
    codes = model.data.users.codes(home.users.labels)[users]
    known, as_home = np.flatnonzero(codes >= 0), home.items.codes(model.data.items.labels)
    lists = model.top(model.data.profiles(codes[known]), LIST_LENGTH, as_home >= 0)
    lists = lists.assign(row=known[lists["row"]], item=as_home[lists["item"]])
    return judge_lists(lists, users, home, test, model).ndcg()


def _fit_of_additions(old: _Side, new: _Side) -> Array:
    """For each user with new pairs: how far the old model's error on them is within reason."""
    assert old.ratings.rating is not None and new.ratings.rating is not None
    added = ~pd.Index(new.keys).isin(old.keys)
    users = new.ratings.user[added]
    errors = (_estimates(old.model, new.ratings, added) - new.ratings.rating[added]) ** 2
    counts = np.bincount(users)
    means = np.bincount(users, errors)[counts > 0] / counts[counts > 0]
    return _MOST_SURPRISE * old.ratings.rating.var() - means


def _relabelled(old: _Side, new: _Side) -> tuple[Array, int]:
    assert old.ratings.rating is not None and new.ratings.rating is not None
    places = pd.Index(new.keys[new.held]).get_indexer(old.keys[old.held])
    shared = old.held.copy()
    shared[old.held] = places >= 0
    was, now = old.ratings.rating[shared], new.ratings.rating[new.held][places[places >= 0]]
    shared[shared] = was != now
    expected, changed = _estimates(old.model, old.ratings, shared), was != now
    return (was[changed] - expected) ** 2 - (now[changed] - expected) ** 2, len(was)
