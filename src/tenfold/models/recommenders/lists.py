"""Top-N lists as frames of codes: `row`, `rank`, `item` and `score`."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tenfold.models.recommenders.interactions import Profiles
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.products import from_lengths, lengths, row_of_entries

CELLS_A_BLOCK = 2**22


def as_lists(best: csr_array) -> pd.DataFrame:
    """Each row's entries from the largest down. Ties go to the lowest code."""
    best.sort_indices()
    rows = row_of_entries(best)
    order = np.lexsort((-best.data, rows))
    ranks = np.arange(1, best.nnz + 1, dtype=np.int32) - best.indptr[rows]
    return pd.DataFrame(
        {"row": rows, "rank": ranks, "item": best.indices[order], "score": best.data[order]}
    )


def top_of_block(scores: Array, seen: csr_array, allowed: Array, n: int) -> csr_array:
    """The n best of each row of dense scores, which it overwrites. -inf marks no score."""
    scores[:, ~allowed] = -np.inf
    scores[row_of_entries(seen), seen.indices] = -np.inf
    cut = max(0, scores.shape[1] - n)
    least = np.partition(scores, cut, axis=1)[:, cut, None]
    rows, items = np.nonzero(scores >= np.maximum(least, np.finfo(float).min))
    order = np.lexsort((-scores[rows, items], rows))
    kept = order[np.arange(len(rows)) - np.searchsorted(rows, rows) < n]
    counts = np.bincount(rows[kept], minlength=len(scores))
    return from_lengths(counts, items[kept], scores[rows[kept], items[kept]], scores.shape[1])


def in_blocks(profiles: Profiles, width: int, top: Callable[[Profiles], csr_array]) -> csr_array:
    """`top` for a few users at a time, so that their dense rows of `width` stay small."""
    size = max(1, CELLS_A_BLOCK // max(1, width))
    blocks = [top(profiles[first : first + size]) for first in range(0, len(profiles), size)]
    return from_lengths(
        np.concatenate([lengths(block) for block in blocks]),
        np.concatenate([block.indices for block in blocks]),
        np.concatenate([block.data for block in blocks]),
        profiles.ratings.shape[1],
    )


def top_by_merit(merit: Array, seen: csr_array, allowed: Array, n: int) -> csr_array:
    """The n best unseen items where all users rank items alike.

    A user who has m items finds theirs among the first m + n, so no more are looked at.
    """
    order = np.flatnonzero(allowed)[np.argsort(-merit[allowed], kind="stable")]
    place_of = np.full(len(merit), len(order))
    place_of[order] = np.arange(len(order))
    reach = np.minimum(lengths(seen) + min(n, len(order)), len(order))
    starts = np.cumsum(reach) - reach
    free = np.ones(reach.sum(), bool)
    rows, places = row_of_entries(seen), place_of[seen.indices]
    free[(starts[rows] + places)[places < reach[rows]]] = False
    slots = np.flatnonzero(free)
    firsts = np.searchsorted(slots, starts)
    counts = np.minimum(np.diff(firsts, append=len(slots)), min(n, len(order)))
    picked = np.arange(counts.sum()) + np.repeat(firsts - (np.cumsum(counts) - counts), counts)
    items = order[slots[picked] - np.repeat(starts, counts)]
    return from_lengths(counts, items, merit[items].astype(float), len(merit))
