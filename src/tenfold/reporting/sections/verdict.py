"""The first screen: what happened, in plain words."""

from tenfold.evaluation.facts import FoldChoice
from tenfold.evaluation.metrics import direction
from tenfold.evaluation.scores import Winner
from tenfold.registry.records import Summary
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import (
    Block,
    Bullets,
    Card,
    Cell,
    Columns,
    Fold,
    Heading,
    Listing,
    Table,
    Tone,
)
from tenfold.reporting.sections.changes import change_card
from tenfold.reporting.sections.models import is_clear
from tenfold.reporting.stored import StoredRun

_ROLES = {"predictor": "Best at ratings", "ranker": "Best at lists"}
_NOTES_SHOWN, _FINDINGS_SHOWN = 6, 4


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
        stopped = Card(
            "Outcome", "Stopped with an error", ["No model was changed.", *_stays(summary)], "bad"
        )
        return [stopped, Listing("\n".join(summary.reasons)), *_notes(summary)]
    winners = [_winner_card(run, winner) for winner in summary.winners]
    rest = [_checks_card(run), _promotion_card(summary), change_card(summary)]
    first: list[Block] = []
    if summary.status != "ok":  # what went wrong comes before any score
        first = [Columns([rest.pop(summary.status == "held")]), *_held_scores(summary)]
    return [*first, Columns(winners), Columns(_caveats(summary)), Columns(rest), *_notes(summary)]


def _caveats(summary: Summary) -> list[Card]:
    """What decides how far the headline can be trusted."""
    cards = []
    if leak := summary.leak:
        answer = (
            f"{w.listed([w.brief(name, 60) for name in leak.columns])} may give the answer away"
        )
        cards.append(Card("A possible leak", answer, [leak.sentence], "warning"))
    if (folds := summary.folds) and folds.notable:
        cards.append(Card("Folds", _folds_in_brief(folds), [folds.sentence]))
    if live := summary.live:
        answer = "It falls short of its promise" if live.short else "It kept its promise"
        answer = answer if live.short or live.promised is not None else "Scored on new rows"
        tone: Tone = "warning" if live.short else "plain"
        cards.append(Card("The model in use until now", answer, [live.sentence], tone))
    return cards


def _folds_in_brief(folds: FoldChoice) -> str:
    ways = [f"grouped by {w.brief(folds.group, 60)}"] * bool(folds.group)
    ways += ["forward in time"] * bool(folds.time)
    words = ", and ".join(ways) or ("copies kept together" if folds.copies else folds.method)
    return words[0].upper() + words[1:]


def _held_scores(summary: Summary) -> list[Block]:
    rows: list[list[str | Cell]] = [
        [
            f"{w.metric_title(each.metric)} on the {each.file} data",
            w.number(w.amount(each.rows)),
            *(w.number(w.metric_value(each.metric, v)) for v in (each.current, each.challenger)),
        ]
        for each in (summary.hold.scores if summary.hold else [])
    ]
    return [
        Table(["On rows that neither was trained on", "Rows", "In use", "This run"], rows)
    ] * bool(rows)


def _checks_card(run: StoredRun) -> Card:
    failed = sorted(run.summary.failed_checks, key=lambda check: check.severity != "error")
    errors = sum(check.severity == "error" for check in failed)
    shown = failed[:errors][:_FINDINGS_SHOWN] or failed[:2]
    details = [w.brief(check.message, 240) for check in shown]
    unseen = {
        "error": max(errors - len(shown), 0),
        "warning": len(failed) - max(errors, len(shown)),
    }
    if rest := [
        w.counted(count, f"more {noun}" if noun == shown[0].severity else noun)
        for noun, count in unseen.items()
        if count
    ]:
        details.append(f"See Checks for {w.listed(rest)}.")
    if run.summary.status == "failed_checks":
        return Card("Data", f"Failed {w.counted(errors, 'check')}", details, "bad")
    if errors:
        return Card("Data", "Passed, with failing rows set aside", details, "warning")
    if failed:
        return Card("Data", f"Passed, with {w.counted(len(failed), 'warning')}", details, "warning")
    checks = w.counted(len(run.rows("checks")), "check")
    return Card("Data", "Passed", [f"{checks} found nothing wrong."], "good")


def _winner_card(run: StoredRun, winner: Winner) -> Card:
    tested = "Tested on later events" if winner.protocol == "forward" else "Cross-validated"
    interval = "" if winner.low is None else f", with a 95% interval of {w.interval(winner)}"
    details = [f"{tested}: {w.winning_score(winner)}{interval}.", _against_baseline(winner)]
    close = [
        test["model"]
        for test in run.rows("comparisons", role=winner.role, against="best")
        if not is_clear(test["p_value"]) and test["model"] != winner.baseline
    ]
    if close and winner.model != winner.baseline:
        details.append(f"Its lead over {w.listed(close)} could be chance.")
    answer, _, rest = f"{winner.model}: {w.headline(winner, run.summary.scores)}".partition("; ")
    details = [f"{rest[0].upper()}{rest[1:]}.", *details] if rest else details
    tone: Tone = "good" if winner.beats_baseline else "warning"
    if run.summary.status == "held" or run.summary.leak:
        tone = "plain"
    return Card(_ROLES.get(winner.role, "Best model"), answer, details, tone)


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
        return Card("Model", "Held, not promoted", summary.reasons + _stays(summary), "warning")
    if summary.winners:
        return Card("Model", "An experiment, not promoted", summary.reasons + _stays(summary))
    why = "This run only checked the data."
    if summary.command != "check":
        why = "Training waits for data that passes its checks."
    return Card("Model", "None trained", [why, *summary.reasons, *_stays(summary)])


def _stays(summary: Summary) -> list[str]:
    """Format 1 did not record it, and a hold says it among its reasons."""
    if summary.hold or not (in_use := summary.in_use):
        return []
    models = "; ".join(f"{each.model}, {w.winning_score(each)}" for each in in_use.winners)
    return [f"The model of run {in_use.run} stays in use ({models})."]


def _notes(summary: Summary) -> list[Block]:
    notes = list(dict.fromkeys(summary.notes))
    found: list[Block] = [Heading("Worth knowing"), Bullets(notes[:_NOTES_SHOWN])] if notes else []
    if rest := notes[_NOTES_SHOWN:]:
        found.append(Fold(w.counted(len(rest), "more note"), [Bullets(rest)]))
    return found
