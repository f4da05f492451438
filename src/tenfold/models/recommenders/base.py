"""What all recommenders share. They follow scikit-learn's conventions without importing it."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self, overload

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from tenfold.config.mistakes import suggest
from tenfold.errors import DataError, TenfoldError
from tenfold.models.recommenders.ids import Ids
from tenfold.models.recommenders.interactions import (
    Interactions,
    Profiles,
    from_frame,
    require_columns,
)
from tenfold.models.recommenders.kernels import Array
from tenfold.models.recommenders.lists import as_lists
from tenfold.models.recommenders.products import from_lengths, lengths
from tenfold.models.recommenders.scales import Scale

Tables = dict[str, pd.DataFrame]


class ParameterError(TenfoldError, ValueError):
    """A parameter that an estimator does not have, or a value that it cannot take."""


class NotFittedError(TenfoldError, ValueError, AttributeError):
    """Like scikit-learn's, which takes too long to import for a query."""


@dataclass(eq=False, kw_only=True)
class Recommender:
    """Learns from a frame of `user`, `item` and, unless feedback is implicit, `rating`.

    A subclass gives `_learn`, `_top` and, if it `predicts`, `_estimate`. The methods that take
    `Profiles` work in codes, for the pipeline.

    Parameters
    ----------
    scale : the lowest and highest rating; by default those in the data
    n_jobs : the number of threads, by default one a core; results do not depend on it
    """

    predicts: ClassVar[bool] = False
    ranks: ClassVar[bool] = True  # whether its lists are worth scoring
    personal: ClassVar[bool] = True  # whether they differ from user to user
    lists_by_liking: ClassVar[bool] = False  # by ratings, weights and times, not only by "has seen"
    free_params: ClassVar[tuple[str, ...]] = ()  # those that can change with no refit
    scale: Scale | None = None
    n_jobs: int | None = None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        for name, value in params.items():
            if name not in known:
                message = f"{type(self).__name__} has no parameter {name!r}."
                raise ParameterError(message, suggest(name, known))
            setattr(self, name, value)
        return self

    def check_params(self) -> None:
        if self.scale is not None and not (
            np.shape(self.scale) == (2,) and self.scale[0] <= self.scale[1]
        ):
            raise ParameterError(f"`scale` must be (lowest, highest), not {self.scale!r}.")
        if not isinstance(self.n_jobs, Integral | None):
            raise ParameterError(f"`n_jobs` must be a whole number, not {self.n_jobs!r}.")

    def fit(self, ratings: pd.DataFrame | Interactions, y: pd.Series | Array | None = None) -> Self:
        """Learns from `user`, `item` and any `rating`, which scikit-learn's tools pass as `y`."""
        return self.restore(self._interactions(ratings, y), None)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def restore(self, ratings: Interactions, tables: Tables | None) -> Self:
        """Takes up the `tables_` of an earlier fit on the same ratings, in place of a refit."""
        self.check_params()
        self.data_ = ratings.as_implicit() if self._ignores_ratings() else ratings
        self.tables_ = self._learn() if tables is None else tables
        self._adopt()
        return self

    @overload
    def predict(self, pairs: pd.DataFrame, *, return_fallback: Literal[False] = False) -> Array: ...
    @overload
    def predict(
        self, pairs: pd.DataFrame, *, return_fallback: Literal[True]
    ) -> tuple[Array, Array]: ...
    def predict(
        self, pairs: pd.DataFrame, *, return_fallback: bool = False
    ) -> Array | tuple[Array, Array]:
        """The rating of each row of `user` and `item`.

        `return_fallback` adds a second array, True where there was no evidence for the pair: an
        unknown id, or no neighbour.
        """
        require_columns(pairs, "user", "item")
        users, items = self.data.users.codes(pairs["user"]), self.data.items.codes(pairs["item"])
        ratings, fallback = self.estimate(self.data.profiles(), users, items)
        return (ratings, fallback) if return_fallback else ratings

    def recommend(self, users: Hashable | Iterable[Hashable] = None, n: int = 10) -> pd.DataFrame:
        """`user`, `rank`, `item` and `score`: up to n new items for some users, or for all."""
        codes = None if users is None else pd.unique(self.data.users.known_codes(users))
        profiles = self.data.profiles(codes)
        lists = self.top(profiles, n)
        lists.insert(0, "user", self.data.users.labels[profiles.codes[lists.pop("row")]])
        return lists.assign(item=self.data.items.labels[lists["item"]])

    def recommend_for(self, ratings: pd.DataFrame, n: int = 10) -> pd.DataFrame:
        """`rank`, `item` and `score` for a newcomer, from their `item` and `rating`."""
        lists = self.top(self.newcomer(ratings), n).drop(columns="row")
        return lists.assign(item=self.data.items.labels[lists["item"]])

    def newcomer(self, ratings: pd.DataFrame) -> Profiles:
        """To a model that only lists, an item with no rating is one that the newcomer likes."""
        require_columns(ratings, "item")
        if self.data.scale and not self.predicts and "rating" not in ratings:
            ratings = ratings.assign(rating=self.data.scale[1])
        return self.data.newcomer(ratings)

    @property
    def data(self) -> Interactions:
        if not hasattr(self, "data_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.", "Call `fit`.")
        return self.data_

    @property
    def orders_by_rating(self) -> bool:
        """Whether, given ratings, its lists go by those that it predicts."""
        return self.predicts and not self._ignores_ratings()

    def estimate(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        """Ratings and fallback flags for pairs of a profile's row and an item, or of -1."""
        if not self.predicts or self.data.scale is None:
            raise DataError(
                f"This {type(self).__name__} uses implicit feedback, so it predicts no ratings.",
                "Use `recommend`, or fit Factors, Bias, UserKNN or ItemKNN with a `rating` column.",
            )
        ratings, fallback = self._estimate(profiles, *self._known(profiles, rows, items))
        return np.clip(ratings, *self.data.scale), fallback

    def top(self, profiles: Profiles, n: int, allowed: Array | None = None) -> pd.DataFrame:
        """`row`, `rank`, `item` and `score`: each profile's best unseen items among `allowed`."""
        require_number("n", n, least=1, whole=True)
        candidates = self.data.popularity > 0
        if not len(profiles):
            return as_lists(profiles.ratings)
        lists = as_lists(
            self._top(profiles, n, candidates if allowed is None else candidates & allowed)
        )
        if self.data.scale and self.predicts:
            lists["score"] = lists["score"].clip(*self.data.scale)
        return lists

    def evidence(self, profile: Profiles, items: Array) -> tuple[Ids, csr_array]:
        """The users or items behind one profile's scores: a row of their weights for each item."""
        nothing = from_lengths(np.zeros(len(items)), np.zeros(0), np.zeros(0), len(self.data.items))
        return self.data.items, nothing

    def release_tables(self) -> None:
        """Frees any large `tables_` that it does not answer from. It cannot be stored after."""

    def nearest_items(self, codes: Array, k: int) -> csr_array | None:
        """A row of similarities for each of these items, if the model relates items."""
        return None

    def _interactions(
        self, ratings: pd.DataFrame | Interactions, y: pd.Series | Array | None
    ) -> Interactions:
        self.check_params()
        if isinstance(ratings, Interactions):
            return ratings
        if y is not None:
            ratings = ratings.assign(rating=np.asarray(y))
        implicit, events = self._ignores_ratings(), self.lists_by_liking
        return from_frame(ratings, self.scale, implicit=implicit, events=events)

    def _ignores_ratings(self) -> bool:
        return not (self.predicts or self.lists_by_liking)

    def _known(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        """The same pairs, with -1 for a user or an item that has no rating."""
        return (
            np.where(np.append(lengths(profiles.ratings), 0)[rows] > 0, rows, -1),
            np.where(np.append(self.data.popularity, 0)[items] > 0, items, -1),
        )

    def _learn(self) -> Tables:
        """Whatever is costly to work out from `data`."""
        raise NotImplementedError

    def _adopt(self) -> None:
        """Gets ready to answer from `data` and `tables_`."""

    def _estimate(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    def _top(self, profiles: Profiles, n: int, allowed: Array) -> csr_array:
        raise NotImplementedError


def require_number(name: str, value: Any, *, least: float, whole: bool = False) -> None:
    kind = Integral if whole else Real
    if isinstance(value, bool) or not isinstance(value, kind) or not least <= float(value) < np.inf:
        wanted = "a whole number" if whole else "a number"
        raise ParameterError(f"`{name}` must be {wanted} of at least {least:g}, not {value!r}.")


def require_choice(name: str, value: Any, choices: Iterable[Any]) -> None:
    if value not in list(choices):
        raise ParameterError(
            f"`{name}` cannot be {value!r}.", f"Choose from: {', '.join(map(str, choices))}."
        )


def neighbours_frame(ids: Ids, nearest: csr_array) -> pd.DataFrame:
    """One row of similarities as `rank`, the ids, and `similarity`."""
    lists = as_lists(nearest)
    return pd.DataFrame(
        {"rank": lists["rank"], ids.side: ids.labels[lists["item"]], "similarity": lists["score"]}
    )
