"""Fits every member to one fold's training rows, at each setting that the blend may choose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tenfold.models.blend import storage
from tenfold.models.blend.budget import MOST_ROWS_WITH_TEXT
from tenfold.models.blend.features import Encoder
from tenfold.models.blend.inputs import Inputs, Rows, Target, sample
from tenfold.models.blend.kernels import Singles
from tenfold.models.blend.members import Member, scores_at_each
from tenfold.models.blend.model import CHUNK_ROWS, KINDS, Baseline


@dataclass(frozen=True)
class FoldFit:
    test: Rows
    baseline: Baseline
    encoder: Encoder
    members: dict[str, list[Member]]  # each at its settings, from cautious to bold
    scores: dict[str, Singles]  # settings by test rows by outputs

    def to_frame(self) -> pd.DataFrame:
        parts = {"test": _Array(self.test), "baseline": self.baseline, **self.encoder.parts()}
        for name, settings in self.members.items():
            parts[f"scores/{name}"] = _Array(self.scores[name])
            parts |= {f"{name}/{place}": member for place, member in enumerate(settings)}
        return storage.to_frame([(0, *labelled) for labelled in parts.items()], _KINDS)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "FoldFit":
        (parts,) = storage.from_frame(frame, _KINDS)
        scores = {
            label.removeprefix("scores/"): part.array
            for label, part in parts.items()
            if label.startswith("scores/")
        }
        members = {
            name: [parts[f"{name}/{place}"] for place in range(len(settings))]
            for name, settings in scores.items()
        }
        return cls(parts["test"].array, parts["baseline"], Encoder.of(parts), members, scores)


class _Array(NamedTuple):
    array: np.ndarray


_KINDS = KINDS | {"array": _Array}


def fit_fold(inputs: Inputs, target: Target, train: Rows, test: Rows, seed: int = 0) -> FoldFit:
    """Fit to the `train` rows, and predict the `test` rows, whose labels are never read."""
    from tenfold.models.blend.training import fit_members

    if inputs.has_text:
        train = train[sample(len(train), MOST_ROWS_WITH_TEXT, seed)]
    baseline = Baseline.fit(target.take(train))
    train, known = _learnable(target, train, baseline)
    rows = inputs.take(train)
    encoder = Encoder.fit(rows, known, seed)
    features = encoder.encode_training(rows, known, seed)
    del rows
    members = fit_members(features, known, seed)
    scores = {
        name: np.empty((len(settings), len(test), known.n_outputs), np.float32)
        for name, settings in members.items()
    }
    for first in range(0, len(test), CHUNK_ROWS):
        chunk = slice(first, first + CHUNK_ROWS)
        features = encoder.encode(inputs.take(test[chunk]))
        for name, settings in members.items():
            scores[name][:, chunk] = scores_at_each(settings, features)
    return FoldFit(test, baseline, encoder, members, scores)


def _learnable(target: Target, train: Rows, baseline: Baseline) -> tuple[Rows, Target]:
    """The rows that have weight, with numbers standardised, or only the classes seen."""
    weighty = train[target.take(train).relative_weights > 0]
    known = target.take(weighty)
    weights = None if known.weights is None else known.relative_weights
    if target.n_classes:
        return weighty, Target(
            baseline.seen.searchsorted(known.values), len(baseline.seen), weights
        )
    return weighty, Target((known.values - baseline.centre) / (baseline.scale[0] or 1), 0, weights)
