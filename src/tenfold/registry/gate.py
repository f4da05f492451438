"""Whether a run's models may replace the current ones. docs/retraining.md gives the method."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from tenfold.config.mistakes import suggest
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError
from tenfold.evaluation.metrics import direction, judges_lists
from tenfold.evaluation.protocols import Role
from tenfold.evaluation.scores import Score, Winner
from tenfold.problems.comparison import Comparison, IncomparableError
from tenfold.problems.protocol import problem_for
from tenfold.problems.results import Candidate
from tenfold.registry.current import Registry
from tenfold.registry.records import History, Run
from tenfold.store.documents import DamagedError

# One-sided, and strict because each run takes several tests and should rarely be held by chance.
_FALSE_ALARM = 0.002
_MOST_RELABELLED = 0.05


@dataclass(frozen=True)
class Challenger:
    """The run that asks to become current."""

    kind: str
    identity: str
    winners: list[Winner]
    scores: list[Score]
    candidates: dict[str, Candidate]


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
    history: History, registry: Registry, challenger: Challenger, settings: DatasetSettings
) -> Decision:
    decision = Decision(objections=_below_floor(challenger, settings.floor))
    if challenger.identity in registry.rejected:
        decision.objections.append("You went back from this same model, so it stays out.")
    if registry.current is None:
        decision.evidence.append("There was no current model.")
        return decision
    try:
        current = history.load(registry.current)
        if current.identity == challenger.identity:
            decision.evidence.append(f"The data and the model are those of run {current.id}.")
            decision.anchors = registry.anchors
        else:
            _challenge(history, registry, current, challenger, decision)
    except (IncomparableError, DamagedError) as error:
        reason = str(error).replace(str(history.folder), history.name)
        decision.objections.append(f"It cannot be compared with the current model: {reason}")
    return decision


def _challenge(
    history: History, registry: Registry, current: Run, challenger: Challenger, decision: Decision
) -> None:
    holders = {winner.role: winner for winner in current.summary.winners}
    if set(holders) != {winner.role for winner in challenger.winners}:
        raise IncomparableError("the data now poses another kind of problem.")
    for winner in challenger.winners:
        if _lost_its_lead(holders[winner.role], winner):
            decision.objections.append(
                f"No {winner.role} clearly beats the baseline, {winner.baseline}, "
                f"and the current one, {holders[winner.role].model}, did."
            )
        role = Role(winner.role, winner.metric, winner.baseline)
        anchor = registry.anchors.get(role.name, current.id)

        def compare_with(run: str, role: Role = role, model: str = winner.model) -> Comparison:
            reference = _candidate(history, history.load(run), role)
            return problem_for(challenger.kind).compare(
                role, reference, challenger.candidates[model]
            )

        weigh(role.name, current.id, anchor, compare_with, decision)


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
    role: str,
    current: str,
    anchor: str,
    compare_with: Callable[[str], Comparison],
    decision: Decision,
) -> None:
    """Tests a challenger against the current model, and against the strongest one so far."""
    comparison = compare_with(current)
    decision.objections += _losses(comparison, role, f"the current one (run {current})")
    if _labels_were_rewritten(comparison):
        decision.objections.append(
            f"{len(comparison.relabelled):,} of {comparison.shared_rows:,} rows compared with run {current} "
            "have another label now, and the old labels fit the data better."
        )
    if comparison.additions is not None and _clearly_below_zero(comparison.additions):
        decision.objections.append(
            f"The new ratings are far from anything that run {current} expects, "
            "as on another scale."
        )
    decision.evidence.append(
        f"Against the current {role} (run {current}), on rows that neither was trained on: "
        f"{_gain(comparison.on_new_data, comparison.unit)} on the new data, and "
        f"{_gain(comparison.on_old_data, comparison.unit)} on that run's data."
    )
    if anchor != current:
        comparison = compare_with(anchor)
        # A clear win on today's data shows that the world has moved on from the anchor's.
        if _clearly_below_zero(-comparison.on_new_data):
            return
        decision.objections += _losses(comparison, role, f"the strongest so far (run {anchor})")
    if min(comparison.on_new_data.sum(), comparison.on_old_data.sum()) < 0:
        decision.anchors[role] = anchor


def _losses(comparison: Comparison, role: str, rival: str) -> list[str]:
    if not len(comparison.on_new_data):
        raise IncomparableError("there are no held-out rows on which both can be scored.")
    return [
        f"The new {role} is worse than {rival} beyond noise on {data}: {_gain(gains, comparison.unit)}."
        for gains, margin, data in (
            (comparison.on_new_data, comparison.new_margin, "the new data"),
            (comparison.on_old_data, comparison.old_margin, "the old data"),
        )
        if _clearly_below_zero(gains + margin)
    ]


def _labels_were_rewritten(comparison: Comparison) -> bool:
    many = len(comparison.relabelled) > _MOST_RELABELLED * comparison.shared_rows
    return many and _clearly_below_zero(comparison.relabelled)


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


def _candidate(history: History, run: Run, role: Role) -> Candidate:
    model = next(winner.model for winner in run.summary.winners if winner.role == role.name)
    return history.candidate(run, model)


def _below_floor(challenger: Challenger, floor: dict[str, float]) -> list[str]:
    judged = {
        score.metric: score
        for winner in challenger.winners
        for score in challenger.scores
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
