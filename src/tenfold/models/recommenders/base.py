"""What all recommenders share. They follow scikit-learn's conventions without importing it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self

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

    `scale` is the lowest and highest rating, by default those in the data. `n_jobs` is the number
    of threads, by default one a core; results do not depend on it.

    A subclass gives `_learn`, `_top` and, if it `predicts`, `_estimate`. The methods that take
    `Profiles` work in codes, for the pipeline.
    """

    predicts: ClassVar[bool] = False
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

    def fit(self, ratings: pd.DataFrame | Interactions, y: Any = None) -> Self:
        """scikit-learn's tools pass the ratings as `y`."""
        if y is not None and isinstance(ratings, pd.DataFrame):
            ratings = ratings.assign(rating=np.asarray(y))
        return self.restore(ratings, None)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def restore(self, ratings: pd.DataFrame | Interactions, tables: Tables | None) -> Self:
        """Takes up the `tables_` of an earlier fit on the same ratings, in place of a refit."""
        self.check_params()
        if not isinstance(ratings, Interactions):
            ratings = from_frame(ratings, self.scale, implicit=self._ignores_ratings())
        self.data_ = ratings.as_implicit() if self._ignores_ratings() else ratings
        self.tables_ = self._learn() if tables is None else tables
        self._adopt()
        return self

    def predict(self, pairs: pd.DataFrame, *, return_fallback: bool = False) -> Any:
        """The rating of each row of `user` and `item`.

        `return_fallback` adds a second array, True where there was no evidence for the pair: an
        unknown id, or no neighbour.
        """
        require_columns(pairs, "user", "item")
        users, items = self.data.users.codes(pairs["user"]), self.data.items.codes(pairs["item"])
        ratings, fallback = self.estimate(self.data.profiles(), users, items)
        return (ratings, fallback) if return_fallback else ratings

    def recommend(self, users: Any = None, n: int = 10) -> pd.DataFrame:
        """`user`, `rank`, `item` and `score`: up to n new items for some users, or for all."""
        codes = None if users is None else pd.unique(self.data.users.known_codes(users))
        profiles = self.data.profiles(codes)
        lists = self.top(profiles, n)
        lists.insert(0, "user", self.data.users.labels[profiles.codes[lists.pop("row")]])
        return lists.assign(item=self.data.items.labels[lists["item"]])

    def recommend_for(self, ratings: pd.DataFrame, n: int = 10) -> pd.DataFrame:
        """`rank`, `item` and `score` for a newcomer, from their `item` and `rating`."""
        lists = self.top(self.data.newcomer(ratings), n).drop(columns="row")
        return lists.assign(item=self.data.items.labels[lists["item"]])

    @property
    def data(self) -> Interactions:
        if not hasattr(self, "data_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.", "Call `fit`.")
        return self.data_

    def estimate(self, profiles: Profiles, rows: Array, items: Array) -> tuple[Array, Array]:
        """Ratings and fallback flags for pairs of a profile's row and an item, or of -1."""
        if not self.predicts or self.data.scale is None:
            raise DataError(
                f"This {type(self).__name__} uses implicit feedback, so it predicts no ratings.",
                "Use `recommend`, or fit Bias, UserKNN or ItemKNN with a `rating` column.",
            )
        rows = np.where(np.append(lengths(profiles.ratings), 0)[rows] > 0, rows, -1)
        items = np.where(np.append(self.data.popularity, 0)[items] > 0, items, -1)
        ratings, fallback = self._estimate(profiles, rows, items)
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
        if self.data.scale:
            lists["score"] = lists["score"].clip(*self.data.scale)
        return lists

    def evidence(self, profile: Profiles, items: Array) -> tuple[Ids, csr_array]:
        """The users or items behind one profile's scores: a row of their weights for each item."""
        nothing = from_lengths(np.zeros(len(items)), np.zeros(0), np.zeros(0), len(self.data.items))
        return self.data.items, nothing

    def _ignores_ratings(self) -> bool:
        return not self.predicts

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
