"""Free text as features: words, pairs of words, signs, and the shapes of numbers."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.models.blend.inputs import Floats, Target, sample

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Texts = NDArray[np.object_]

# Chinese, Japanese and Thai have no spaces, so each character is a token, and a pair a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff]){{1,30}}|\S")
_DIGIT = re.compile(r"\d")
_STEM = 5
_MOST_CHARACTERS = 5_000
_MOST_TERMS = 30_000
_MOST_ROWS = 30_000


def terms_of(text: str) -> list[str]:
    """The terms of one text. Stored models depend on this never changing."""
    text = text[:_MOST_CHARACTERS].casefold()
    tokens = _TOKEN.findall(text)
    terms = tokens + [f"{first} {second}" for first, second in pairwise(tokens)]
    terms += [f"{token[:_STEM]}*" for token in tokens if len(token) >= _STEM]
    if _DIGIT.search(text):
        terms += [_DIGIT.sub("#", token) for token in tokens if _DIGIT.search(token)]
    return terms


class TermColumns:
    """Terms learned from some rows' texts, each a column that says whether a text has it."""

    def __init__(self, terms: list[tuple[int, str]]) -> None:
        self.terms = terms  # each with the position of its text column, in that order
        self._vocabularies: dict[int, dict[str, int]] = {}
        for column, term in terms:
            vocabulary = self._vocabularies.setdefault(column, {})
            vocabulary[term] = len(vocabulary)
        self._counters = {
            column: _counter(vocabulary=vocabulary)
            for column, vocabulary in self._vocabularies.items()
        }

    @classmethod
    def fit(cls, texts: Texts, target: Target, limit: int = 100) -> "TermColumns":
        """The `limit` terms that say most about the target."""
        rows = sample(len(texts), _MOST_ROWS, seed=0)
        terms, presence = common_terms(texts[rows])
        return cls([terms[term] for term in telling_terms(presence, target.take(rows), limit)])

    def presence(self, texts: Texts) -> "csr_array":
        return _side_by_side(
            len(texts),
            [counter.transform(texts[:, column]) for column, counter in self._counters.items()],
        )

    def transform(self, texts: Texts) -> Floats:
        return self.presence(texts).toarray().astype(np.float64)

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.terms, columns=["column", "term"])
        return frame.astype({"column": "int64", "term": "str"})

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "TermColumns":
        return cls(list(zip(frame["column"].tolist(), frame["term"].tolist(), strict=True)))


class Vocabulary(NamedTuple):
    """The blend's terms, as arrays."""

    columns: NDArray[np.int32]
    spellings: NDArray[np.uint8]  # UTF-8, a term on each line
    rarities: NDArray[np.float32]  # inverse document frequencies
    telling: NDArray[np.int32]  # the terms that trees get as columns

    @classmethod
    def fit(cls, texts: Texts, target: Target, limit: int) -> "Vocabulary":
        rows = sample(len(texts), _MOST_ROWS, seed=0)
        terms, presence = common_terms(texts[rows])
        rarities = 1 + np.log((1 + presence.shape[0]) / (1 + presence.sum(axis=0)))
        return cls(
            np.array([column for column, _ in terms], np.int32),
            np.frombuffer("\n".join(term for _, term in terms).encode(), np.uint8),
            rarities.astype(np.float32),
            telling_terms(presence, target.take(rows), limit).astype(np.int32),
        )

    def term_columns(self) -> TermColumns:
        spellings = self.spellings.tobytes().decode().split("\n") if len(self.columns) else []
        return TermColumns(list(zip(self.columns.tolist(), spellings, strict=True)))

    def tf_idf(self, presence: "csr_array") -> "csr_array":
        """Each term weighed by its rarity, and each row scaled to length 1."""
        weighed = presence.copy()
        weighed.data = self.rarities[presence.indices]
        rows = np.repeat(np.arange(presence.shape[0]), np.diff(presence.indptr))
        weighed.data /= np.sqrt(np.bincount(rows, weighed.data**2))[rows]
        return weighed


def common_terms(texts: Texts) -> tuple[list[tuple[int, str]], "csr_array"]:
    """The commonest terms that two or more rows have, and which rows have them."""
    terms: list[tuple[int, str]] = []
    blocks = []
    for column in range(texts.shape[1]):
        if not any(text.strip() for text in texts[:, column]):
            continue
        counter = _counter()
        presence = counter.fit_transform(texts[:, column])
        rows = np.bincount(presence.indices)
        # A stable sort, which `max_features` lacks, keeps the same terms on every processor.
        kept = np.argsort(-rows, kind="stable")[: _MOST_TERMS // texts.shape[1]]
        kept = np.sort(kept[rows[kept] > 1])
        terms += [(column, term) for term in counter.get_feature_names_out()[kept]]
        blocks.append(presence[:, kept])
    return terms, _side_by_side(len(texts), blocks)


def telling_terms(presence: "csr_array", target: Target, limit: int) -> NDArray[np.intp]:
    """The terms that are most correlated with an output, in their order."""
    outputs = target.values[:, None] if target.n_classes == 0 else target.outputs()
    covariances = presence.T @ (outputs - outputs.mean(axis=0))
    rows = presence.sum(axis=0)
    strengths = (covariances**2).sum(axis=1) / (rows * (1 - rows / len(target)) + 1)
    return np.sort(np.argsort(-strengths, kind="stable")[:limit])


def _counter(vocabulary: dict[str, int] | None = None) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(analyzer=terms_of, vocabulary=vocabulary, binary=True, dtype=np.float32)


def _side_by_side(rows: int, blocks: list["csr_array"]) -> "csr_array":
    from scipy import sparse

    if not blocks:
        return sparse.csr_array((rows, 0), dtype=np.float32)
    return sparse.csr_array(blocks[0] if len(blocks) == 1 else sparse.hstack(blocks))
