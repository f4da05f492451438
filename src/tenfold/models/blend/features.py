"""The forms in which the members see a table. All is learned from one fold's training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tenfold.models.blend.categories import Categories
from tenfold.models.blend.inputs import Floats, Inputs, Rows, Target, sample
from tenfold.models.blend.kernels import Singles
from tenfold.models.blend.numbers import Numbers, softly_clipped
from tenfold.models.blend.text import TermColumns, Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_COLUMNS = 600
_MOST_WAVES = 6  # for a column
_ALL_WAVES = 400
_TELLING_TERMS = 60
_PROFILED_ROWS = 100_000


@dataclass(frozen=True)
class Encoder:
    numbers: Numbers
    categories: Categories
    vocabulary: Vocabulary | None = None

    @classmethod
    def fit(cls, inputs: Inputs, target: Target, seed: int) -> "Encoder":
        kept = _kept_columns(inputs, target, seed)
        profiled = inputs.values[sample(len(inputs), _PROFILED_ROWS, seed)]
        texts = inputs.texts
        return cls(
            Numbers.fit(profiled, kept[~inputs.nominal[kept]]),
            Categories.fit(inputs.values, kept[inputs.nominal[kept]], target),
            Vocabulary.fit(texts, target, _TELLING_TERMS)
            if texts is not None and inputs.has_text
            else None,
        )

    @classmethod
    def of(cls, parts: dict[str, Any]) -> "Encoder":
        return cls(parts["numbers"], parts["categories"], parts.get("vocabulary"))

    def parts(self) -> dict[str, Any]:
        parts: dict[str, Any] = {"numbers": self.numbers, "categories": self.categories}
        return parts if self.vocabulary is None else parts | {"vocabulary": self.vocabulary}

    def encode(self, inputs: Inputs) -> "Features":
        slots = self.categories.slots(inputs.values)
        return self._features(inputs, slots, self.categories.level_means(slots))

    def encode_training(self, inputs: Inputs, target: Target, seed: int) -> "Features":
        slots = self.categories.slots(inputs.values)
        return self._features(inputs, slots, self.categories.training_means(slots, target, seed))

    def _features(self, inputs: Inputs, slots: Rows, means: Singles) -> "Features":
        numbers = self.numbers.standardised(inputs.values)
        means = means.reshape(len(means), means.shape[1] * means.shape[2])
        if self.vocabulary is None or inputs.texts is None:
            return Features(self, numbers, slots, means, np.empty((len(inputs), 0), np.float32))
        presence = self._term_columns.presence(inputs.texts)
        lengths = np.log1p(np.vectorize(len, otypes=[np.float32])(inputs.texts))
        telling = np.hstack([presence[:, self.vocabulary.telling].toarray(), lengths])
        return Features(self, numbers, slots, means, telling, self.vocabulary.tf_idf(presence))

    @cached_property
    def _term_columns(self) -> TermColumns:
        assert self.vocabulary is not None
        return self.vocabulary.term_columns()


class Features:
    """Some rows, encoded. Each form is made when a member first asks for it."""

    def __init__(
        self,
        encoder: Encoder,
        numbers: Singles,
        slots: Rows,
        means: Singles,
        telling: Singles,
        words: "csr_array | None" = None,
    ) -> None:
        self.encoder = encoder
        self.numbers = numbers
        self.slots = slots
        self.means = means
        self.telling = telling
        self.words = words
        self.indicators = encoder.categories.indicators(slots)
        # By hand, because before Python 3.12 `cached_property` has one lock for all threads.
        self._for_trees: Singles | None = None
        self._smooth: Singles | None = None
        self._additive: Singles | None = None

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def width(self) -> float:
        """In columns' worth of work for trees, to which an indicator is cheap."""
        cheap = self.indicators.shape[1] + self.telling.shape[1]
        return self.numbers.shape[1] + self.means.shape[1] + cheap / 4

    def take(self, rows: Rows | slice) -> "Features":
        parts = self.numbers[rows], self.slots[rows], self.means[rows], self.telling[rows]
        return Features(self.encoder, *parts, None if self.words is None else self.words[rows])

    def for_trees(self) -> Singles:
        if self._for_trees is None:
            self._for_trees = _joined(self.numbers, self.means, self.indicators, self.telling)
        return self._for_trees

    def smooth(self) -> Singles:
        """The trees' columns on like scales with nothing missing, then what was missing."""
        if self._smooth is None:
            missing = np.isnan(self.numbers[:, self.encoder.numbers.gappy])
            numbers = softly_clipped(self._filled())
            self._smooth = _joined(numbers, self.means, self.indicators, self.telling, missing)
        return self._smooth

    def relevance(self, gains: Floats) -> Floats:
        """For each smooth column, the trees' gain from the table's column that it comes from."""
        numbers, categories = self.encoder.numbers, self.encoder.categories
        terms = len(categories.columns) + np.arange(self.telling.shape[1])
        averaged = np.repeat(categories.averaged, categories.means.shape[1])
        others = len(numbers.columns) + np.concatenate([averaged, categories.owners, terms])
        sources = np.append(np.arange(len(numbers.columns)), others)
        totals = np.bincount(sources, gains).astype(np.float64)
        return totals[np.append(sources, np.flatnonzero(numbers.gappy))]

    def additive(self) -> Singles:
        """The smooth columns, and cosines of each number's rank that shrink as they quicken."""
        if self._additive is None:
            numbers = self.encoder.numbers
            angles = np.float32(np.pi) * numbers.ranks(self._filled())[:, numbers.curved]
            count = min(_MOST_WAVES, _ALL_WAVES // max(1, angles.shape[1]))
            waves = [np.cos(angles * wave) / wave for wave in range(1, count + 1)]
            self._additive = _joined(self.smooth(), *waves)
        return self._additive

    def _filled(self) -> Singles:
        return np.where(np.isnan(self.numbers), np.float32(0), self.numbers)


def _joined(*blocks: np.ndarray) -> Singles:
    """Side by side, with each row contiguous, so that its sums do not depend on other rows."""
    out = np.empty((len(blocks[0]), sum(block.shape[1] for block in blocks)), np.float32)
    return np.concatenate(blocks, axis=1, out=out)


def _kept_columns(inputs: Inputs, target: Target, seed: int) -> Rows:
    """Every column, or of a very wide table those that go most with the target."""
    width = inputs.values.shape[1]
    if width <= _MOST_COLUMNS:
        return np.arange(width)
    rows = sample(len(inputs), max(1000, 10_000_000 // width), seed)
    values, target = inputs.values[rows], target.take(rows)
    numbers = Numbers.fit(values, np.flatnonzero(~inputs.nominal))
    categories = Categories.fit(values, np.flatnonzero(inputs.nominal), target)
    columns = np.empty(values.shape, np.float32)
    columns[:, numbers.columns] = softly_clipped(np.nan_to_num(numbers.standardised(values)))
    columns[:, categories.columns] = categories.means[categories.slots(values), 0]
    columns -= columns.mean(axis=0)
    covariances = columns.T @ target.outputs()
    strengths = (covariances**2).sum(axis=1) / ((columns**2).sum(axis=0) + 1e-9)
    return np.sort(np.argsort(-strengths, kind="stable")[:_MOST_COLUMNS])
