"""Tuning a model on its training pairs alone, and fitting it on all pairs."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tenfold.evaluation.metrics import metric_named
from tenfold.evaluation.tuning import Params, grid_options, tune
from tenfold.models.recommenders.base import Tables
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.design import ModelPlan
from tenfold.problems.recommendation.catalogue import FOR_THE_FUTURE, RECOMMENDERS, REPEAT_SHARE
from tenfold.problems.recommendation.fitting import fit
from tenfold.problems.recommendation.folds import Sides, validation_sides
from tenfold.problems.recommendation.ratings import Ratings, load_ratings
from tenfold.problems.recommendation.results import TrainedRecommender
from tenfold.problems.recommendation.roles import NDCG, PREDICTOR, RANKER, predictor_of, ranker_of
from tenfold.problems.recommendation.scores import error_metrics, estimate, rank, ranked_users
from tenfold.problems.results import Evaluated
from tenfold.store.stages import Output, Stage

_MOST_USERS_TO_TUNE_ON = 2_000


def train(prepared: Stage, plan: ModelPlan, evaluated: Evaluated) -> Output:
    ratings, chosen = load_ratings(prepared), {}
    details = ratings.details
    tables: dict[str, pd.DataFrame] = {}
    for role in plan.roles:
        forward = details.looks_forward if role == RANKER else details.method == "time"
        chosen[role] = choose_params(ratings, plan, role, forward=forward)
        model = fit(ratings, plan, role, chosen[role], keep_tables=True).model
        tables |= {f"{role}_{name}": table for name, table in model.tables_.items()}
    return Output(tables | {TrainedRecommender.tuning: tuning_table(chosen)})


def tuning_table(chosen: dict[str, Params]) -> pd.DataFrame:
    return pd.DataFrame({"role": list(chosen), "params": list(map(json.dumps, chosen.values()))})


def choose_params(ratings: Ratings, plan: ModelPlan, role: str, *, forward: bool) -> Params:
    """The best of the grid on a fifth of the pairs, when trained on the rest.

    Parameters that need a fit are tried in every combination, and then each of the others in turn.
    """
    for_lists_ahead = forward and role == RANKER
    grid = {k: v for k, v in plan.grid.items() if for_lists_ahead or k not in FOR_THE_FUTURE}
    chosen = {name: values[0] for name, values in grid.items()}
    if len(grid_options(grid)) == 1 or not len(ratings):
        return chosen
    sides = validation_sides(ratings, plan.seed, forward=forward)
    if sides is None or not len(sides.test) or not len(sides.train.had()):
        return chosen
    free = [name for name in grid if name in _free_params(plan)]
    steps: list[dict[str, list[Any]]] = [{k: v for k, v in grid.items() if k not in free}]
    score: Callable[..., float] = (
        _errors(sides, plan) if role == PREDICTOR else _Trials(sides, plan)
    )
    metric = metric_named(predictor_of(ratings.details).metric if role == PREDICTOR else NDCG)
    for step in steps + [{name: grid[name]} for name in free]:
        options = [chosen | option for option in grid_options(step)]
        chosen = tune(options, metric, partial(score, usual=chosen))
    return chosen


def _free_params(plan: ModelPlan) -> tuple[str, ...]:
    return (*RECOMMENDERS[plan.estimator].free_params, REPEAT_SHARE)


def _errors(sides: Sides, plan: ModelPlan) -> Callable[[Params, Params], float]:
    def score(params: Params, usual: Params) -> float:
        model = fit(sides.train, plan, PREDICTOR, params).model
        return error_metrics(estimate(model, sides.test))[predictor_of(sides.test.details).metric]

    return score


class _Trials:
    """A ranker's options on one validation set, with no fit or list made twice."""

    def __init__(self, sides: Sides, plan: ModelPlan) -> None:
        self.sides, self.plan, self.test = sides, plan, sides.test.had()
        returning = self.test.counts() * sides.train.had().counts() > 0
        self.users = ranked_users(returning, _MOST_USERS_TO_TUNE_ON)
        self.fits: dict[str, Tables] = {}
        self.gains: dict[str, Array] = {}

    def __call__(self, params: Params, usual: Params) -> float:
        """The gain over the `usual` option, less its standard error where that is the safer one.

        Few users come back for later events, and the free parameters' first values suit most data.
        """
        gains = self._ndcg(params) - self._ndcg(usual)
        gains = gains[~np.isnan(gains)]
        if len(gains) < 2:
            return np.nan
        wary = self.sides.forward or self._costly(params) == self._costly(usual)
        return float(gains.mean() - wary * gains.std(ddof=1) / np.sqrt(len(gains)))

    def _costly(self, params: Params) -> str:
        return repr({k: v for k, v in params.items() if k not in _free_params(self.plan)})

    def _ndcg(self, params: Params) -> Array:
        if (key := repr(params)) not in self.gains:
            costly = self._costly(params)
            lister = fit(
                self.sides.train, self.plan, RANKER, params, self.fits.get(costly), keep_tables=True
            )
            if self.plan.grid.keys() & _free_params(self.plan):
                self.fits[costly] = lister.model.tables_
            ranking = rank(lister, self.users, self.test, forward=self.sides.forward)
            # A model that knows only what was seen is tuned to foresee what will be seen.
            liked = lister.model.data.scale and ranker_of(self.test.details).metric != NDCG
            self.gains[key] = ranking.ndcg(liked=bool(liked))
        return self.gains[key]
