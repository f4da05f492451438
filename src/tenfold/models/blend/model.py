"""The fitted blend: what it predicts, and how it is stored."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.models.blend import storage
from tenfold.models.blend.categories import Categories
from tenfold.models.blend.features import Encoder, Features
from tenfold.models.blend.inputs import Floats, Inputs, Target
from tenfold.models.blend.losses import all_classes, softmax
from tenfold.models.blend.members import (
    Additive,
    Corrected,
    Forest,
    KernelMachine,
    Member,
    Network,
    Words,
)
from tenfold.models.blend.numbers import Numbers
from tenfold.models.blend.text import Vocabulary

CHUNK_ROWS = 4096
_FLOOR = 1e-4


class Baseline(NamedTuple):
    """What a fold predicts with no features. Members give departures from it."""

    centre: Floats  # each class's log share, or the mean
    scale: Floats  # the standard deviation of numbers
    least: Floats  # 0 if no number was negative, so that no prediction is
    seen: NDArray[np.int32]  # the classes that the training rows have

    @classmethod
    def fit(cls, target: Target) -> "Baseline":
        weights = target.relative_weights
        if target.n_classes:
            totals = np.bincount(target.values, weights, target.n_classes)
            shares = (totals + 0.5) / (totals + 0.5).sum()
            seen = np.flatnonzero(totals).astype(np.int32)
            return cls(np.log(shares), np.ones(1), np.zeros(1), seen)
        mean = np.average(target.values, weights=weights)
        spread = np.sqrt(np.average((target.values - mean) ** 2, weights=weights))
        least = 0.0 if target.values.min() >= 0 else -np.inf
        return cls(np.array([mean]), np.array([spread]), np.array([least]), np.empty(0, np.int32))

    def departures(self, scores: Floats) -> Floats:
        """Rows by classes, in log-probability; or rows by 1, in the target's unit."""
        scores = scores.astype(np.float32).astype(np.float64)  # as a fold's fit keeps them
        if len(self.seen) == 0:
            return scores * self.scale
        floor = _FLOOR * np.exp(self.centre[self.seen])
        out = np.zeros((len(scores), len(self.centre)))
        out[:, self.seen] = np.log(softmax(all_classes(scores)) + floor) - self.centre[self.seen]
        return out


@dataclass(frozen=True)
class FoldModel:
    baseline: Baseline
    encoder: Encoder
    members: list[Member]
    weights: Floats

    def scores(self, features: Features) -> Floats:
        total = np.tile(self.baseline.centre, (len(features), 1))
        for member, weight in zip(self.members, self.weights, strict=True):
            total += weight * self.baseline.departures(member.scores(features))
        return total


@dataclass(frozen=True)
class Blend:
    """The mean of some folds' models, each a weighted sum of members."""

    n_classes: int
    folds: list[FoldModel]

    def predict(self, inputs: Inputs) -> Floats:
        """Rows by classes of probabilities, or a number for each row."""
        total = np.zeros((len(inputs), max(1, self.n_classes)))
        for first in range(0, len(inputs), CHUNK_ROWS):
            rows = slice(first, first + CHUNK_ROWS)
            for fold in self.folds:
                total[rows] += fold.scores(fold.encoder.encode(inputs.take(rows)))
        least = min(fold.baseline.least[0] for fold in self.folds)
        return predictions_of(total / len(self.folds), self.n_classes, least)

    def to_frame(self) -> pd.DataFrame:
        parts = []
        for number, fold in enumerate(self.folds):
            labelled: dict[str, Any] = {"mix": _Mix(np.array([self.n_classes]), fold.weights)}
            labelled |= {"baseline": fold.baseline, **fold.encoder.parts()}
            labelled |= {f"member {place}": member for place, member in enumerate(fold.members)}
            parts += [(number, label, part) for label, part in labelled.items()]
        return storage.to_frame(parts, KINDS)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Blend":
        folds = []
        for parts in storage.from_frame(frame, KINDS):
            mix = parts["mix"]
            members = [parts[f"member {place}"] for place in range(len(mix.weights))]
            folds.append(FoldModel(parts["baseline"], Encoder.of(parts), members, mix.weights))
        return cls(int(mix.n_classes[0]), folds)


def predictions_of(scores: Floats, n_classes: int, least: float) -> Floats:
    return softmax(scores) if n_classes else np.maximum(scores[:, 0], least)


class _Mix(NamedTuple):
    n_classes: NDArray[np.int64]
    weights: Floats


# These names, the fields, and what each part computes are the stored format: add, never change.
KINDS: dict[str, type] = {
    "mix": _Mix,
    "baseline": Baseline,
    "numbers": Numbers,
    "categories": Categories,
    "vocabulary": Vocabulary,
    "forest": Forest,
    "additive": Additive,
    "corrected": Corrected,
    "network": Network,
    "words": Words,
    "kernel": KernelMachine,
}
