"""Chooses each member's setting, and its weight, on out-of-fold predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize

from tenfold.models.blend.fitting import FoldFit
from tenfold.models.blend.inputs import Floats, Rows, Target, sample
from tenfold.models.blend.losses import losses_and_errors

_MOST_CELLS = 60_000  # rows times outputs to weigh on
# In units of log-likelihood: the pull towards equal weights, that towards a sum of 1, and what a
# step away from a member's own best setting must gain.
_EQUAL, _UNIT_SUM, _STEP = 4.0, 0.3, 0.3
_NEGLIGIBLE = 0.01
# So much log-likelihood can be gained by choosing among members that have no skill. A few rows
# cannot gain that much in any case, so there a share of the baseline's loss is enough.
_LUCK, _CLEAR_SHARE = 7.0, 0.05


class Choice(NamedTuple):
    setting: int
    weight: float


@dataclass(frozen=True)
class Evidence:
    """Tested rows. Scores are rows by outputs."""

    folds: Rows
    target: Target
    baseline: Floats
    departures: dict[str, Floats]  # for each member, settings by rows by outputs

    @classmethod
    def of(cls, fits: Sequence[FoldFit], target: Target) -> "Evidence":
        limit = max(200, _MOST_CELLS // target.n_outputs // max(1, len(fits)))
        places = [sample(len(fit.test), limit, seed=0) for fit in fits]
        tested = [fit.test[rows] for fit, rows in zip(fits, places, strict=True)]
        folds = np.repeat(np.arange(len(fits)), [len(rows) for rows in tested])
        known = target.take(np.concatenate([folds[:0], *tested]))
        baseline = np.zeros((len(folds), max(1, target.n_classes)))
        departures: dict[str, Floats] = {}
        for number, (fit, rows) in enumerate(zip(fits, places, strict=True)):
            baseline[folds == number] = fit.baseline.centre
            for name, scores in fit.scores.items():
                if name not in departures:
                    settings = max(len(other.members.get(name, ())) for other in fits)
                    departures[name] = np.zeros((settings, *baseline.shape))
                for setting, departure in enumerate(departures[name]):
                    nearest = scores[min(setting, len(scores) - 1)]
                    departure[folds == number] = fit.baseline.departures(nearest[rows])
        if target.n_classes == 2:
            return cls(
                folds, known, np.diff(baseline), {n: np.diff(d) for n, d in departures.items()}
            )
        if target.n_classes == 0:
            residuals = Target(known.values - baseline[:, 0], 0, known.weights)
            return cls(folds, residuals, 0 * baseline, departures)
        return cls(folds, known, baseline, departures)

    def weigh(self, fit: FoldFit, rows: np.ndarray) -> dict[str, Choice]:
        """Choose on these rows for that fit's members.

        Weights are not negative, and need not sum to 1, which calibrates the blend.
        """
        known = {n: d[:, rows] for n, d in self.departures.items() if n in fit.members}
        known = {name: departures for name, departures in known.items() if departures.any()}
        if not known:
            return {
                name: Choice(max(0, len(settings) - 3), 1 / len(fit.members))
                for name, settings in fit.members.items()
            }
        choices = _choose(list(known.values()), _Loss(self.baseline[rows], self.target.take(rows)))
        return {n: c for n, c in zip(known, choices, strict=True) if c.weight > _NEGLIGIBLE}


class _Loss:
    """The negative log-likelihood of departures from the baseline, and its derivative."""

    def __init__(self, baseline: Floats, target: Target) -> None:
        self.baseline, self.n_classes = baseline, target.n_classes
        self.outputs: np.ndarray = target.outputs() if target.n_classes else target.values[:, None]
        self.weights = target.relative_weights

    def __call__(self, departures: Floats) -> tuple[float, Floats]:
        losses, errors = losses_and_errors(self.baseline + departures, self.outputs, self.n_classes)
        return float(self.weights @ losses), errors * self.weights[:, None]

    def set_noise(self, least: float) -> None:
        """For numbers, take the variance of the errors from the best loss so far."""
        if self.n_classes == 0:
            nothing = self(0 * self.baseline)[0]
            variance = 2 * max(least, 1e-12 * nothing) / len(self.weights)
            self.weights = self.weights / (variance or 1)


def _choose(members: list[Floats], loss: _Loss) -> list[Choice]:
    """Start from each member's best setting alone, then move it to what suits the others."""
    alone = [[loss(departures)[0] for departures in member] for member in members]
    loss.set_noise(min(map(min, alone)))
    settings = [int(np.argmin(losses)) for losses in alone]

    def chosen() -> Floats:
        return np.array([member[at] for member, at in zip(members, settings, strict=True)])

    weights = _weights(chosen(), loss)
    for place, (member, weight) in enumerate(zip(members, weights, strict=True)):
        if weight > _NEGLIGIBLE:
            others = np.tensordot(weights, chosen(), 1) - weight * member[settings[place]]
            losses = [loss(others + weight * departures)[0] for departures in member]
            steps = np.abs(np.arange(len(member)) - settings[place])
            settings[place] = int(np.argmin(losses + _STEP * steps))
    weights = _weights(chosen(), loss)
    nothing = loss(0 * loss.baseline)[0]
    gain = nothing - loss(np.tensordot(weights, chosen(), 1))[0]
    if gain < min(_LUCK, _CLEAR_SHARE * nothing):
        weights[:] = 0
    return list(map(Choice, settings, weights.tolist()))


def _weights(departures: Floats, loss: _Loss) -> Floats:
    flat = departures.reshape(len(departures), -1)

    def objective(weights: Floats) -> tuple[float, Floats]:
        total, errors = loss((weights @ flat).reshape(departures.shape[1:]))
        unequal, excess = weights - weights.mean(), weights.sum() - 1
        total += _EQUAL * unequal @ unequal + _UNIT_SUM * excess**2
        return total, flat @ errors.ravel() + 2 * (_EQUAL * unequal + _UNIT_SUM * excess)

    equal, bounds = np.full(len(flat), 1 / len(flat)), [(0, None)] * len(flat)
    return optimize.minimize(
        objective, equal, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}
    ).x
