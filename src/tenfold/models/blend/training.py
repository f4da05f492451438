"""Which members a fold gets, and what each passes to the next."""

from typing import Any

import numpy as np

from tenfold.models.blend.boosting import Boosting
from tenfold.models.blend.budget import Budget
from tenfold.models.blend.features import Features
from tenfold.models.blend.inputs import Floats, Target, sample
from tenfold.models.blend.members import Additive, Corrected, Member
from tenfold.models.blend.network import fit_network
from tenfold.models.blend.smooth import fit_additive, fit_kernel, fit_words

_HEAD_START = 0.7  # of the additive model's scores, so that trees can undo what it overfits
_NETWORK_ROWS = 15_000  # on fewer, it adds nothing to the prediction of numbers


def fit_members(features: Features, target: Target, seed: int) -> dict[str, list[Member]]:
    """Each member at its settings, from cautious to bold; none if there is nothing to learn."""
    if np.ptp(target.values) == 0 or features.width == 0:
        return {}
    budget = Budget(len(target), features.width, target.n_outputs)
    rows = sample(len(target), budget.smooth_rows, seed)
    some, labels = features.take(rows), target.take(rows)
    members: dict[str, list[Any]] = {"additive": fit_additive(some, labels)}

    relevance: Floats = np.ones(some.smooth().shape[1])
    horizon = np.inf
    if budget.boosts:
        boosting = Boosting(features.for_trees(), target, budget, seed)
        members["boosting"], gains = boosting.greedy()
        relevance, horizon = features.relevance(gains), boosting.horizon
        if budget.boosts_twice:
            cautious = members["additive"][1]
            start = Additive(cautious.coefficients * _HEAD_START, cautious.intercepts)
            forests = boosting.corrections(start.scores(some))
            members["corrected additive"] = [Corrected.of(start, forest) for forest in forests]
        del boosting

    members["kernel"] = fit_kernel(some, labels, relevance, budget.landmarks, seed)
    if target.n_classes or len(target) > _NETWORK_ROWS:
        members["network"] = fit_network(
            some.smooth(), labels, relevance, budget.steps(horizon), seed
        )
    if some.words is not None:
        members["words"] = fit_words(some, labels)
    return members
