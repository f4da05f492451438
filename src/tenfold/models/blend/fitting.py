"""Fits every member to one fold's training rows, at each setting that the blend may choose."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tenfold.models.blend import storage
from tenfold.models.blend.features import Encoder, Features
from tenfold.models.blend.inputs import Floats, Inputs, Rows, Target, sample
from tenfold.models.blend.members import Member
from tenfold.models.blend.model import CHUNK_ROWS, KINDS, Baseline

Setting = tuple[str, int]  # a member's name, and its place from cautious to bold


@dataclass(frozen=True)
class FoldFit:
    test: Rows
    baseline: Baseline
    encoder: Encoder
    members: dict[Setting, Member]
    scores: dict[Setting, Floats]  # for the test rows

    def to_frame(self) -> pd.DataFrame:
        scores = np.array(list(self.scores.values()))
        parts = {"tested": _Tested(self.test, scores), "baseline": self.baseline}
        parts |= self.encoder.parts()
        parts |= {f"{name}/{place}": member for (name, place), member in self.members.items()}
        return storage.to_frame([(0, *labelled) for labelled in parts.items()], _KINDS)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> "FoldFit":
        (parts,) = storage.from_frame(frame, _KINDS)
        labels = [label.split("/") for label in parts if "/" in label]
        members = {(name, int(place)): parts[f"{name}/{place}"] for name, place in labels}
        scores = dict(zip(members, parts["tested"].scores, strict=True))
        return cls(parts["tested"].rows, parts["baseline"], Encoder.of(parts), members, scores)


class _Tested(NamedTuple):
    rows: Rows
    scores: Floats


_KINDS = KINDS | {"tested": _Tested}


def fit_fold(inputs: Inputs, target: Target, train: Rows, test: Rows, seed: int = 0) -> FoldFit:
    """Fit to the `train` rows, and predict the `test` rows, whose labels are never read."""
    baseline = Baseline.fit(target.take(train))
    train, known = _learnable(target, train, baseline)
    rows = inputs.take(train)
    encoder = Encoder.fit(rows, known, seed)
    features = encoder.encode_training(rows, known, seed)
    del rows
    members = {
        (name, place): member
        for name, settings in _fit_members(features, known, seed).items()
        for place, member in enumerate(settings)
    }
    scores = {setting: np.empty((len(test), known.n_outputs)) for setting in members}
    for first in range(0, len(test), CHUNK_ROWS):
        chunk = slice(first, first + CHUNK_ROWS)
        features = encoder.encode(inputs.take(test[chunk]))
        for setting, member in members.items():
            scores[setting][chunk] = member.scores(features)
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


def _fit_members(features: Features, target: Target, seed: int) -> dict[str, list]:
    from tenfold.models.blend.boosting import SHARP, SMOOTH, Boosting
    from tenfold.models.blend.smooth import fit_additive, fit_kernel, fit_words

    if np.ptp(target.values) == 0:
        return {}
    boosting = Boosting(features.for_trees(), target, seed)
    sharp, gains = boosting.grow(SHARP, 0.08, 160)
    smooth, _ = boosting.grow(SMOOTH, 0.12, 240)
    rows = sample(len(target), 20_000, seed)
    features, target = features.take(rows), target.take(rows)
    members: dict[str, list] = {
        "boosting": [sharp.first(rounds) for rounds in (20, 40, 80, 160)],
        "smooth boosting": [smooth.first(rounds) for rounds in (30, 60, 120, 240)],
        "additive": fit_additive(features, target),
        "kernel": fit_kernel(features, target, gains, seed),
    }
    if features.words is not None:
        members["words"] = fit_words(features, target)
    return members
