"""Finding which rows of two files are the same rows, even after edits and reordering."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.evaluation.splits import Mask, Places
from tenfold.problems.tabular.hashes import Hashes, repeated

_NEARLY_ALL = 0.99
_PAIRS_TO_JUDGE = 2_000
_FEWEST_EDITS = 10
_RUN = 8  # rows in a row, which are telling even where single rows are not
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class HashedRows:
    """A file's rows. Both files list the same columns in the same order."""

    features: Hashes  # columns x rows
    identifiers: Hashes
    labels: Hashes


@dataclass(frozen=True)
class Matches:
    """For each row of one file, the place of a row in the other, or -1."""

    same: Places  # the same row, edited or not
    equal: Places  # a row with equal features: the same row if it has them, or else any other
    certain: Mask  # whether `same` rests on more than equal features that other rows have too
    copied: Mask  # whether `equal` is more than chance, so that the row is nothing new

    @property
    def edited(self) -> Mask:
        return (self.same >= 0) & (self.same != self.equal)

    @property
    def fresh(self) -> Mask:
        return (self.same < 0) & ~self.copied


def match_rows(old: HashedRows, new: HashedRows, *, copies: bool) -> tuple[Matches, Matches]:
    """The matches of the old rows, and those of the new. `copies`: equal rows are no chance."""
    old_keys, new_keys = old.features.sum(axis=0), new.features.sum(axis=0)
    telling = copies or _beyond_chance(old_keys, new_keys) or _beyond_chance(new_keys, old_keys)
    twins = np.full(len(new_keys), -1)
    for keys in ((old_keys + old.labels, new_keys + new.labels), (old_keys, new_keys)):
        old_rows, new_rows = _pair_free_rows(*keys, twins)
        twins[new_rows] = old_rows
    alone = (twins >= 0) & ~repeated(new_keys) & ~repeated(old_keys)[twins]
    same = _by_identifier(old, new, np.where(alone & telling, twins, -1))
    if same is None and (same := _by_place(old_keys, new_keys)) is None:
        same = _with_edited_rows(old, new, np.where(telling, twins, -1))
        certain = (same >= 0) & (alone | (same != twins))
    else:
        certain = same >= 0
    back = _reversed(same, len(old_keys))
    return (
        _matches(back, _reversed(twins, len(old_keys)), old_keys, new_keys, certain[back], telling),
        _matches(same, twins, new_keys, old_keys, certain, telling),
    )


def _matches(
    same: Places, twins: Places, here: Hashes, there: Hashes, certain: Mask, telling: bool
) -> Matches:
    known, first = np.unique(there, return_index=True)
    any_equal = np.append(first, -1)[pd.Index(known).get_indexer(here)]
    equal = np.where(twins >= 0, twins, any_equal)
    equal = np.where((same >= 0) & (there[same] == here), same, equal)
    return Matches(same, equal, certain & (same >= 0), (equal >= 0) & telling)


def _reversed(places: Places, rows: int) -> Places:
    back = np.full(rows, -1)
    back[places[places >= 0]] = np.flatnonzero(places >= 0)
    return back


def _beyond_chance(first: Hashes, second: Hashes) -> bool:
    """Rows that are unique in one file turn up in an unrelated file about as often as they turn
    up twice in their own (Good and Turing's estimate)."""
    keys, counts = np.unique(first, return_counts=True)
    by_chance = 2 * (counts == 2).sum() * len(second) / len(first)
    found = pd.Index(keys[counts == 1]).isin(second).sum()
    return bool(found > 2 * by_chance + 3 * np.sqrt(by_chance + 1))


def _by_identifier(old: HashedRows, new: HashedRows, twins: Places) -> Places | None:
    """None if nothing names the rows for good; a file may number its rows anew each time."""
    each = list(zip(old.identifiers, new.identifiers, strict=True))
    together = [(old.identifiers.sum(axis=0), new.identifiers.sum(axis=0))] if len(each) > 1 else []
    nobody = np.full(len(twins), -1)
    for keys in filter(lambda keys: all(map(_nearly_unique, keys)), each + together):
        old_rows, new_rows = _pair_free_rows(*keys, nobody)
        same = nobody.copy()
        same[new_rows] = old_rows
        if not len(new_rows):
            return same
        renumbered = (twins >= 0) & (same >= 0) & (same != twins)
        if renumbered.sum() <= (1 - _NEARLY_ALL) * len(new_rows) and _alike(
            old, new, old_rows, new_rows
        ):
            return same
    return None


def _by_place(old_keys: Hashes, new_keys: Hashes) -> Places | None:
    """If the files run side by side from some row on, as after appending or moving a window."""
    old_runs, new_runs = _runs(old_keys), _runs(new_keys)
    once = np.flatnonzero(~repeated(old_runs))
    found = pd.Index(old_runs[once]).get_indexer(new_runs)
    if (found >= 0).sum() < _RUN:
        return None
    shifts = once[found[found >= 0]] - np.flatnonzero(found >= 0)
    same = np.arange(len(new_keys)) + int(np.median(shifts))
    within = (same >= 0) & (same < len(old_keys))
    steady = (shifts == np.median(shifts)).mean() >= _NEARLY_ALL
    if not steady or (old_keys[same[within]] == new_keys[within]).mean() < _NEARLY_ALL:
        return None
    # In a sorted file, equal rows stand side by side whether or not they are the same rows.
    if (np.diff(new_keys) == 0).mean() > 1 / 2 and not np.array_equal(old_keys, new_keys):
        return None
    return np.where(within, same, -1)


def _runs(keys: Hashes) -> Hashes:
    runs = np.zeros(max(len(keys) - _RUN + 1, 0), np.uint64)
    for step in range(_RUN):
        runs = runs * _MIXER + keys[step : step + len(runs)]
    return runs


def _with_edited_rows(old: HashedRows, new: HashedRows, same: Places) -> Places:
    """Pairs more rows: by all features but one, and then by their place in the file."""
    old_keys, new_keys = old.features.sum(axis=0), new.features.sum(axis=0)
    equal, most = _repeats(old_keys) + _repeats(new_keys), min(len(old_keys), len(same))
    for old_column, new_column in zip(old.features, new.features, strict=True):
        if (same >= 0).sum() == most:
            return same
        keys = old_keys - old_column, new_keys - new_column
        old_rows, new_rows = _pair_free_rows(*keys, same)
        edited = old_keys[old_rows] != new_keys[new_rows]
        # Rows differ in one feature by chance too, and then they do so within a file as well.
        if edited.sum() >= _FEWEST_EDITS and _repeats(keys[1]) <= len(same) / 2:
            by_chance = sum(map(_repeats, keys)) - equal
            if edited.sum() >= _FEWEST_EDITS + 3 * by_chance:
                same[new_rows[edited]] = old_rows[edited]
    places = (np.arange(len(keys), dtype=np.uint64) for keys in (old_keys, new_keys))
    old_rows, new_rows = _pair_free_rows(next(places), next(places), same)
    if len(new_rows) >= _FEWEST_EDITS and _alike(old, new, old_rows, new_rows):
        same[new_rows] = old_rows
    return same


def _pair_free_rows(old: Hashes, new: Hashes, partner: Places) -> tuple[Places, Places]:
    """Among rows with no partner yet, pairs a key's nth row in each file."""
    free_old = np.flatnonzero(np.bincount(partner + 1, minlength=len(old) + 1)[1:] == 0)
    free_new = np.flatnonzero(partner < 0)
    found = pd.Index(_numbered(old[free_old])).get_indexer(_numbered(new[free_new]))
    return free_old[found[found >= 0]], free_new[found >= 0]


def _numbered(keys: Hashes) -> Hashes:
    if not repeated(keys).any():
        return keys
    turn = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
    return keys + turn * _MIXER


def _repeats(keys: Hashes) -> int:
    return len(keys) - len(pd.unique(keys))


def _nearly_unique(keys: Hashes) -> bool:
    return bool(1 - repeated(keys).mean() >= _NEARLY_ALL)


def _alike(old: HashedRows, new: HashedRows, old_rows: Places, new_rows: Places) -> bool:
    """Whether paired rows share far more values than neighbours do. Row numbers may be reused."""
    if not len(old_rows):
        return False
    step = 1 + len(old_rows) // _PAIRS_TO_JUDGE
    old_rows, values = old_rows[::step], new.features[:, new_rows[::step]]
    shared = (old.features[:, old_rows] == values).mean()
    by_chance = (old.features[:, old_rows - 1] == values).mean()
    return bool(shared > by_chance + (1 - by_chance) / 3)
