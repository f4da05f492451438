"""Choosing each role's best model from the stored scores."""

from dataclasses import dataclass
from typing import Any

import msgspec
import pandas as pd

from tenfold.problems.design import Design, Role
from tenfold.problems.inference import LEVEL, best_model, compare
from tenfold.problems.metrics import direction
from tenfold.problems.protocol import Contender
from tenfold.registry.records import Score, Winner


@dataclass(frozen=True)
class Standings:
    tables: dict[str, pd.DataFrame]  # scores, metrics and comparisons, for all models
    scores: list[Score]
    winners: list[Winner]


def rank_models(contenders: list[Contender]) -> Standings:
    design = contenders[0].prepared.facts(Design)
    scores, metrics = (_gather(contenders, name) for name in ("scores", "metrics"))
    listed = msgspec.convert(_records(scores), list[Score])
    winners, comparisons = [], []
    for role in design.roles:
        entrants = [each.plan.name for each in contenders if role.name in each.plan.roles]
        best = best_model(scores[scores["model"].isin(entrants)], role)
        tests = compare(metrics[metrics["model"].isin(entrants)], role, best, design.test_to_train)
        comparisons += _records(tests)
        winners.append(_winner(role, best, listed, _records(tests)))
    columns = ["role", "metric", "model", "against", "other", "difference", "p_value"]
    table = pd.DataFrame(comparisons, columns=columns).astype(
        {"difference": float, "p_value": float}
    )
    return Standings({"scores": scores, "metrics": metrics, "comparisons": table}, listed, winners)


def _gather(contenders: list[Contender], name: str) -> pd.DataFrame:
    table = pd.concat([each.evaluated.table(name) for each in contenders], ignore_index=True)
    return table.astype({"model": str, "protocol": str, "metric": str})


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _winner(role: Role, best: str, scores: list[Score], tests: list[dict[str, Any]]) -> Winner:
    by_model = {s.model: s for s in scores if (s.protocol, s.metric) == ("cv", role.metric)}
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
    )
