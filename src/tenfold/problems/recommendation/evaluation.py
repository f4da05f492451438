"""Testing a model on one split, and summing up its splits."""

import pandas as pd

from tenfold.evaluation.protocols import Split
from tenfold.evaluation.splits import stored_sides
from tenfold.models.recommenders.ids import Ids
from tenfold.models.recommenders.kernels import Array
from tenfold.problems.design import ModelPlan
from tenfold.problems.recommendation.catalogue import PREDICTOR, RANKER
from tenfold.problems.recommendation.fitting import fit, tune, tuning_table
from tenfold.problems.recommendation.ratings import load_ratings
from tenfold.problems.recommendation.scores import error_metrics, estimate, rank
from tenfold.store.stages import Output, Stage


def score_split(prepared: Stage, plan: ModelPlan, split: Split) -> Output:
    ratings = load_ratings(prepared)
    train, test = stored_sides(ratings.folds, ratings.design.details, split)
    # A list never holds a training item, so it cannot be scored on them.
    roles = [role for role in plan.roles if role == PREDICTOR.name or split.protocol != "train"]
    if not roles:
        return Output()
    chosen = {role: tune(ratings, train, plan, role) for role in roles}
    predictions = pd.DataFrame(
        {
            "row": ratings.folds["row"].to_numpy()[test],
            "user": _named(ratings.users, ratings.user[test]),
            "item": _named(ratings.items, ratings.item[test]),
        }
    )
    tables = {"tuning": tuning_table(chosen)} if plan.grid else {}
    metrics: dict[str, float] = {}
    if (role := PREDICTOR.name) in roles:
        estimates = estimate(fit(ratings, train, plan, role, chosen[role]), ratings, test)
        predictions, metrics = predictions.join(estimates), error_metrics(estimates)
    if (role := RANKER.name) in roles:
        ranking = rank(fit(ratings, train, plan, role, chosen[role]), ratings, test)
        predictions["rank"] = pd.arrays.IntegerArray(ranking.ranks, ranking.ranks == 0)
        metrics |= ranking.metrics()
        lists = ranking.lists.assign(item=_named(ratings.items, ranking.lists["item"].to_numpy()))
        lists.insert(0, "user", _named(ratings.users, ranking.users[lists.pop("row")]))
        tables["lists"] = lists
    table = pd.DataFrame(metrics.items(), columns=["metric", "value"])
    return Output(tables | {"predictions": predictions, "metrics": table})


def summarise(prepared: Stage, joined: dict[str, pd.DataFrame]) -> Output:
    groups = joined["metrics"].groupby(["protocol", "metric"], sort=False, observed=True)
    return Output({"scores": groups["value"].mean().reset_index()})


def _named(ids: Ids, codes: Array) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, dtype=ids.dtype, validate=False)
