"""The pairs of a preprocess stage, or some of them, as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tenfold.models.recommenders import liking
from tenfold.models.recommenders.ids import Ids
from tenfold.models.recommenders.interactions import Interactions
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.products import from_lengths
from tenfold.problems.loading import last_loaded
from tenfold.problems.recommendation.results import Details, PreparedRatings
from tenfold.store.stages import Stage


@dataclass(frozen=True)
class Events:
    """Each time that a pair came about, in order of pair and then of time."""

    pair: Array
    time: Array
    weight: Array

    def __getitem__(self, rows: Array) -> "Events":
        return Events(self.pair[rows], self.time[rows], self.weight[rows])


@dataclass(frozen=True)
class Ratings:
    """One row for each pair, in order of the user's code and then the item's."""

    details: Details
    users: Ids
    items: Ids
    place: Array  # among the stored pairs
    user: Array
    item: Array
    rating: Array | None = None
    weight: Array | None = None
    time: Array | None = None  # the latest, in seconds since 1970
    events: Events | None = None
    user_side: pd.DataFrame | None = None
    item_side: pd.DataFrame | None = None  # with the `pair` that gave a tag, or -1

    def __len__(self) -> int:
        return len(self.user)

    def __getitem__(self, rows: Array) -> "Ratings":
        """The pairs of a mask."""
        events = self.events and self.events[rows[self.events.pair]]
        return replace(
            self,
            place=self.place[rows],
            user=self.user[rows],
            item=self.item[rows],
            rating=None if self.rating is None else self.rating[rows],
            weight=None if self.weight is None else self.weight[rows],
            time=None if self.time is None else self.time[rows],
            events=events and replace(events, pair=(np.cumsum(rows) - 1)[events.pair]),
        )

    @property
    def moments(self) -> Array:
        """The time of every event."""
        assert self.time is not None
        return self.events.time if self.events else self.time

    def during(self, start: float, stop: float) -> "Ratings":
        """The pairs as they would be if only the events from `start` until `stop` were known."""
        within = (self.moments >= start) & (self.moments < stop)
        if self.events is None:
            return self[within]
        events, latest = self.events[within], np.full(len(self), -np.inf)
        np.maximum.at(latest, events.pair, events.time)
        weight = np.bincount(events.pair, events.weight, len(self))
        return replace(self, weight=weight, time=latest, events=events)[weight > 0]

    def had(self) -> "Ratings":
        """What users have, as lists see it. An amount is a weight, and 0 is "has not"."""
        if not self.details.amounts or self.rating is None:
            return self
        return replace(self, rating=None, weight=self.rating)[self.rating > 0]

    def liked(self) -> Array:
        """A mask of the pairs. With no rating, to have an item is to like it."""
        if self.rating is None or self.details.scale is None:
            return np.ones(len(self), bool)
        return liking.is_liked(self.rating, self.details.scale)

    def counts(self) -> Array:
        return np.bincount(self.user, minlength=len(self.users))

    def keys(self) -> Array:
        """A number for each pair, in rising order."""
        return self.key_of(self.user, self.item)

    def key_of(self, user: Array, item: Array) -> Array:
        return user.astype(np.int64) * (len(self.items) + 1) + item  # an item may be -1

    @cached_property
    def interactions(self) -> Interactions:
        values = np.ones(len(self)) if self.rating is None else self.rating
        matrix = from_lengths(self.counts(), self.item, values, len(self.items))
        scale = None if self.rating is None else self.details.scale
        known = self.weight, self.time, self.user_side, self._own_item_side()
        return Interactions(self.users, self.items, matrix, scale, *known)

    def _own_item_side(self) -> pd.DataFrame | None:
        """Without the tags of other pairs, which may be the ones under test."""
        if self.item_side is None or not (tagged := self.item_side["pair"] >= 0).any():
            return self.item_side
        return self.item_side[~tagged | self.item_side["pair"].isin(self.place)]


def as_ratings(
    details: Details, users: Ids, items: Ids, features: pd.DataFrame, events: pd.DataFrame | None
) -> Ratings:
    columns = {name: column.to_numpy(copy=True) for name, column in features.items()}
    log = None if events is None else Events(*(column.to_numpy() for _, column in events.items()))
    places = np.arange(len(features), dtype=np.int32)
    return Ratings(details, users, items, places, **columns, events=log)


def read_ratings(prepared: Stage) -> Ratings:
    stage = prepared.view(PreparedRatings)
    users, items = (
        Ids("user", pd.Index(stage.users["user"])),
        Ids("item", pd.Index(stage.items["item"])),
    )
    ratings = as_ratings(Details.of(stage.design), users, items, stage.features, stage.events)
    return replace(ratings, user_side=stage.user_side, item_side=stage.item_side)


load_ratings = last_loaded(read_ratings)
