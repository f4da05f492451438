"""Two runs' pairs side by side, and their models fitted again without the same few.

A hash of user and item picks one pair in five, the same pairs in both files.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.models.recommenders.ids import Ids
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.comparison import IncomparableError
from tenfold.problems.recommendation.catalogue import FOR_THE_FUTURE
from tenfold.problems.recommendation.fitting import chosen_params, fit, restore
from tenfold.problems.recommendation.lists import Lister
from tenfold.problems.recommendation.ratings import Ratings, load_ratings
from tenfold.problems.results import Candidate

_FEWEST_PAIRS_TO_HASH = 500
_FEWEST_ITEMS_TO_TELL, _UNRELATED = 100, 0.15


@dataclass(frozen=True)
class Version:
    """One run's model and pairs. The arrays have a value for each pair."""

    candidate: Candidate
    role: str
    ratings: Ratings
    twins: Array  # the same pair's place in the other run, or -1
    held: Array

    def stored(self) -> Lister:
        return restore(self.ratings, self.candidate.trained, self.candidate.plan, self.role)

    def fitted_on(self, ratings: Ratings, *, forward: bool = False) -> Lister:
        if not len(ratings.had()):
            raise IncomparableError("there are too few pairs.")
        params = chosen_params(self.candidate.trained, self.role)
        params = {k: v for k, v in params.items() if forward or k not in FOR_THE_FUTURE}
        return fit(ratings, self.candidate.plan, self.role, params)


def versions(role: str, reference: Candidate, challenger: Candidate) -> tuple[Version, Version]:
    before, after = load_ratings(reference.prepared), load_ratings(challenger.prepared)
    _require_the_same_items(before, after)
    old, new = _pair_hashes(before, after), _pair_hashes(after, after)
    # A small file may have no pair in the first fifth of the hashes' range.
    small = len(new) < _FEWEST_PAIRS_TO_HASH
    limit = np.sort(new)[len(new) // 5] if small else np.uint64(2**64 // 5)
    in_new, in_old = pd.Index(new).get_indexer(old), np.full(len(new), -1)
    in_old[in_new[in_new >= 0]] = np.flatnonzero(in_new >= 0)
    return (
        Version(reference, role, before, in_new, old <= limit),
        Version(challenger, role, after, in_old, new <= limit),
    )


def still_known(old: Version, new: Version) -> Array:
    """The old pairs that the new model can know of: its items, and users who kept most pairs."""
    before = old.ratings
    kept = np.bincount(before.user, old.twins >= 0, len(before.users))
    has_item = new.ratings.items.codes(before.items.labels) >= 0
    return (2 * kept >= before.counts())[before.user] & has_item[before.item]


def _require_the_same_items(before: Ratings, after: Ratings) -> None:
    """Renumbered items make a good model of the wrong things, but popularity gives them away."""
    places = before.items.codes(after.items.labels)
    if not (shared := places >= 0).any():
        raise IncomparableError("none of the items is the same.")
    was, now = (np.bincount(each.item, minlength=len(each.items)) for each in (before, after))
    was, now = was[places[shared]].clip(min=1), now[shared].clip(min=1)
    # Counts with no more than twice the spread of chance say nothing of the items.
    telling = len(was) >= _FEWEST_ITEMS_TO_TELL and all(n.var() > 2 * n.mean() for n in (was, now))
    if (
        telling
        and 2 * now.sum() > len(after)
        and np.corrcoef(np.log(was), np.log(now))[0, 1] < _UNRELATED
    ):
        raise IncomparableError("the ids seem to name other items now; other ones are popular.")


def _pair_hashes(ratings: Ratings, spelt_as: Ratings) -> Array:
    users, items = _hashes(ratings.users, spelt_as.users), _hashes(ratings.items, spelt_as.items)
    return pd.util.hash_array(users[ratings.user] * np.uint64(3) + items[ratings.item])


def _hashes(ids: Ids, spelt_as: Ids) -> Array:
    codes = spelt_as.codes(ids.labels)
    return pd.util.hash_array(np.where(codes >= 0, spelt_as.texts[codes], ids.texts).astype(object))
