"""Items as people know them: by id or title, with the reasons for a list, and by tag."""

import logging
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from tenfold.config.project import Project
from tenfold.errors import DataError
from tenfold.models.recommenders import Recommender
from tenfold.models.recommenders.base import require_number
from tenfold.models.recommenders.ids import Ids, as_list
from tenfold.models.recommenders.interactions import Profiles
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.lists import as_lists
from tenfold.problems.recommendation.tags import load_tags
from tenfold.registry.current import current_run, read_registry
from tenfold.registry.records import open_history
from tenfold.store.ingested import Ingested

log = logging.getLogger(__name__)
_MOST_REASONS = 3
_POPULAR = "among all users' favourites"


class Catalogue:
    """A run's items. A title does for an id if only one item has it."""

    def __init__(self, ids: Ids, titles: pd.Series) -> None:
        self._ids, self._titles = ids, titles.array
        self._has_titles = bool(titles.notna().any())
        unique = titles.dropna().str.casefold().drop_duplicates(keep=False)
        self._by_title = dict(zip(unique.tolist(), unique.index.tolist(), strict=True))

    def codes(self, items: Hashable | Iterable[Hashable]) -> Array:
        """-1, and a warning, for those that are unknown."""
        wanted = as_list(items)
        codes = self._find(wanted)
        _warn_of([wanted[place] for place in np.flatnonzero(codes < 0)])
        return codes

    def id_of(self, item: str) -> str:
        [code] = self._find([item])
        return item if code < 0 else str(self._ids.labels[code])

    def allowed(
        self, only: Iterable[Hashable] | None, exclude: Iterable[Hashable] | None
    ) -> Array | None:
        """A mask of the items. Excluding a title excludes every item that has it."""
        if only is None and exclude is None:
            return None
        allowed = np.ones(len(self._ids), bool) if only is None else self._named(only)
        return allowed if exclude is None else allowed & ~self._named(exclude)

    def name(self, code: int) -> str:
        return str(self._ids.labels[code] if pd.isna(self._titles[code]) else self._titles[code])

    def with_titles(self, table: pd.DataFrame) -> pd.DataFrame:
        """From a table whose `item` holds codes."""
        codes = table["item"].to_numpy()
        table = table.assign(item=self._ids.labels[codes])
        if self._has_titles:
            table.insert(list(table).index("item") + 1, "title", self._titles[codes])
        return table

    def _find(self, items: list[Hashable]) -> Array:
        codes = self._ids.codes(items)
        for place in np.flatnonzero(codes < 0):
            codes[place] = self._by_title.get(str(items[place]).casefold(), -1)
        return codes

    def _named(self, items: Iterable[Hashable]) -> Array:
        wanted = as_list(items)
        codes = self._ids.codes(wanted)
        others = pd.Index([str(wanted[place]) for place in np.flatnonzero(codes < 0)], dtype="str")
        named = np.isin(np.arange(len(self._ids)), codes)
        if len(others):
            titles = pd.Index(self._titles, dtype="str").str.casefold()
            named |= titles.isin(others.str.casefold())
            _warn_of(others[~others.str.casefold().isin(titles)].tolist())
        return named


def _warn_of(unknown: list[Hashable]) -> None:
    if unknown:
        log.warning("%d unknown items were left out, such as %r", len(unknown), unknown[0])


def reasons(
    model: Recommender, profiles: Profiles, lists: pd.DataFrame, catalogue: Catalogue
) -> list[str]:
    """For each row of the lists, the users or items behind it."""
    found: list[list[str]] = [
        ["had before"] if each == "repeat" else [] for each in lists["source"]
    ]
    for row, own in lists[lists["source"] == "personal"].groupby("row")["item"]:
        ids, weights = model.evidence(profiles[[row]], own.to_numpy())
        strongest = as_lists(weights).query(f"rank <= {_MOST_REASONS} and score > 0")
        for place, _, code, weight in strongest.itertuples(index=False):
            name = catalogue.name(code) if ids.side == "item" else f"user {ids.labels[code]}"
            found[own.index[place]].append(f"{name} ({weight:.2g})")
    return ["; ".join(each) or _POPULAR for each in found]


def explore_tag(project: Project, name: str, tag: str, n: int) -> dict[str, pd.DataFrame]:
    """Similar `tags`, and the tag's `links`. It needs no model, so a check is enough."""
    require_number("n", n, least=1, whole=True)
    history = open_history(project, name)
    ingested = (run for run in history.newest_first() if "ingest" in run.stages)
    run = current_run(history) if read_registry(history).current else next(ingested, None)
    stage = history.stage(run, "ingest").view(Ingested) if run else None
    tags = load_tags(stage) if stage and stage.about.kind == "ratings" else None
    if stage is None or tags is None:
        raise DataError(f"{name} has no tags.")
    tag = tags.find(tag)
    links = tags.links(tag, n)
    if (items := stage.items) is not None and items["title"].notna().any():
        links.insert(2, "title", links["item"].map(items.set_index("item")["title"]))
    return {"tags": tags.similar(tag, n), "links": links}
