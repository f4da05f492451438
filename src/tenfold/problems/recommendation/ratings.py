"""The rows of a preprocess stage, as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tenfold.models.recommenders.ids import Ids
from tenfold.models.recommenders.interactions import Interactions
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.products import from_lengths
from tenfold.problems.design import Design
from tenfold.problems.loading import last_loaded
from tenfold.store.stages import Stage


@dataclass(frozen=True)
class Ratings:
    """One row for each pair, in order of the user's code and then the item's."""

    stage: Stage
    design: Design
    users: Ids
    items: Ids
    titles: Any  # by item
    user: Array
    item: Array
    rating: Array | None

    def __len__(self) -> int:
        return len(self.user)

    @cached_property
    def folds(self) -> pd.DataFrame:
        return self.stage.table("folds")

    def interactions(self, rows: Array | slice = slice(None)) -> Interactions:
        items, scale = self.item[rows], self.design.details["scale"]
        values = np.ones(len(items)) if self.rating is None else self.rating[rows]
        counts = np.bincount(self.user[rows], minlength=len(self.users))
        matrix = from_lengths(counts, items, values, len(self.items))
        return Interactions(self.users, self.items, matrix, scale and tuple(scale))


@last_loaded
def load_ratings(prepared: Stage) -> Ratings:
    features, items = prepared.table("features"), prepared.table("items")
    user, item, *rating = (column.to_numpy(copy=True) for _, column in features.items())
    return Ratings(
        prepared,
        prepared.facts(Design),
        Ids("user", pd.Index(prepared.table("users")["user"])),
        Ids("item", pd.Index(items["item"])),
        items["title"].array,
        user,
        item,
        rating[0] if rating else None,
    )
