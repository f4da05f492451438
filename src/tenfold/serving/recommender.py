"""Lists and neighbours from one stored run of ratings. Loads little, to answer quickly."""

import threading
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.project import Project
from tenfold.errors import ConfigError, DataError
from tenfold.models.recommenders import ItemKNN, UserKNN
from tenfold.models.recommenders.ids import distinct_texts
from tenfold.models.recommenders.interactions import Profiles, require_columns
from tenfold.models.recommenders.products import one_a_row
from tenfold.problems.recommendation.catalogue import RECOMMENDERS
from tenfold.problems.recommendation.fitting import restore
from tenfold.problems.recommendation.lists import Lister
from tenfold.problems.recommendation.ratings import read_ratings
from tenfold.problems.recommendation.results import PreparedRatings
from tenfold.problems.recommendation.roles import PREDICTOR, RANKER
from tenfold.registry.current import current_run
from tenfold.registry.records import History, Run, open_history
from tenfold.serving.recommended_items import Catalogue, reasons

Items = Iterable[Hashable]


class RunRecommender:
    """One run's recommenders, in memory. It is safe to share between threads."""

    def __init__(self, history: History, run: Run) -> None:
        if run.summary.data and run.summary.data.kind != "ratings":
            name = history.name
            raise ConfigError(f"{name} is a table, not ratings.", f"Use `tenfold predict {name}`.")
        self._history, self._run = history, run
        self._plans = {plan.name: plan for plan in run.summary.models}
        self._winners = {winner.role: winner for winner in run.summary.winners}
        prepared = history.stage(run, "preprocess").view(PreparedRatings)
        self._ratings = read_ratings(prepared)
        self._catalogue = Catalogue(self._ratings.items, prepared.items["title"])
        self._listers: dict[tuple[str, str], Lister] = {}
        self._lock = threading.Lock()
        self.scale = self._ratings.details.scale
        for ids in (self._ratings.users, self._ratings.items):
            ids.codes(ids.labels[:1])  # pandas builds an index on first use, and takes no lock

    @classmethod
    def current(cls, project: Project, name: str) -> "RunRecommender":
        history = open_history(project, name)
        return cls(history, current_run(history))

    def warm_up(self) -> None:
        """Loads each role's best model and has it make a list, so that a fault shows now."""
        for role in self._winners:
            self.recommend(self._ratings.users.labels[:1], by_rating=role == PREDICTOR)
        self._lister(self._for_newcomers(), by_rating=False)

    def recommend(
        self,
        users: Hashable | Iterable[Hashable] = None,
        n: int = 10,
        *,
        model: str | None = None,
        by_rating: bool = False,
        only: Items | None = None,
        exclude: Items | None = None,
        repeats: bool | None = None,
        explain: bool = False,
    ) -> pd.DataFrame:
        """Each user's list, as `user`, `rank`, `item`, any `title`, `score` and `source`.

        A stranger's list, and the rest of a short one, is what has been popular lately. Those
        rows have the `source` "popular", and no score.

        Parameters
        ----------
        users : one id or several; None for everyone
        n : the length of a list
        model : another of the run's models than the best ranker
        by_rating : order by predicted rating, by default the best predictor's
        only, exclude : the ids or titles of the items that a list may, or may not, hold
        repeats : allow items that the user has; by default as `recommend.repeats` says
        explain : add `because`, with the users or items behind each row
        """
        lister, known = self._lister(model, by_rating=by_rating), self._ratings.users
        labels = known.labels if users is None else distinct_texts(users)
        codes = np.arange(len(known)) if users is None else known.codes(labels)
        labels = labels.where(codes < 0, known.labels[codes])
        allowed = self._catalogue.allowed(only, exclude)
        lists = lister.for_users(codes, n, allowed, repeats=self._repeats(repeats))
        if explain:
            profiles = lister.model.data.profiles(codes.clip(min=0))
            lists["because"] = reasons(lister.model, profiles, lists, self._catalogue)
        lists.insert(0, "user", labels[lists["row"]])
        return self._finished(lists, strangers=bool((codes < 0).any()))

    def recommend_for(
        self,
        ratings: pd.DataFrame,
        n: int = 10,
        *,
        model: str | None = None,
        by_rating: bool = False,
        only: Items | None = None,
        exclude: Items | None = None,
        repeats: bool | None = None,
        explain: bool = False,
    ) -> pd.DataFrame:
        """A newcomer's list, from their `item` (an id or a title) and any `rating`.

        Nothing is retrained. The other parameters are those of `recommend`.
        """
        require_columns(ratings, "item")
        name = model or (None if by_rating or "rating" not in ratings else self._for_newcomers())
        lister = self._lister(name, by_rating=by_rating)
        profile, allowed = self._profile(lister, ratings), self._catalogue.allowed(only, exclude)
        lists = lister.for_newcomer(profile, n, allowed, repeats=self._repeats(repeats))
        if explain:
            lists["because"] = reasons(lister.model, profile, lists, self._catalogue)
        return self._finished(lists, strangers=not profile.ratings.nnz)

    def knows(self, user: Hashable) -> bool:
        return bool(self._ratings.users.codes([user])[0] >= 0)

    def similar(self, side: str, wanted: str, n: int, similarity: str) -> pd.DataFrame:
        """Ratings are centred, as for predicting, except for the measures that are not angles."""
        data = self._ratings.had().interactions
        center = "baseline" if data.scale and similarity in ("tanimoto", "cosine") else None
        model = (UserKNN if side == "user" else ItemKNN)(similarity, center=center)
        model.fit(data.as_explicit())
        if side == "user":
            return model.similar(wanted, n)
        found = model.similar(self._catalogue.id_of(wanted), n)
        return self._catalogue.with_titles(found.assign(item=data.items.codes(found["item"])))

    def _lister(self, name: str | None, *, by_rating: bool) -> Lister:
        """By default the ranker. A model that has only the other role is used in that."""
        role = PREDICTOR if by_rating else RANKER
        if role not in self._winners:
            raise ConfigError(f"{self._history.name} has no ratings to order a list by.")
        name = name or self._winners[role].model
        if name not in self._plans:
            message = f"Run {self._run.id} has no model {name!r}."
            raise ConfigError(message, suggest(name, self._plans))
        plan = self._plans[name]
        if by_rating and role not in plan.roles:
            raise ConfigError(f"The model {name} predicts no ratings.")
        key = name, role if role in plan.roles else PREDICTOR
        with self._lock:
            if key not in self._listers:
                trained = self._history.stage(self._run, f"train/{name}")
                self._listers[key] = restore(self._ratings, trained, plan, key[1], n_jobs=None)
            return self._listers[key]

    def _for_newcomers(self) -> str | None:
        """A ranker that tells a like from a dislike, even if the best one does not."""
        best = self._plans[self._winners[RANKER].model]
        kinds = {plan.name: RECOMMENDERS[plan.estimator] for plan in (best, *self._plans.values())}
        fit = (name for name, kind in kinds.items() if kind.lists_by_liking and kind.personal)
        return next(fit, None) if self.scale and not self._ratings.details.amounts else None

    def _profile(self, lister: Lister, ratings: pd.DataFrame) -> Profiles:
        model, items = lister.model, self._ratings.items
        if model.data.scale and model.predicts and "rating" not in ratings:
            raise DataError("The newcomer's items have no `rating` column, which this model needs.")
        codes = self._catalogue.codes(ratings["item"])
        own = ratings.assign(item=items.labels[codes])[codes >= 0]
        own = own.drop_duplicates("item", keep="last")
        if self._ratings.details.amounts and "rating" in own and not model.data.scale:
            own = own[own["rating"] != 0].drop(columns="rating")
        if own.empty:
            return Profiles(one_a_row(np.array([-1]), len(items)), np.array([-1]))
        return model.newcomer(own)

    def _repeats(self, wanted: bool | None) -> bool:
        return self._ratings.details.repeats if wanted is None else wanted

    def _finished(self, lists: pd.DataFrame, *, strangers: bool) -> pd.DataFrame:
        """A run of format 1 gives the columns that it gave, unless a row needs its mark."""
        marked = self._ratings.details.fills_lists or strangers or "repeat" in lists["source"].array
        lists = lists.astype({"source": "str"}).drop(
            columns=["row"] if marked else ["row", "source"]
        )
        if "because" in lists and marked:
            lists["source"] = lists.pop("source")
        return self._catalogue.with_titles(lists)
