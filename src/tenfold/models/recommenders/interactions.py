"""Who has what: the checked, encoded form of a frame of ratings."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tenfold.errors import DataError
from tenfold.models.recommenders.ids import Ids, encode
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.products import (
    from_lengths,
    lengths,
    ones_like,
    row_of_entries,
    row_sums,
)
from tenfold.models.recommenders.scales import Scale, checked_ratings


@dataclass(frozen=True)
class Profiles:
    """The users to serve: their rows of ratings, and their codes, which are -1 for newcomers."""

    ratings: csr_array
    codes: Array

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Profiles":
        return Profiles(self.ratings[rows], self.codes[rows])


@dataclass(frozen=True)
class Interactions:
    """A users x items matrix with sorted rows. A user or an item may have no entry."""

    users: Ids
    items: Ids
    matrix: csr_array  # of ones, for implicit feedback; a stored 0 is a rating
    scale: Scale | None  # None for implicit feedback
    # These two have a value for each of the matrix's entries.
    weights: Array | None = None  # how often, or how many
    times: Array | None = None  # the latest, in any unit
    user_side: pd.DataFrame | None = None  # see `side_data.describe`
    item_side: pd.DataFrame | None = None

    @cached_property
    def popularity(self) -> Array:
        return np.bincount(self.matrix.indices, minlength=len(self.items))

    def as_implicit(self) -> "Interactions":
        return replace(self, matrix=ones_like(self.matrix), scale=None) if self.scale else self

    def as_explicit(self) -> "Interactions":
        """Ones as ratings give the same similarities, with no table of all items' neighbours."""
        return replace(self, scale=self.scale or (1.0, 1.0))

    def profiles(self, codes: Array | None = None) -> Profiles:
        if codes is None:
            return Profiles(self.matrix, np.arange(len(self.users)))
        return Profiles(self.matrix[codes], codes)

    def newcomer(self, frame: pd.DataFrame) -> Profiles:
        """One new user, from `item` and `rating`. Items that are unknown here are left out."""
        require_columns(frame, "item", *(["rating"] if self.scale else []))
        own = from_frame(frame.assign(user=0), self.scale, implicit=not self.scale)
        codes = self.items.codes(own.items.labels)
        order = np.argsort(codes)[(codes < 0).sum() :]
        if not len(order):
            raise DataError(f"None of the newcomer's {len(codes):,} items is in the training data.")
        counts = np.array([len(order)])
        row = from_lengths(counts, codes[order], own.matrix.data[order], len(self.items))
        return Profiles(row, np.array([-1]))


def require_columns(frame: Any, *names: str) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise DataError(f"Give a DataFrame with the columns {', '.join(names)}.")
    for name in names:
        if name not in frame:
            found = ", ".join(map(str, frame.columns))
            raise DataError(f"There is no column {name!r} among {found}.", "Rename yours.")


def from_frame(
    frame: pd.DataFrame, scale: Scale | None, *, implicit: bool, events: bool = False
) -> Interactions:
    """Refuses a missing or off-scale rating, and warns of repeated pairs.

    With `events` it keeps the times and, where there are no ratings, adds repeats up as weights.
    """
    require_columns(frame, "user", "item")
    if frame.empty:
        raise DataError("There are no ratings to learn from.")
    (users, rows), (items, columns) = encode("user", frame["user"]), encode("item", frame["item"])
    ratings = weights = times = None
    if "rating" in frame:
        ratings, scale = checked_ratings(frame["rating"], scale)
    kept = latest_rows(rows, columns, (len(users), len(items)), frame.get("time"))
    if events and "time" in frame:
        times = in_seconds(frame["time"])[kept.data]
    if events and ratings is None:
        weights = np.bincount(entries_of(kept, rows, columns), _amounts(frame))
    elif kept.nnz < len(frame):
        warnings.warn(
            f"{len(frame) - kept.nnz:,} rows repeat a (user, item) pair; the latest was kept.",
            stacklevel=4,
        )
    if implicit or ratings is None:
        return Interactions(users, items, ones_like(kept), None, weights, times)
    matrix = from_lengths(lengths(kept), kept.indices, ratings[kept.data], len(items))
    return Interactions(users, items, matrix, scale, None, times)


def _amounts(frame: pd.DataFrame) -> Array:
    if "weight" not in frame:
        return np.ones(len(frame))
    amounts = pd.to_numeric(frame["weight"], errors="coerce").to_numpy(float, na_value=np.nan)
    if not (usable := np.isfinite(amounts) & (amounts > 0)).all():
        raise DataError(
            f"{(~usable).sum():,} weights are not numbers above 0, first in row {usable.argmin()}.",
            "Drop those rows, or drop the `weight` column to count each row once.",
        )
    return amounts


def in_seconds(times: pd.Series) -> Array:
    """Since the earliest, which also stands for a missing one. Numbers keep their unit."""
    if times.dtype.kind not in "iuf":
        moments = pd.to_datetime(times, utc=True)
        times = (moments - moments.min()).dt.total_seconds()
    return (times - times.min()).to_numpy(float, na_value=0.0)


def entries_of(matrix: csr_array, rows: Array, columns: Array) -> Array:
    """The place of each pair among the entries of a matrix that has them all."""
    width = np.int64(matrix.shape[1])
    return (row_of_entries(matrix) * width + matrix.indices).searchsorted(rows * width + columns)


def latest_rows(
    rows: Array, columns: Array, shape: tuple[int, int], times: pd.Series | None
) -> csr_array:
    """A matrix of the row number of each pair's latest entry: by time, then by place."""
    places = np.arange(len(rows), dtype=np.int32)
    # Two counting sorts, which keep a pair's entries in order and never add them up.
    by_column = from_lengths(np.ones(len(rows), np.int32), columns, places, shape[1]).tocsc()
    found = csr_array((by_column.data, rows[by_column.data], by_column.indptr), shape[::-1])
    found = found.T.tocsr()
    last = np.append(found.indices[1:] != found.indices[:-1], True)
    last[found.indptr[1:] - 1] = True
    if last.all():
        return found
    entries = found.data
    if times is not None:
        pair = np.cumsum(last) - last
        repeated = np.flatnonzero(np.bincount(pair)[pair] > 1)
        moments, _ = pd.factorize(times.iloc[entries[repeated]], sort=True)  # no time is -1
        entries[repeated] = entries[repeated[np.lexsort((moments, pair[repeated]))]]
    return from_lengths(row_sums(found, last), found.indices[last], entries[last], shape[1])
