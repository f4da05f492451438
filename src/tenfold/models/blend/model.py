"""The fitted blend: what it predicts, and how it is stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.errors import StoreError
from tenfold.models.blend.categories import Categories
from tenfold.models.blend.features import Encoder, Features
from tenfold.models.blend.inputs import Floats, Inputs, Target
from tenfold.models.blend.losses import all_classes, softmax
from tenfold.models.blend.members import Additive, Forest, KernelMachine, Member, Words
from tenfold.models.blend.numbers import Numbers
from tenfold.models.blend.text import Vocabulary

CHUNK_ROWS = 4096
_FLOOR = 1e-4


class Baseline(NamedTuple):
    """What a fold predicts with no features. Members give departures from it."""

    centre: Floats  # each class's log share, or the mean
    scale: Floats  # the standard deviation of numbers
    seen: NDArray[np.int32]  # the classes that the training rows have

    @classmethod
    def fit(cls, target: Target) -> "Baseline":
        weights = target.relative_weights
        if target.n_classes:
            totals = np.bincount(target.values, weights, target.n_classes)
            shares = (totals + 0.5) / (totals + 0.5).sum()
            return cls(np.log(shares), np.ones(1), np.flatnonzero(totals).astype(np.int32))
        mean = np.average(target.values, weights=weights)
        spread = np.sqrt(np.average((target.values - mean) ** 2, weights=weights))
        return cls(np.array([mean]), np.array([spread]), np.empty(0, np.int32))

    def departures(self, scores: Floats) -> Floats:
        """Rows by classes, in log-probability; or rows by 1, in the target's unit."""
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
        return predictions_of(total / len(self.folds), self.n_classes)

    def to_frame(self) -> pd.DataFrame:
        """A row for each array."""
        rows = [
            (number, place, _KIND_NAMES[type(part)], name, *_packed(array))
            for number, fold in enumerate(self.folds)
            for place, part in enumerate(self._parts(fold))
            for name, array in part._asdict().items()
        ]
        return pd.DataFrame(rows, columns=["fold", "part", "kind", "name", "type", "shape", "data"])

    def _parts(self, fold: FoldModel) -> Iterator[Any]:
        yield _Mix(np.array([self.n_classes]), fold.weights)
        yield from (fold.baseline, fold.encoder.numbers, fold.encoder.categories)
        if fold.encoder.vocabulary is not None:
            yield fold.encoder.vocabulary
        yield from fold.members

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "Blend":
        stored: dict[int, dict[tuple[int, str], dict[str, np.ndarray]]] = {}
        for row in frame.itertuples():
            arrays = stored.setdefault(row.fold, {}).setdefault((row.part, row.kind), {})
            arrays[row.name] = _unpacked(row.type, row.shape, row.data)
        folds = []
        for parts in stored.values():
            mix, baseline, numbers, categories, *rest = (
                _part(kind, arrays) for (_, kind), arrays in parts.items()
            )
            vocabulary = rest.pop(0) if rest and isinstance(rest[0], Vocabulary) else None
            encoder = Encoder(numbers, categories, vocabulary)
            folds.append(FoldModel(baseline, encoder, rest, mix.weights))
        return cls(int(mix.n_classes[0]), folds)


def predictions_of(scores: Floats, n_classes: int) -> Floats:
    return softmax(scores) if n_classes else scores[:, 0]


class _Mix(NamedTuple):
    n_classes: NDArray[np.int64]
    weights: Floats


# These names, the fields, and what each part computes are the stored format: add, never change.
_KINDS: dict[str, Any] = {
    "mix": _Mix,
    "baseline": Baseline,
    "numbers": Numbers,
    "categories": Categories,
    "vocabulary": Vocabulary,
    "forest": Forest,
    "additive": Additive,
    "words": Words,
    "kernel": KernelMachine,
}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}


def _part(kind: str, arrays: dict[str, np.ndarray]) -> Any:
    if kind not in _KINDS:
        raise StoreError(
            f"The stored blend has a part of an unknown kind, {kind!r}.", "Upgrade Tenfold."
        )
    return _KINDS[kind](**arrays)


def _packed(array: np.ndarray) -> tuple[str, str, bytes]:
    return array.dtype.str, " ".join(map(str, array.shape)), array.tobytes()


def _unpacked(kind: str, shape: str, data: bytes) -> np.ndarray:
    return np.frombuffer(data, kind).reshape([int(size) for size in shape.split()]).copy()
