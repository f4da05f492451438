"""The first screen: what happened, in plain words."""

from tenfold.evaluation.metrics import direction
from tenfold.evaluation.scores import Winner
from tenfold.registry.records import Summary
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Bullets, Card, Columns, Fold, Heading, Listing
from tenfold.reporting.sections.changes import change_card
from tenfold.reporting.sections.models import is_clear
from tenfold.reporting.stored import StoredRun

_ROLES = {"classifier": "Best model", "predictor": "Best at ratings", "ranker": "Best at lists"}
_NOTES_SHOWN = 6


def subtitle(summary: Summary) -> str:
    parts = [f"{'Check' if summary.command == 'check' else 'Run'} {summary.id}", summary.file]
    if data := summary.data:
        parts.append(f"{w.counted(data.rows, 'row')}, {w.counted(len(data.columns), 'column')}")
        if data.target:
            parts.append(f"target {w.brief(data.target)}")
    return " · ".join(parts)


def blocks(run: StoredRun) -> list[Block]:
    summary = run.summary
    if summary.status == "error":
        stopped = Card("Outcome", "Stopped with an error", ["No model was changed."], "bad")
        return [stopped, Listing("\n".join(summary.reasons)), *_notes(summary)]
    winners = [_winner_card(run, winner) for winner in summary.winners]
    cards = [_checks_card(run), _promotion_card(summary), change_card(summary)]
    return [Columns(winners), Columns(cards), *_notes(summary)]


def _checks_card(run: StoredRun) -> Card:
    failed = sorted(run.summary.failed_checks, key=lambda check: check.severity != "error")
    errors = sum(check.severity == "error" for check in failed)
    details = [w.brief(check.message, 240) for check in failed[:2]]
    if len(failed) > 2:
        details.append(f"See Checks for the other {len(failed) - 2:,}.")
    if run.summary.status == "failed_checks":
        return Card("Data", f"Failed {w.counted(errors, 'check')}", details, "bad")
    if errors:
        return Card("Data", "Passed, with failing rows set aside", details, "warning")
    if failed:
        return Card("Data", f"Passed, with {w.counted(len(failed), 'warning')}", details, "warning")
    checks = w.counted(len(run.rows("checks")), "check")
    return Card("Data", "Passed", [f"{checks} found nothing wrong."], "good")


def _winner_card(run: StoredRun, winner: Winner) -> Card:
    details = [_against_baseline(winner)]
    if winner.low is not None:
        details.insert(0, f"Cross-validated, with a 95% interval of {w.interval(winner)}.")
    close = [
        test["model"]
        for test in run.rows("comparisons", role=winner.role, against="best")
        if not is_clear(test["p_value"]) and test["model"] != winner.baseline
    ]
    if close and winner.model != winner.baseline:
        details.append(f"Its lead over {w.listed(close)} could be chance.")
    answer = f"{winner.model}, with {w.winning_score(winner)}"
    return Card(
        _ROLES[winner.role], answer, details, "good" if winner.beats_baseline else "warning"
    )


def _against_baseline(winner: Winner) -> str:
    if winner.model == winner.baseline:
        return "That is the baseline itself: no model did better."
    if winner.score is None or winner.baseline_score is None:
        return f"The baseline, {winner.baseline}, has no score to compare it with."
    gap = w.metric_gap(winner.metric, winner.score - winner.baseline_score)
    side = "above" if direction(winner.metric) > 0 else "below"
    score = w.metric_value(winner.metric, winner.baseline_score)
    lead = f"That is {gap} {side} the baseline, {winner.baseline} ({score})"
    if winner.p_value is None:
        return f"{lead}; there are too few folds to tell whether that is chance."
    surely = "and unlikely to be chance" if winner.beats_baseline else "which could be chance"
    return f"{lead}, {surely} ({w.p_value(winner.p_value)})."


def _promotion_card(summary: Summary) -> Card:
    if summary.promoted:
        return Card("Model", "Promoted by this run", summary.reasons, "good")
    if summary.status == "held":
        return Card("Model", "Held, not promoted", summary.reasons, "warning")
    why = "This run only checked the data."
    if summary.command != "check":
        why = "Training waits for data that passes its checks."
    return Card("Model", "None trained", [why, *summary.reasons])


def _notes(summary: Summary) -> list[Block]:
    notes = list(dict.fromkeys(summary.notes))
    found: list[Block] = [Heading("Worth knowing"), Bullets(notes[:_NOTES_SHOWN])] if notes else []
    if rest := notes[_NOTES_SHOWN:]:
        found.append(Fold(w.counted(len(rest), "more note"), [Bullets(rest)]))
    return found
