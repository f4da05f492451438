"""Finding which rows of two files are the same rows, even after edits and reordering."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.evaluation.splits import Integers, Mask
from tenfold.problems.tabular.schema import as_text

Hashes = NDArray[np.uint64]
_NEARLY_ALL = 0.99
_PAIRS_TO_JUDGE = 2_000


@dataclass(frozen=True)
class Rows:
    """A file's rows as hashes. Both files list the same columns in the same order."""

    features: Hashes  # columns x rows
    identifiers: Hashes
    labels: Hashes


@dataclass(frozen=True)
class Pairs:
    old: Integers
    new: Integers
    exact: Mask  # whether every feature is equal
    certain: Mask  # and no other row of either file has those features


def hash_columns(frame: pd.DataFrame) -> Hashes:
    hashes = np.empty((frame.shape[1], len(frame)), np.uint64)
    for place, (_, column) in enumerate(frame.items()):
        # An odd factor for each column, so that a row's sum depends on which value is where.
        hashes[place] = _hash_values(column) * np.uint64(2 * place + 1)
    return pd.util.hash_array(hashes.ravel()).reshape(hashes.shape)


def _hash_values(column: pd.Series) -> Hashes:
    if column.dtype.kind in "iuf":
        return pd.util.hash_array(column.to_numpy(float, na_value=np.nan) + 0.0) + np.uint64(1)
    labels = pd.Categorical(column)
    hashes = pd.util.hash_array(np.array(as_text(labels.categories), object))
    return np.append(hashes, np.uint64(1))[labels.codes]


def match_rows(old: Rows, new: Rows) -> Pairs:
    old_keys, new_keys = old.features.sum(axis=0), new.features.sum(axis=0)
    partner = np.full(len(new_keys), -1)
    for keys in ((old_keys + old.labels, new_keys + new.labels), (old_keys, new_keys)):
        old_rows, new_rows = _pair_free_rows(*keys, partner)
        partner[new_rows] = old_rows
    exact = partner >= 0
    for keys in _keys_of_edited_rows(old, new, old_keys, new_keys):
        if (partner >= 0).sum() == min(len(old_keys), len(new_keys)):
            break
        old_rows, new_rows = _pair_free_rows(*keys, partner)
        if _alike(old, new, old_rows, new_rows) and all(map(_nearly_unique, keys)):
            partner[new_rows] = old_rows
    paired = np.flatnonzero(partner >= 0)
    alone = _unrepeated(old_keys)[partner[paired]] & _unrepeated(new_keys)[paired]
    return Pairs(partner[paired], paired, exact[paired], exact[paired] & alone)


def _keys_of_edited_rows(
    old: Rows, new: Rows, old_keys: Hashes, new_keys: Hashes
) -> Iterator[tuple[Hashes, Hashes]]:
    """An identifier, the place in the file, or all features but one."""
    yield from zip(old.identifiers, new.identifiers, strict=True)
    yield np.arange(len(old_keys), dtype=np.uint64), np.arange(len(new_keys), dtype=np.uint64)
    for old_column, new_column in zip(old.features, new.features, strict=True):
        yield old_keys - old_column, new_keys - new_column


def _pair_free_rows(old: Hashes, new: Hashes, partner: Integers) -> tuple[Integers, Integers]:
    """Among rows with no partner yet, pairs a key's nth row in each file."""
    free_old = np.flatnonzero(np.bincount(partner + 1, minlength=len(old) + 1)[1:] == 0)
    free_new = np.flatnonzero(partner < 0)
    found = pd.Index(_numbered(old[free_old])).get_indexer(_numbered(new[free_new]))
    return free_old[found[found >= 0]], free_new[found >= 0]


def _numbered(keys: Hashes) -> Hashes:
    if _unrepeated(keys).all():
        return keys
    turn = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
    return keys + turn * np.uint64(0x9E3779B97F4A7C15)


def _unrepeated(keys: Hashes) -> Mask:
    return ~pd.Index(keys).duplicated(keep=False)


def _nearly_unique(keys: Hashes) -> bool:
    return bool(_unrepeated(keys).mean() >= _NEARLY_ALL)


def _alike(old: Rows, new: Rows, old_rows: Integers, new_rows: Integers) -> bool:
    """Whether paired rows share far more values than neighbours do. Row numbers may be reused."""
    if not len(old_rows):
        return False
    step = 1 + len(old_rows) // _PAIRS_TO_JUDGE
    old_rows, values = old_rows[::step], new.features[:, new_rows[::step]]
    shared = (old.features[:, old_rows] == values).mean()
    by_chance = (old.features[:, old_rows - 1] == values).mean()
    return bool(shared > by_chance + (1 - by_chance) / 3)
