"""Chooses each member's setting, and its weight, on out-of-fold predictions."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from tenfold.models.blend.fitting import Setting
from tenfold.models.blend.inputs import Floats, Target
from tenfold.models.blend.losses import losses_and_errors

PULL = 3.0  # towards equal weights, in units of log-likelihood


@dataclass(frozen=True)
class Evidence:
    """Tested rows. Scores are rows by outputs, and in standard deviations for numbers."""

    settings: list[Setting]
    baseline: Floats
    departures: Floats  # settings by rows by outputs
    target: Target

    def take(self, rows: np.ndarray) -> "Evidence":
        parts = self.baseline[rows], self.departures[:, rows], self.target.take(rows)
        return Evidence(self.settings, *parts)


def weigh(evidence: Evidence) -> dict[Setting, float]:
    """Weights are not negative, and need not sum to 1, which calibrates the blend."""
    members: dict[str, list[int]] = {}
    for index, (name, _) in enumerate(evidence.settings):
        members.setdefault(name, []).append(index)
    target = evidence.target
    if len(target) == 0 or not members:
        middles = [indices[len(indices) // 2] for indices in members.values()]
        return {evidence.settings[index]: 1 / len(middles) for index in middles}

    outputs, weights = target.outputs(), target.relative_weights

    def loss(departure: Floats) -> tuple[float, Floats]:
        losses, errors = losses_and_errors(evidence.baseline + departure, outputs, target.n_classes)
        return weights @ losses, errors * weights[:, None]

    alone = [loss(departure)[0] for departure in evidence.departures]
    chosen = [min(indices, key=alone.__getitem__) for indices in members.values()]
    departures = evidence.departures[chosen].reshape(len(chosen), -1)
    equal = np.full(len(chosen), 1 / len(chosen))
    noise = 1 if target.n_classes else 2 * min(alone) / len(target) + 1e-12

    def objective(mix: Floats) -> tuple[float, Floats]:
        total, errors = loss((mix @ departures).reshape(outputs.shape))
        return (
            total / noise + PULL * (mix - equal) @ (mix - equal),
            departures @ errors.ravel() / noise + 2 * PULL * (mix - equal),
        )

    bounds = [(0, None)] * len(chosen)
    mix = optimize.minimize(objective, equal, jac=True, method="L-BFGS-B", bounds=bounds).x
    return {evidence.settings[i]: float(w) for i, w in zip(chosen, mix, strict=True) if w > 0.005}
