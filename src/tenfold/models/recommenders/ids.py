"""Users' and items' ids. They stay as given, and are matched by how they are written."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tenfold.errors import DataError
from tenfold.models.recommenders.kernels import Array


class Ids:
    """Distinct ids, whose places are their codes."""

    def __init__(self, side: str, labels: pd.Index) -> None:
        self.side, self.labels = side, labels

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def texts(self) -> pd.Index:
        return _spell(self.labels)

    @cached_property
    def dtype(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(self.labels)

    def codes(self, ids: Any) -> Array:
        """Each id's code, or -1. The number 70 finds the text "70", and the reverse."""
        codes, distinct = _factorize(ids)
        texts = _spell(distinct)
        found = self.texts.get_indexer(texts)
        if (lost := found < 0).any():  # a spreadsheet may have written 70 as 70.0
            others = (texts[lost] + ".0").str.removesuffix(".0.0")
            found[lost] = self.texts.get_indexer(others)
        return np.append(found, -1)[codes]

    def known_codes(self, ids: Any) -> Array:
        """The codes of one id or several, all of which must be known."""
        ids = as_list(ids)
        codes = self.codes(ids)
        if (codes < 0).any():
            unknown = str(ids[np.argmin(codes)])
            examples = ", ".join(map(repr, self.texts[:3]))
            raise DataError(
                f"unknown {self.side} {unknown!r}: it is not in the training data.",
                f"Ids are matched as they are written, such as {examples}.",
            )
        return codes


def as_list(ids: Any) -> list[Any]:
    """From one id or several."""
    return list(ids) if pd.api.types.is_list_like(ids) else [ids]


def distinct_texts(ids: Any) -> pd.Index:
    """One id or several, as they are written, in order of their first mention."""
    return _spell(_factorize(as_list(ids))[1]).unique()


def encode(side: str, ids: Any) -> tuple[Ids, Array]:
    """The distinct ids and each row's code, which depends on neither row order nor dtype."""
    codes, distinct = _factorize(ids)
    if (codes < 0).any():
        raise DataError(f"Row {np.argmin(codes)} has no {side}.", "Drop such rows, or fill them.")
    ranks, _ = pd.factorize(_sort_keys(distinct), sort=True)  # also merges 7 with "7"
    _, firsts = np.unique(ranks, return_index=True)
    return Ids(side, distinct[firsts]), ranks.astype(np.int32)[codes]


def _sort_keys(distinct: pd.Index) -> pd.Index:
    """As text, but with 2 before 10."""
    if distinct.dtype.kind in "iu" and distinct.min() >= 0:
        return distinct
    texts = _spell(distinct)
    return texts.str.zfill(20) + texts if texts.str.isdigit().all() else texts


def _factorize(ids: Any) -> tuple[Array, pd.Index]:
    if not isinstance(ids, pd.Series | pd.Index | np.ndarray):
        ids = pd.Series(list(ids), dtype=object)
    codes, distinct = pd.factorize(ids)
    distinct = pd.Index(distinct)
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.categories[distinct.codes]
    return codes, distinct


def _spell(ids: pd.Index) -> pd.Index:
    if ids.dtype.kind == "f" or ids.dtype == object:  # a gap turns a column of 70 into 70.0
        whole = (int(x) if isinstance(x, float) and x.is_integer() else x for x in ids)
        return pd.Index(list(map(str, whole)), dtype="str")
    return ids.astype("str")
