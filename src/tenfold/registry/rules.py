"""The gate's rules, from the evidence on two models to what is said of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace
from scipy.special import stdtrit

from tenfold.evaluation.facts import FileScores, Hold, Live
from tenfold.evaluation.metrics import metric_named
from tenfold.evaluation.scores import Score, Winner
from tenfold.problems.comparison import Evidence, IncomparableError, Paired

# One-sided, and strict because each run takes several tests and should rarely be held by chance.
_FALSE_ALARM = 0.002
# The rows' noise can be measured. Another fit would move the difference too, by less.
_WITH_FITTING = 1.2
_SHORT_BY = 1.3  # times the 95% interval of the difference
_SHORT_OF_ERRORS = 0.05
_FEWEST_LIVE_ROWS = 30


@dataclass
class Decision:
    objections: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    # The anchors that stay. For any other role, the new run becomes the anchor.
    anchors: dict[str, str] = field(default_factory=dict)
    scores: list[FileScores] = field(default_factory=list)
    damaged: bool = False  # whether the data, and not the model, is in doubt
    hold: Hold | None = None
    live: Live | None = None

    @property
    def promote(self) -> bool:
        return not self.objections


def weigh(
    role: str, current: str, anchor: str, against: Callable[[str], Evidence], decision: Decision
) -> Evidence:
    """Tests a challenger against the current model, and against the strongest one so far.

    Returns the evidence against the current one.
    """
    evidence = latest = against(current)
    signs = [sign.sentence for sign in evidence.damage]
    losses = _losses(evidence, role, f"the current one (run {current})")
    if evidence.rewritten and (signs or losses):
        signs += (
            []
            if any(s.kind == "rewritten" for s in evidence.damage)
            else [evidence.rewritten.sentence]
        )
    decision.objections += [each for each in signs + losses if each not in decision.objections]
    decision.damaged |= bool(signs)
    decision.scores += _file_scores(role, evidence)
    decision.evidence.append(_in_words(role, current, evidence))
    if not evidence.same_folds:
        decision.evidence.append(
            "The folds changed, so both models were judged under the new ones."
        )
    if anchor != current and decision.promote:
        try:
            evidence = against(anchor)
            decision.objections += _losses(evidence, role, f"the strongest so far (run {anchor})")
        except IncomparableError:  # its columns are gone, and the current model does without them
            evidence, anchor = latest, current
    if _stays_strongest(evidence):
        decision.anchors[role] = anchor
    return latest


def clearly_worse(scores: Paired | None, evidence: Evidence) -> bool:
    """Whether the challenger loses by enough to matter, and by more than the noise."""
    if scores is None:
        return False
    # Models of other rows also differ by the luck of their training rows, which no test row shows.
    allowance = scores.tolerance if evidence.rows_are_new else 0
    return _clear(-_gain(scores, evidence.metric), scores, allowance)


def lost_its_lead(holder: Winner, winner: Winner, evidence: Evidence) -> bool:
    """Whether a model that clearly beat the baseline would give way to one that does not.

    Significance alone comes and goes with the rows, so the lead must also have halved, and the
    current model must be the better one on the new data.
    """
    if winner.beats_baseline or not holder.beats_baseline or evidence.on_new is None:
        return False
    if _gain(evidence.on_new, evidence.metric) >= -evidence.on_new.tolerance:
        return False
    if winner.metric != holder.metric or not evidence.same_folds:
        return winner.model == winner.baseline and not evidence.rows_are_new
    was, now = (
        ((each.score or 0) - (each.baseline_score or 0)) * metric_named(each.metric).direction
        for each in (holder, winner)
    )
    return now < was / 2


def promised(live: Live, score: Score | None, run: str) -> Live:
    """The live score beside the cross-validated one, unless it brings a promise of its own."""
    metric = metric_named(live.metric)
    words = f"On {live.rows:,} new rows, the model of run {run} has {metric.label} "
    words += metric.format(live.value)
    if live.low is not None:
        words += f" ({metric.format(live.low)} to {metric.format(live.high)})"
    if score is None or score.value is None:
        return replace(live, run=run, sentence=f"{words}.")
    promise, short = score.value if live.promised is None else live.promised, False
    if live.low is not None and live.high is not None and live.rows >= _FEWEST_LIVE_ROWS:
        own = (score.high or 0) - (score.low or 0)
        noise = _SHORT_BY * math.hypot(live.high - live.low, own) / 2
        matters = _SHORT_OF_ERRORS * min(abs(metric.from_loss(0) - promise), abs(promise))
        short = (promise - live.value) * metric.direction > max(noise, matters)
    words += ", clearly short of the " if short else ", against the "
    words += f"{metric.format(promise)} that it promised."
    return replace(live, promised=promise, run=run, short=short, sentence=words)


def _gain(scores: Paired, metric: str) -> float:
    return (scores.challenger - scores.current) * metric_named(metric).direction


def _clear(gap: float, scores: Paired, allowance: float = 0) -> bool:
    noise = -stdtrit(scores.degrees, _FALSE_ALARM) * scores.noise * _WITH_FITTING
    return bool(gap > max(noise + allowance, scores.tolerance))


def _losses(evidence: Evidence, role: str, rival: str) -> list[str]:
    if evidence.on_new is None:
        raise IncomparableError("there are no held-out rows on which both can be scored.")
    files = {"the new data": evidence.on_new}
    # A model of new rows may rightly do worse on the old ones. A model of the same rows may not.
    if evidence.on_old and (evidence.rewritten or not evidence.rows_are_new):
        files["the old data"] = evidence.on_old
    metric = metric_named(evidence.metric)
    lost = [
        f"on {file} ({metric.label} {metric.format(scores.challenger)} against "
        f"{metric.format(scores.current)}, "
        f"worse by {metric.format_gap(scores.challenger - scores.current)})"
        for file, scores in files.items()
        if clearly_worse(scores, evidence)
    ]
    return [f"The new {role} is clearly worse than {rival} {' and '.join(lost)}."] if lost else []


def _stays_strongest(evidence: Evidence) -> bool:
    """The anchor moves to a model that is no worse, or that is one of other rows or folds."""
    if evidence.on_new is None or not evidence.same_folds:
        return False
    on_new = _gain(evidence.on_new, evidence.metric)
    if evidence.on_old is None or evidence.rows_are_new or _clear(on_new, evidence.on_new):
        return on_new < 0
    return min(on_new, _gain(evidence.on_old, evidence.metric)) < 0


def _file_scores(role: str, evidence: Evidence) -> list[FileScores]:
    files: dict[Literal["new", "old"], Paired | None] = {
        "new": evidence.on_new,
        "old": evidence.on_old,
    }
    return [
        FileScores(role, evidence.metric, file, scores.rows, scores.current, scores.challenger)
        for file, scores in files.items()
        if scores
    ]


def _in_words(role: str, current: str, evidence: Evidence) -> str:
    metric = metric_named(evidence.metric)
    parts = [
        f"{metric.format(each.challenger)} against {metric.format(each.current)} on the "
        f"{each.file} data"
        for each in _file_scores(role, evidence)
    ]
    return (
        f"The new {role}'s {metric.label} against the current one's (run {current}), on rows that "
        f"neither was trained on: {', and '.join(parts)}."
    )
