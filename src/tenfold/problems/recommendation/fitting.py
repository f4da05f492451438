"""Fitting a model for one role, with its grid tuned on the training pairs alone, and storing it."""

import json
from typing import Any

import numpy as np
import pandas as pd

from tenfold.models.recommenders import Recommender
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.design import ModelPlan
from tenfold.problems.recommendation.catalogue import PREDICTOR, candidates, new_recommender
from tenfold.problems.recommendation.ratings import Ratings, load_ratings
from tenfold.problems.recommendation.scores import headline
from tenfold.store.stages import Output, Stage

_VALIDATION_SHARE = 0.2


def train(prepared: Stage, plan: ModelPlan) -> Output:
    ratings = load_ratings(prepared)
    everything, chosen = np.ones(len(ratings), bool), {}
    tables: dict[str, pd.DataFrame] = {}
    for role in plan.roles:
        chosen[role] = tune(ratings, everything, plan, role)
        model = fit(ratings, everything, plan, role, chosen[role])
        tables |= {f"{role}_{name}": table for name, table in model.tables_.items()}
    return Output(tables | {"tuning": tuning_table(chosen)})


def load_model(prepared: Stage, trained: Stage, plan: ModelPlan, role: str) -> Recommender:
    tables = {
        name.removeprefix(f"{role}_"): trained.table(name)
        for name in trained.table_names()
        if name.startswith(f"{role}_")
    }
    model = new_recommender(plan, role, chosen_params(trained, role))
    return model.restore(load_ratings(prepared).interactions(), tables)


def chosen_params(trained: Stage, role: str) -> dict[str, Any]:
    return json.loads(trained.table("tuning").set_index("role")["params"][role])


def tuning_table(chosen: dict[str, dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame({"role": list(chosen), "params": list(map(json.dumps, chosen.values()))})


def fit(
    ratings: Ratings, rows: Array, plan: ModelPlan, role: str, params: dict[str, Any]
) -> Recommender:
    # Not `fit`, whose warnings repeat the run's notes.
    return new_recommender(plan, role, params).restore(ratings.interactions(rows), None)


def tune(ratings: Ratings, rows: Array, plan: ModelPlan, role: str) -> dict[str, Any]:
    """The best of the grid on a random fifth of the rows, when trained on their rest."""
    options = candidates(plan)
    if len(options) == 1 or rows.sum() < 2:
        return options[0]
    places, held = np.flatnonzero(rows), np.zeros(len(rows), bool)
    size = max(1, int(_VALIDATION_SHARE * len(places)))
    held[np.random.default_rng(plan.seed).choice(places, size, replace=False)] = True

    def score(params: dict[str, Any]) -> float:
        return headline(fit(ratings, rows & ~held, plan, role, params), role, ratings, held)

    return (min if role == PREDICTOR.name else max)(options, key=score)
