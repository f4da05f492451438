"""Whether a run's models may replace the current ones. docs/retraining.md gives the method."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from tenfold.config.mistakes import suggest
from tenfold.errors import ConfigError
from tenfold.problems.design import Role
from tenfold.problems.metrics import direction, judges_lists
from tenfold.problems.protocol import Contender, Duel, IncomparableError, problem_for
from tenfold.registry.current import Registry
from tenfold.registry.records import History, Run, Score, Winner
from tenfold.store.documents import DamagedError

# One-sided, and strict because each run takes several tests and should rarely be held by chance.
_FALSE_ALARM = 0.002
_MOST_RELABELLED = 0.05


@dataclass(frozen=True)
class Candidate:
    """The run that asks to become current."""

    kind: str
    identity: str
    winners: list[Winner]
    scores: list[Score]
    contenders: dict[str, Contender]


@dataclass
class Decision:
    objections: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    # The anchors that stay. For any other role, the new run becomes the anchor.
    anchors: dict[str, str] = field(default_factory=dict)

    @property
    def promote(self) -> bool:
        return not self.objections


def decide(
    history: History, registry: Registry, candidate: Candidate, floor: dict[str, float]
) -> Decision:
    decision = Decision(objections=_below_floor(candidate, floor))
    if candidate.identity in registry.rejected:
        decision.objections.append("You went back from this same model, so it stays out.")
    if registry.current is None:
        decision.evidence.append("There was no current model.")
        return decision
    try:
        current = history.load(registry.current)
        if current.identity == candidate.identity:
            decision.evidence.append(f"The data and the model are those of run {current.id}.")
            decision.anchors = registry.anchors
        else:
            _challenge(history, registry, current, candidate, decision)
    except (IncomparableError, DamagedError) as error:
        reason = str(error).replace(str(history.folder), history.name)
        decision.objections.append(f"It cannot be compared with the current model: {reason}")
    return decision


def _challenge(
    history: History, registry: Registry, current: Run, candidate: Candidate, decision: Decision
) -> None:
    holders = {winner.role: winner for winner in current.summary.winners}
    if set(holders) != {winner.role for winner in candidate.winners}:
        raise IncomparableError("the data now poses another kind of problem.")
    for winner in candidate.winners:
        if _lost_its_lead(holders[winner.role], winner):
            decision.objections.append(
                f"No {winner.role} clearly beats the baseline, {winner.baseline}, "
                f"and the current one, {holders[winner.role].model}, did."
            )
        role = Role(winner.role, winner.metric, winner.baseline)
        anchor = registry.anchors.get(role.name, current.id)

        def duel_with(run: str, role: Role = role, model: str = winner.model) -> Duel:
            reference = _contender(history, history.load(run), role)
            return problem_for(candidate.kind).duel(role, reference, candidate.contenders[model])

        weigh(role.name, current.id, anchor, duel_with, decision)


def _lost_its_lead(holder: Winner, winner: Winner) -> bool:
    """With few folds a large lead can miss significance by chance, so its size counts too."""
    if winner.beats_baseline or not holder.beats_baseline:
        return False
    was, now = (
        ((each.score or 0) - (each.baseline_score or 0)) * direction(each.metric)
        for each in (holder, winner)
    )
    return winner.metric != holder.metric or now < was / 2


def weigh(
    role: str, current: str, anchor: str, duel_with: Callable[[str], Duel], decision: Decision
) -> None:
    """Tests a challenger against the current model, and against the strongest one so far."""
    duel = duel_with(current)
    decision.objections += _losses(duel, role, f"the current one (run {current})")
    if _labels_were_rewritten(duel):
        decision.objections.append(
            f"{len(duel.relabelled):,} of {duel.shared_rows:,} rows compared with run {current} "
            "have another label now, and the old labels fit the data better."
        )
    if duel.additions is not None and _clearly_below_zero(duel.additions):
        decision.objections.append(
            f"The new ratings are far from anything that run {current} expects, "
            "as on another scale."
        )
    decision.evidence.append(
        f"Against the current {role} (run {current}), on rows that neither was trained on: "
        f"{_gain(duel.on_new_data, duel.unit)} on the new data, and "
        f"{_gain(duel.on_old_data, duel.unit)} on that run's data."
    )
    if anchor != current:
        duel = duel_with(anchor)
        # A clear win on today's data shows that the world has moved on from the anchor's.
        if _clearly_below_zero(-duel.on_new_data):
            return
        decision.objections += _losses(duel, role, f"the strongest so far (run {anchor})")
    if min(duel.on_new_data.sum(), duel.on_old_data.sum()) < 0:
        decision.anchors[role] = anchor


def _losses(duel: Duel, role: str, rival: str) -> list[str]:
    if not len(duel.on_new_data):
        raise IncomparableError("there are no held-out rows on which both can be scored.")
    return [
        f"The new {role} is worse than {rival} beyond noise on {data}: {_gain(gains, duel.unit)}."
        for gains, margin, data in (
            (duel.on_new_data, duel.new_margin, "the new data"),
            (duel.on_old_data, duel.old_margin, "the old data"),
        )
        if _clearly_below_zero(gains + margin)
    ]


def _labels_were_rewritten(duel: Duel) -> bool:
    many = len(duel.relabelled) > _MOST_RELABELLED * duel.shared_rows
    return many and _clearly_below_zero(duel.relabelled)


def _clearly_below_zero(gains: NDArray[Any]) -> bool:
    """A one-sided paired t-test."""
    if len(gains) < 2:
        return False
    error = gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() < stdtrit(len(gains) - 1, _FALSE_ALARM) * error)


def _gain(gains: NDArray[Any], unit: str) -> str:
    if not len(gains):
        return "nothing to compare"
    if gains.mean() == 0:
        return f"equal {unit}"
    return f"{unit} {'better' if gains.mean() > 0 else 'worse'} by {abs(gains.mean()):.4f}"


def _contender(history: History, run: Run, role: Role) -> Contender:
    model = next(winner.model for winner in run.summary.winners if winner.role == role.name)
    plan = next(plan for plan in run.summary.models if plan.name == model)
    labels = ("ingest", "preprocess", f"train/{model}", f"evaluate/{model}")
    return Contender(plan, *(history.stage(run, label) for label in labels))


def _below_floor(candidate: Candidate, floor: dict[str, float]) -> list[str]:
    judged = {
        score.metric: score
        for winner in candidate.winners
        for score in candidate.scores
        if (score.model, score.protocol) == (winner.model, "cv")
        and judges_lists(score.metric) == judges_lists(winner.metric)
    }
    objections = []
    for metric, worst in floor.items():
        if metric not in judged:
            raise ConfigError(
                f"`floor` names no metric of this data: {metric!r}.", suggest(metric, judged)
            )
        value = judged[metric].value
        if value is None or (value - worst) * direction(metric) < 0:
            shown = "undefined" if value is None else f"{value:.4f}"
            objections.append(
                f"The {metric} of {judged[metric].model}, {shown}, misses your floor of {worst:g}."
            )
    return objections
