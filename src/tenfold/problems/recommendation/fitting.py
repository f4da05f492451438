"""Fitting a model for one role, or taking up a stored one."""

import json
from dataclasses import replace

from tenfold.evaluation.tuning import Params
from tenfold.models.recommenders.base import Tables
from tenfold.problems.design import ModelPlan
from tenfold.problems.recommendation.catalogue import REPEAT_SHARE, new_recommender
from tenfold.problems.recommendation.lists import USUAL_REPEAT_SHARE, Lister
from tenfold.problems.recommendation.ratings import Ratings, load_ratings
from tenfold.problems.recommendation.results import TrainedRecommender
from tenfold.problems.results import Candidate, Selected
from tenfold.store.stages import Stage


def fit(
    ratings: Ratings,
    plan: ModelPlan,
    role: str,
    params: Params,
    tables: Tables | None = None,
    *,
    keep_tables: bool = False,
) -> Lister:
    """`tables` are those of an earlier fit on the same pairs, which is then not repeated."""
    model, had = new_recommender(plan, role, params), ratings.had().interactions
    # Not the estimator's `fit`, whose warnings repeat the run's notes.
    model.restore(ratings.interactions if model.orders_by_rating else had, tables)
    if not keep_tables:
        model.release_tables()
    share = (plan.params | params).get(REPEAT_SHARE, USUAL_REPEAT_SHARE)
    return Lister(model, had, ratings.details.fills_lists, share)


def load(candidate: Candidate, selected: Selected | None) -> dict[str, Lister]:
    """A stored model, in each of its roles."""
    ratings, plan = load_ratings(candidate.prepared), candidate.plan
    return {role: restore(ratings, candidate.trained, plan, role) for role in plan.roles}


def restore(
    ratings: Ratings, trained: Stage, plan: ModelPlan, role: str, n_jobs: int | None = 1
) -> Lister:
    tables = {
        name.removeprefix(f"{role}_"): trained.table(name)
        for name in trained.table_names()
        if name.startswith(f"{role}_")
    }
    lister = fit(ratings, plan, role, chosen_params(trained, role) | {"n_jobs": n_jobs}, tables)
    return replace(lister, withholds=lister.fills)


def chosen_params(trained: Stage, role: str) -> Params:
    return json.loads(trained.view(TrainedRecommender).tuning.set_index("role")["params"][role])
