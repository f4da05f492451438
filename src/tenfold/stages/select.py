"""Choosing each role's best model from the stored scores."""

from typing import Any

import msgspec
import pandas as pd
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.evaluation.comparison import LEVEL, best_model, compare
from tenfold.evaluation.metrics import direction
from tenfold.evaluation.protocols import Role
from tenfold.evaluation.scores import Score, Winner
from tenfold.problems.design import ModelPlan
from tenfold.problems.protocol import problem_for
from tenfold.problems.results import Candidate, Evaluated, Leaderboard, Selected
from tenfold.stages.keys import reuse_or_compute, stage_key
from tenfold.store.stages import Output


def select(job: Job, candidates: list[Candidate]) -> Selected:
    digests = [(each.plan, each.evaluated.digest, each.trained.digest) for each in candidates]
    data = candidates[0].ingested.digest, candidates[0].prepared.digest, digests
    key = stage_key(job, "select", module=__name__, data=data, settings=job.settings.decision)
    return reuse_or_compute(job, key, lambda: _rank_models(job, candidates)).view(Selected)


def _rank_models(job: Job, candidates: list[Candidate]) -> Output:
    design = candidates[0].prepared.design
    scores, metrics = (_gather(candidates, name) for name in (Evaluated.scores, Evaluated.metrics))
    # A hold-out score is honest only if its rows had no say in which model gets it.
    within = all(each.evaluated.has(Evaluated.inner_scores) for each in candidates)
    deciding = (
        _gather(candidates, Evaluated.inner_scores).assign(protocol="cv") if within else scores
    )
    listed = msgspec.convert(_records(scores), list[Score])
    winners, comparisons = [], []
    for planned in design.roles:
        plans = [each.plan for each in candidates if planned.name in each.plan.roles]
        entrants = [plan.name for plan in plans]
        role, best = _best(deciding[deciding["model"].isin(entrants)], planned, plans)
        if best == role.baseline and design.folds and design.folds.forward and not within:
            best = best_model(_later_half(metrics[metrics["model"].isin(entrants)]), role)
        tests = compare(metrics[metrics["model"].isin(entrants)], role, best, design.test_to_train)
        comparisons += _records(tests)
        winner = _winner(role, best, listed, _records(tests))
        winners.append(replace(winner, chosen_without_holdout=within))
    columns = ["role", "metric", "model", "against", "other", "difference", "p_value"]
    table = pd.DataFrame(comparisons, columns=columns).astype(
        {"difference": float, "p_value": float}
    )
    chosen = {winner.role: winner.model for winner in winners}
    problem = problem_for(candidates[0].ingested.about.kind)
    described = problem.describe(candidates, chosen, job.settings).tables
    tables = {Selected.scores: scores, Selected.metrics: metrics, Selected.comparisons: table}
    return Output(tables | described, Leaderboard(listed, winners))


def _best(scores: pd.DataFrame, role: Role, plans: list[ModelPlan]) -> tuple[Role, str]:
    """The role, with the metric that did decide, and its best model."""
    best = best_model(scores, role)
    if best == role.baseline and role.fallback and not any(plan.calibrated for plan in plans):
        instead = replace(role, metric=role.fallback)
        if (other := best_model(scores, instead)) != best:
            return instead, other
    return role, best


def _later_half(metrics: pd.DataFrame) -> pd.DataFrame:
    """Early folds in time are trained on so few rows that they can sink a good model."""
    folds = metrics[metrics["protocol"] == "cv"]
    later = folds[folds["fold"] >= folds["fold"].median()]
    return later.groupby(["model", "protocol", "metric"], as_index=False, sort=False)[
        ["value"]
    ].mean()


def _gather(candidates: list[Candidate], name: str) -> pd.DataFrame:
    table = pd.concat([each.evaluated.table(name) for each in candidates], ignore_index=True)
    return table.astype({"model": str, "protocol": str, "metric": str})


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _winner(role: Role, best: str, scores: list[Score], tests: list[dict[str, Any]]) -> Winner:
    by_model = {
        s.model: s for s in scores if (s.protocol, s.metric) == (role.protocol, role.metric)
    }
    test = next((t for t in tests if (t["model"], t["against"]) == (best, "baseline")), {})
    p_value = test.get("p_value")
    significant = p_value is not None and p_value < 1 - LEVEL
    return Winner(
        role=role.name,
        metric=role.metric,
        model=best,
        score=by_model[best].value,
        low=by_model[best].low,
        high=by_model[best].high,
        baseline=role.baseline,
        baseline_score=by_model[role.baseline].value,
        p_value=p_value,
        beats_baseline=significant and test["difference"] * direction(role.metric) > 0,
        protocol=role.protocol,
    )
