"""Tags: each is the set of links that anyone gave it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.errors import DataError
from tenfold.models.recommenders import ItemKNN
from tenfold.store.ingested import Ingested


@dataclass(frozen=True)
class Tags:
    uses: pd.DataFrame  # `item`, `tag`, and the number of `users` who joined them
    model: ItemKNN

    def find(self, wanted: str) -> str:
        """The tag as it is spelt, or else the only one that differs just in case."""
        known = self.model.ids.texts
        found = [wanted] if wanted in known else known[known.str.casefold() == wanted.casefold()]
        if len(found) != 1:
            raise DataError(f"unknown tag {wanted!r}.", suggest(wanted, known))
        return str(found[0])

    def similar(self, tag: str, n: int) -> pd.DataFrame:
        """By the Tanimoto similarity of their links."""
        return self.model.similar(tag, n).rename(columns={"item": "tag"})

    def links(self, tag: str, n: int) -> pd.DataFrame:
        links = self.uses[self.uses["tag"] == tag].nlargest(n, "users")
        return links.assign(rank=np.arange(len(links)) + 1)[["rank", "item", "users"]]


def load_tags(ingested: Ingested) -> Tags | None:
    if "tags" not in ingested.about.columns:
        return None
    rows = ingested.frame(["user", "item", "tags"]).explode("tags").dropna()
    if rows.empty:
        return None
    rows = rows.rename(columns={"tags": "tag"}).astype({"tag": "str"}).drop_duplicates()
    uses = rows.groupby(["item", "tag"], observed=True).size().reset_index(name="users")
    pairs = uses.rename(columns={"item": "user", "tag": "item"})
    # With ratings, ItemKNN builds no table of all neighbours, which one query does not need.
    model = ItemKNN("jaccard", center=None).fit(pairs.assign(rating=1.0))
    return Tags(uses.astype({"item": "str"}), model)
