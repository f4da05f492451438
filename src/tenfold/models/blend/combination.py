"""Makes honest predictions, and the final model, from the folds' fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tenfold.models.blend.budget import folds_to_keep
from tenfold.models.blend.fitting import FoldFit, fit_fold
from tenfold.models.blend.inputs import Floats, Inputs, Rows, Target
from tenfold.models.blend.members import Corrected, Forest
from tenfold.models.blend.model import Blend, FoldModel, predictions_of

if TYPE_CHECKING:
    from tenfold.models.blend.weighing import Choice


@dataclass(frozen=True)
class Combined:
    predictions: list[Floats]  # for each fold's test rows
    fold_models: list[Blend]  # the models that gave them
    model: Blend
    shares: dict[str, float]  # of the final model's weight, by member


def combine(
    fits: Sequence[FoldFit], target: Target, forward: bool = False, latest: FoldFit | None = None
) -> Combined:
    """Blend the members. A fold's settings and weights are chosen without its own labels.

    With `forward`, the fits are oldest first and each is weighed on earlier ones alone. The final
    model is the mean of the folds' models, or `latest`, a fit to all rows, if that is given.
    """
    from tenfold.models.blend.weighing import Evidence  # predicting needs no optimiser

    evidence = Evidence.of(fits, target)
    predictions, fold_models = [], []
    for number, fit in enumerate(fits):
        choices = evidence.weigh(
            fit, evidence.folds < number if forward else evidence.folds != number
        )
        total = np.tile(fit.baseline.centre, (len(fit.test), 1))
        for name, (setting, weight) in choices.items():
            total += weight * fit.baseline.departures(fit.scores[name][: setting + 1][-1])
        predictions.append(predictions_of(total, target.n_classes, fit.baseline.least[0]))
        fold_models.append(Blend(target.n_classes, [_fold_model(fit, choices)]))

    final = [latest] if latest else fits[: folds_to_keep(len(target))]
    fullest = max(final, key=lambda fit: len(fit.members))
    choices = evidence.weigh(fullest, evidence.folds >= 0)
    whole = sum(choice.weight for choice in choices.values())
    shares = {name: choice.weight / whole for name, choice in choices.items()}
    model = Blend(target.n_classes, [_fold_model(fit, choices) for fit in final])
    return Combined(predictions, fold_models, model, shares)


def fit_blend(
    inputs: Inputs,
    target: Target,
    folds: Sequence[tuple[Rows, Rows]],
    forward: bool = False,
    seed: int = 0,
) -> Blend:
    """Fit to all rows, weighing on these pairs of training and test rows, if there are any."""
    fits = [fit_fold(inputs, target, train, test, seed) for train, test in folds]
    rows = np.arange(len(target))
    latest = fit_fold(inputs, target, rows, rows[:0], seed) if forward or not fits else None
    return combine(fits, target, forward, latest).model


def _fold_model(fit: FoldFit, choices: dict[str, "Choice"]) -> FoldModel:
    """A member that stopped short of the chosen setting gives its last."""
    members, weights = [], []
    for name, (setting, weight) in choices.items():
        if name in fit.members:
            member = fit.members[name][: setting + 1][-1]
            members.append(member.trimmed() if isinstance(member, Forest | Corrected) else member)
            weights.append(weight)
    return FoldModel(fit.baseline, fit.encoder, members, np.array(weights))
