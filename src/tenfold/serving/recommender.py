"""Lists and neighbours from a data set's current recommenders. Loads little, to answer quickly."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.project import Project
from tenfold.errors import ConfigError, DataError
from tenfold.models.recommenders import ItemKNN, Recommender, UserKNN
from tenfold.models.recommenders.base import require_number
from tenfold.models.recommenders.interactions import Profiles
from tenfold.models.recommenders.lists import as_lists
from tenfold.problems.recommendation.catalogue import PREDICTOR, RANKER
from tenfold.problems.recommendation.fitting import load_model
from tenfold.problems.recommendation.ratings import load_ratings
from tenfold.problems.recommendation.tags import load_tags
from tenfold.registry.current import current_run, read_registry
from tenfold.registry.records import open_history

log = logging.getLogger(__name__)
_MOST_REASONS = 3


class Current:
    """The current run of a data set of ratings."""

    def __init__(self, project: Project, name: str) -> None:
        self._history = open_history(project, name)
        self._run = current_run(self._history)
        if self._run.summary.data and self._run.summary.data.kind != "ratings":
            raise ConfigError(f"{name} is a table, not ratings.", f"Use `tenfold predict {name}`.")
        self._ratings = load_ratings(self._history.stage(self._run, "preprocess"))

    def model(self, name: str | None, *, by_rating: bool) -> Recommender:
        """By default the ranker. A model that has only the other role is used in that."""
        role = (PREDICTOR if by_rating else RANKER).name
        if by_rating and self._ratings.rating is None:
            raise ConfigError(f"{self._history.name} has no ratings to order a list by.")
        plans = {plan.name: plan for plan in self._run.summary.models}
        name = name or next(each.model for each in self._run.summary.winners if each.role == role)
        if name not in plans:
            raise ConfigError(f"Run {self._run.id} has no model {name!r}.", suggest(name, plans))
        if by_rating and role not in plans[name].roles:
            raise ConfigError(f"The model {name} predicts no ratings.")
        role = role if role in plans[name].roles else PREDICTOR.name
        trained = self._history.stage(self._run, f"train/{name}")
        return load_model(self._ratings.stage, trained, plans[name], role).set_params(n_jobs=None)

    def newcomer(self, model: Recommender, path: Path) -> Profiles:
        from tenfold.readers.own_ratings import read_own_ratings

        own = read_own_ratings(path, self._ratings.design.details["scale"])
        if model.data.scale and "rating" not in own:
            raise DataError(f"{path.name} has no `rating` column, which this model needs.")
        own = own.assign(item=list(map(self._item, own["item"]))).drop_duplicates(
            "item", keep="last"
        )
        if len(unknown := own["item"][self._ratings.items.codes(own["item"]) < 0]):
            log.warning("%d unknown items were left out, such as %r", len(unknown), unknown.iloc[0])
        return model.data.newcomer(own)

    def lists(self, model: Recommender, profiles: Profiles, n: int, explain: bool) -> pd.DataFrame:
        lists = model.top(profiles, n)
        if explain:
            lists["because"] = [
                reason
                for row, items in lists.groupby("row")["item"]
                for reason in self._reasons(model, profiles[[row]], items.to_numpy())
            ]
        codes = profiles.codes[lists.pop("row")]
        if (profiles.codes >= 0).all():
            lists.insert(0, "user", self._ratings.users.labels[codes])
        return self._with_titles(lists.assign(item=self._ratings.items.labels[lists["item"]]))

    def similar(self, side: str, wanted: str, n: int, similarity: str) -> pd.DataFrame:
        """Ratings are centred, as for predicting, except for the measures that are not angles."""
        center = "baseline" if similarity in ("tanimoto", "cosine") else None
        data = self._ratings.interactions()
        model = (UserKNN if side == "user" else ItemKNN)(
            similarity, center=center if data.scale else None
        )
        found = model.fit(data.as_explicit()).similar(
            self._item(wanted) if side == "item" else wanted, n
        )
        return self._with_titles(found) if side == "item" else found

    def _reasons(self, model: Recommender, profile: Profiles, items: Any) -> list[str]:
        ids, weights = model.evidence(profile, items)
        strongest = as_lists(weights).query(f"rank <= {_MOST_REASONS} and score > 0")
        reasons: list[list[str]] = [[] for _ in items]
        for row, _, code, weight in strongest.itertuples(index=False):
            title = self._ratings.titles[code] if ids.side == "item" else f"user {ids.labels[code]}"
            reasons[row].append(f"{ids.labels[code] if pd.isna(title) else title} ({weight:.2g})")
        return ["; ".join(each) or "among all users' favourites" for each in reasons]

    def _item(self, text: str) -> str:
        """An id or, failing that, the id of the one item with that title."""
        return (
            text if text in self._ratings.items.texts else self._by_title.get(text.casefold(), text)
        )

    @cached_property
    def _by_title(self) -> dict[str, str]:
        titles = pd.Series(self._ratings.titles, self._ratings.items.texts).dropna().str.casefold()
        return {title: item for item, title in titles.drop_duplicates(keep=False).items()}

    def _with_titles(self, table: pd.DataFrame) -> pd.DataFrame:
        if not np.all(pd.isna(self._ratings.titles)):
            titles = self._ratings.titles[self._ratings.items.codes(table["item"])]
            table.insert(list(table).index("item") + 1, "title", titles)
        return table


def explore_tag(project: Project, name: str, tag: str, n: int) -> dict[str, pd.DataFrame]:
    """Similar `tags`, and the tag's `links`. It needs no model, so a check is enough."""
    require_number("n", n, least=1, whole=True)
    history = open_history(project, name)
    ingested = (run for run in history.newest_first() if "ingest" in run.stages)
    run = current_run(history) if read_registry(history).current else next(ingested, None)
    stage = history.stage(run, "ingest") if run else None
    tags = load_tags(stage) if stage and stage.manifest.facts["kind"] == "ratings" else None
    if stage is None or tags is None:
        raise DataError(f"{name} has no tags.")
    tag = tags.find(tag)
    links = tags.links(tag, n)
    if stage.has("items"):
        links.insert(2, "title", links["item"].map(stage.table("items").set_index("item")["title"]))
    return {"tags": tags.similar(tag, n), "links": links}
