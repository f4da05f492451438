"""Testing a model on one split, and summing up its splits."""

import numpy as np
import pandas as pd

from tenfold.evaluation.protocols import Split
from tenfold.models.recommenders.ids import Ids
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.design import ModelPlan
from tenfold.problems.recommendation.fitting import fit
from tenfold.problems.recommendation.folds import Sides, load_folds, sides_of
from tenfold.problems.recommendation.lists import Lister
from tenfold.problems.recommendation.results import EvaluatedRecommender, PreparedRatings
from tenfold.problems.recommendation.roles import PREDICTOR, RANKER
from tenfold.problems.recommendation.scores import (
    Ranking,
    error_metrics,
    estimate,
    rank,
    ranked_users,
)
from tenfold.problems.recommendation.training import choose_params, tuning_table
from tenfold.store.stages import Output, Stage

# A list never holds a training item, and the forward test is there to choose the ranker.
_UNSCORED = {"train": RANKER, "forward": PREDICTOR}


def score_split(prepared: Stage, plan: ModelPlan, split: Split) -> Output:
    roles = [role for role in plan.roles if role != _UNSCORED.get(split.protocol)]
    if not roles:
        return Output()
    sides = sides_of(prepared.view(PreparedRatings), split)
    train, test = sides.train, sides.test
    chosen = {role: choose_params(train, plan, role, forward=sides.forward) for role in roles}
    predictions = pd.DataFrame(
        {
            "row": load_folds(prepared)["row"].to_numpy()[test.place],
            "user": _named(test.users, test.user),
            "item": _named(test.items, test.item),
        }
    )
    tables = {EvaluatedRecommender.tuning: tuning_table(chosen)} if plan.grid else {}
    metrics: dict[str, float] = {}
    if PREDICTOR in roles:
        estimates = estimate(fit(train, plan, PREDICTOR, chosen[PREDICTOR]).model, test)
        predictions, metrics = predictions.join(estimates), error_metrics(estimates)
    if RANKER in roles and len(train.had()):
        ranking, figures = _test_lists(fit(train, plan, RANKER, chosen[RANKER]), sides, split)
        ranks = np.zeros(len(test), np.int8)
        ranks[test.place.searchsorted(ranking.test.place)] = ranking.ranks
        predictions["rank"], metrics = pd.arrays.IntegerArray(ranks, ranks == 0), metrics | figures
        lists = ranking.lists.assign(item=_named(test.items, ranking.lists["item"].to_numpy()))
        lists.insert(0, "user", _named(test.users, ranking.users[lists.pop("row")]))
        tables[EvaluatedRecommender.lists] = lists
    tables[EvaluatedRecommender.predictions] = predictions
    tables[EvaluatedRecommender.metrics] = pd.DataFrame(
        metrics.items(), columns=["metric", "value"]
    )
    return Output(tables)


def summarise(prepared: Stage, joined: dict[str, pd.DataFrame], plan: ModelPlan) -> Output:
    metrics = joined[EvaluatedRecommender.metrics]
    groups = metrics.groupby(["protocol", "metric"], sort=False, observed=True)
    return Output({EvaluatedRecommender.scores: groups["value"].mean().reset_index()})


def _test_lists(lister: Lister, sides: Sides, split: Split) -> tuple[Ranking, dict[str, float]]:
    """In time, users with and without a history are scored apart."""
    test = sides.test.had()
    ranking = rank(lister, ranked_users(test.counts()), test, forward=sides.forward)
    returning = sides.train.had().counts()[ranking.users] > 0
    headline = returning if split.protocol == "forward" else np.ones_like(returning)
    figures = ranking.metrics(headline, int(np.count_nonzero(lister.had.popularity)))
    if sides.forward and split.protocol != "forward":
        figures |= ranking.gains(returning, "returning_")
    if sides.forward:
        figures |= ranking.gains(~returning, "newcomer_")
    return ranking, figures


def _named(ids: Ids, codes: Array) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, dtype=ids.dtype, validate=False)
