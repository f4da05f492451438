"""Counting recent events for more."""

import numpy as np

from tenfold.models.recommenders.interactions import Interactions
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.products import lengths, row_of_entries

_HALF_LIFE = 0.1  # of the time that the data spans
_PRIOR_USERS = 5


def freshness(data: Interactions) -> Array:
    """For each entry, 1 if it is the latest, and half as much for each half-life before."""
    if data.times is None or not (span := np.ptp(data.times)):
        return np.ones(data.matrix.nnz)
    return 0.5 ** ((data.times.max() - data.times) / (_HALF_LIFE * span))


def trends(data: Interactions) -> Array:
    """Each item's share of recent events over its share of all, shrunk towards 1."""
    fresh = freshness(data)
    recent = np.bincount(data.matrix.indices, fresh / fresh.mean(), len(data.items))
    return (recent + _PRIOR_USERS) / (data.popularity + _PRIOR_USERS)


def places_from_latest(data: Interactions) -> Array:
    """For each entry, how many of its user's came later. Those of one moment share a place."""
    if data.times is None:
        return np.zeros(data.matrix.nnz)
    rows = row_of_entries(data.matrix)
    order = np.lexsort((-data.times, rows))
    times = data.times[order]
    is_first = np.append(True, (times[1:] != times[:-1]) | (rows[1:] != rows[:-1]))
    firsts = np.maximum.accumulate(np.where(is_first, np.arange(len(rows)), 0))
    places = np.empty(len(rows))
    places[order] = firsts - np.repeat(data.matrix.indptr[:-1], lengths(data.matrix))
    return places
