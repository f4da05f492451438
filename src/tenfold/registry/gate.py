"""Whether a run's models may replace the current ones. docs/retraining.md gives the method."""

import shlex
from dataclasses import dataclass

from tenfold.config.mistakes import suggest
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError, TenfoldError
from tenfold.evaluation.metrics import judges_lists, metric_named
from tenfold.evaluation.protocols import Role
from tenfold.evaluation.scores import Score, Winner
from tenfold.problems.comparison import Evidence, IncomparableError
from tenfold.problems.protocol import problem_for
from tenfold.problems.results import Candidate
from tenfold.registry.current import Registry
from tenfold.registry.holds import changed_settings, describe_hold
from tenfold.registry.records import History, Run
from tenfold.registry.rules import Decision, clearly_worse, lost_its_lead, promised, weigh

__all__ = ["Challenger", "Decision", "decide"]


@dataclass(frozen=True)
class Challenger:
    """The run that asks to become current."""

    kind: str
    identity: str
    winners: list[Winner]
    scores: list[Score]
    candidates: dict[str, Candidate]
    run: str = "RUN"


def decide(
    history: History, registry: Registry, challenger: Challenger, settings: DatasetSettings
) -> Decision:
    """A store that cannot be read holds the run: it never counts as having no current model."""
    decision, current, found = Decision(), None, {}
    missed = _missed_floors(challenger, settings.floor)
    if challenger.identity in registry.rejected:
        decision.objections.append("You went back from this same model, so it stays out.")
    if registry.current is None:
        decision.evidence.append("There was no current model.")
    else:
        try:
            current = history.load(registry.current)
            found = _challenge(history, registry, current, challenger, decision)
        except (IncomparableError, TenfoldError) as error:
            reason = str(error).replace(str(history.folder), history.name)
            decision.objections.append(f"It cannot be compared with the current model: {reason}")
    only_floors = decision.promote
    decision.objections[:0] = [
        _floor_in_words(score, settings.floor[score.metric], challenger, current, found)
        for score in missed
    ]
    if not decision.promote:
        changed = changed_settings(current.summary.settings, settings) if current else []
        command = f"`tenfold promote {shlex.quote(history.name)} {challenger.run}`"
        describe_hold(decision, command, registry.current, changed, only_floors=only_floors)
    return decision


def _challenge(
    history: History, registry: Registry, current: Run, challenger: Challenger, decision: Decision
) -> dict[str, Evidence]:
    """Returns the evidence against the current model of each role."""
    if current.identity == challenger.identity:
        decision.evidence.append(f"The data and the model are those of run {current.id}.")
        decision.anchors = registry.anchors
        return {}
    holders, found = {winner.role: winner for winner in current.summary.winners}, {}
    if set(holders) != {winner.role for winner in challenger.winners}:
        raise IncomparableError("the data now poses another kind of problem.")
    for winner in challenger.winners:
        role, holder = Role(winner.role, winner.metric, winner.baseline), holders[winner.role]

        def against(run: str, role: Role = role, model: str = winner.model) -> Evidence:
            reference = _candidate(history, history.load(run), role)
            own = challenger.candidates[model]
            return problem_for(challenger.kind).compare(role, reference, own)

        anchor = registry.anchors.get(role.name, current.id)
        evidence = found[role.name] = weigh(role.name, current.id, anchor, against, decision)
        if lost_its_lead(holder, winner, evidence) and decision.promote:
            decision.objections.append(
                f"No {role.name} clearly beats the baseline, {winner.baseline}, "
                f"and the current one, {holder.model}, did."
            )
        if evidence.live and not decision.live:
            score = _cross_validated(current.summary.scores, holder.model, evidence.live.metric)
            decision.live = promised(evidence.live, score, current.id)
    return found


def _candidate(history: History, run: Run, role: Role) -> Candidate:
    for winner in run.summary.winners:
        if winner.role == role.name:
            return history.candidate(run, winner.model)
    raise IncomparableError(f"run {run.id} has no {role.name}.")


def _cross_validated(scores: list[Score], model: str, metric: str) -> Score | None:
    wanted = model, "cv", metric
    return next((s for s in scores if (s.model, s.protocol, s.metric) == wanted), None)


def _judged_scores(winners: list[Winner], scores: list[Score]) -> dict[str, Score]:
    return {
        score.metric: score
        for winner in winners
        for score in scores
        if (score.model, score.protocol) == (winner.model, "cv")
        and judges_lists(score.metric) == judges_lists(winner.metric)
    }


def _misses(metric: str, value: float | None, floor: float) -> bool:
    return value is None or (value - floor) * metric_named(metric).direction < 0


def _missed_floors(challenger: Challenger, floor: dict[str, float]) -> list[Score]:
    judged = _judged_scores(challenger.winners, challenger.scores)
    for metric in floor:
        if metric not in judged:
            raise ConfigError(
                f"`floor` names no metric of this data: {metric!r}.", suggest(metric, judged)
            )
    return [judged[name] for name in floor if _misses(name, judged[name].value, floor[name])]


def _floor_in_words(
    score: Score,
    floor: float,
    challenger: Challenger,
    current: Run | None,
    found: dict[str, Evidence],
) -> str:
    metric = metric_named(score.metric)
    shown = "undefined" if score.value is None else metric.format(score.value)
    words = f"The {metric.label} of {score.model}, {shown}, misses your floor of {floor:g}."
    choice = challenger.candidates[score.model].prepared.design.folds
    if not (choice and choice.notable):
        return words
    was = current and _judged_scores(current.summary.winners, current.summary.scores)
    if current and was and score.metric in was:
        before = current.summary.method != challenger.candidates[score.model].prepared.design.method
        other_folds = all(not each.same_folds for each in found.values()) if found else before
        no_worse = not any(clearly_worse(each.on_new, each) for each in found.values())
        if other_folds and no_worse and not _misses(score.metric, was[score.metric].value, floor):
            return (
                f"{words} It is missed only through the new folds: the current model's "
                f"{metric.format(was[score.metric].value)} came from folds that "
                "flatter it, and under the same folds the new model is no worse. Lower the floor."
            )
    if choice.metric == score.metric and not _misses(score.metric, choice.shuffled, floor):
        return f"{words} Shuffled folds would have met it, but they flatter a model of this data."
    return words
