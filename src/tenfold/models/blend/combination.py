"""Makes honest predictions, and the final model, from the folds' fits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tenfold.models.blend.fitting import FoldFit, Setting, fit_fold
from tenfold.models.blend.inputs import Floats, Inputs, Rows, Target, sample
from tenfold.models.blend.members import Forest
from tenfold.models.blend.model import Blend, FoldModel, predictions_of

_MOST_CELLS = 60_000  # rows times outputs to weigh on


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
    from tenfold.models.blend.weighing import weigh

    final = [latest] if latest else list(fits)
    settings = list(dict.fromkeys(setting for fit in (*fits, *final) for setting in fit.members))
    evidence, folds = _evidence(fits, target, settings)
    predictions, fold_models = [], []
    for number, fit in enumerate(fits):
        weights = weigh(evidence.take(folds < number if forward else folds != number))
        total = np.tile(fit.baseline.centre, (len(fit.test), 1))
        for setting, weight in weights.items():
            if setting in fit.scores:
                total += weight * fit.baseline.departures(fit.scores[setting])
        predictions.append(predictions_of(total, target.n_classes))
        fold_models.append(Blend(target.n_classes, [_fold_model(fit, weights)]))
    weights = weigh(evidence)
    shares: dict[str, float] = Counter()
    for (name, _), weight in weights.items():
        shares[name] += weight / sum(weights.values())
    model = Blend(target.n_classes, [_fold_model(fit, weights) for fit in final])
    return Combined(predictions, fold_models, model, dict(shares))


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


def _fold_model(fit: FoldFit, weights: dict[Setting, float]) -> FoldModel:
    kept = {setting: weight for setting, weight in weights.items() if setting in fit.members}
    members = [fit.members[setting] for setting in kept]
    members = [member.trimmed() if isinstance(member, Forest) else member for member in members]
    return FoldModel(fit.baseline, fit.encoder, members, np.array(list(kept.values())))


def _evidence(fits, target, settings):
    from tenfold.models.blend.weighing import Evidence

    width = max(1, target.n_classes)
    baselines, departures = [np.empty((0, width))], [np.empty((len(settings), 0, width))]
    tested, folds = [np.empty(0, int)], [np.empty(0, int)]
    for number, fit in enumerate(fits):
        rows = sample(len(fit.test), max(200, _MOST_CELLS // target.n_outputs // len(fits)), 0)
        tested.append(fit.test[rows])
        folds.append(np.full(len(tested[-1]), number))
        baselines.append(np.tile(fit.baseline.centre, (len(tested[-1]), 1)))
        departures.append(np.zeros((len(settings), *baselines[-1].shape)))
        for index, setting in enumerate(settings):
            if setting in fit.scores:
                departures[-1][index] = fit.baseline.departures(fit.scores[setting][rows])
    baseline, departure = np.concatenate(baselines), np.concatenate(departures, axis=1)
    known = target.take(np.concatenate(tested))
    if target.n_classes == 2:
        baseline, departure = np.diff(baseline), np.diff(departure)
    elif target.n_classes == 0 and fits:
        unit = fits[0].baseline.scale[0] or 1
        known = Target((known.values - baseline[:, 0]) / unit, 0, known.weights)
        baseline, departure = 0 * baseline, departure / unit
    return Evidence(settings, baseline, departure, known), np.concatenate(folds)
