"""The operator's page: what needs attention, then how each data set stands."""

from datetime import UTC, datetime
from functools import partial
from urllib.parse import quote

from tenfold.registry.batches import Batch
from tenfold.registry.records import Run
from tenfold.registry.state import DatasetState
from tenfold.reporting import blocks as b
from tenfold.reporting import wording as w
from tenfold.reporting.attention import Concern, concerns, errors_of, telling_runs
from tenfold.reporting.html import to_html
from tenfold.store.layout import run_number

RUNS_LISTED = 100
_RUNS_SHOWN = 5
_NOTHING = b.Cell(w.UNDEFINED)


def render_index(states: list[DatasetState], now: float) -> str:
    found = {state.name: concerns(state) for state in states}

    def urgency(state: DatasetState) -> tuple[bool, ...]:
        tones = [concern.tone for concern in found[state.name]]
        return "bad" not in tones, not tones, state.retired, not state.runs

    states = sorted(states, key=urgency)
    cards = [_card(state, concern) for state in states for concern in found[state.name]]
    cards.sort(key=lambda card: card.tone != "bad")
    lead: list[b.Block] = [b.Paragraph("Nothing has been run here yet.")]
    if any(state.runs for state in states) or cards:
        lead = [*cards] or [b.Card("Now", "Nothing needs attention", tone="good")]
    if states:
        header = [
            "Data set",
            "State",
            "Model in use",
            "Promised",
            "Live",
            "Last check",
            "Last batch",
        ]
        lead.append(b.Table(header, [_overview(each, found[each.name], now) for each in states]))
    sections = [b.Section(state.name, _history(state)) for state in states if state.runs]
    subtitle = f"{w.counted(len(states), 'data set')} · written {_time(now)} UTC"
    return to_html(b.Page("Reports", subtitle, lead, sections))


def _card(state: DatasetState, concern: Concern) -> b.Card:
    since = f" · since {_time(concern.since)} UTC" if concern.since else ""
    link = _link(state, concern.run)
    return b.Card(state.name + since, concern.what, concern.details, concern.tone, link)


def _overview(state: DatasetState, found: list[Concern], now: float) -> list[str | b.Cell]:
    current, latest = state.current, next(iter(telling_runs(state)), None)
    checked = next((run for run in reversed(state.runs) if run.summary.data), None)
    model, promised = b.Cell("None"), _NOTHING
    if current:
        names = ", ".join(dict.fromkeys(each.model for each in current.summary.winners))
        words = f"{names}, run {run_number(current.id)}, {_age(now - current.started)}"
        model = b.Cell(words, link=_link(state, current))
        promised = b.Cell("; ".join(map(w.winning_score, current.summary.winners)))
    live = next((run for run in reversed(state.runs) if run.summary.live), None)
    return [
        b.Cell(state.name, strong=True, link=_link(state, latest)),
        _standing(state, found, latest),
        model,
        promised,
        _live(live, named=True) if live else _NOTHING,
        b.Cell(f"{_checks(checked)}, {_day(checked.started)}") if checked else _NOTHING,
        _batch(state.batches[-1], dated=True) if state.batches else _NOTHING,
    ]


def _standing(state: DatasetState, found: list[Concern], latest: Run | None) -> b.Cell:
    if state.retired:
        return b.Cell("Removed from the project")
    if found:
        return b.Cell(found[0].what, tone=found[0].tone)
    if not state.runs:
        return b.Cell("Not run yet")
    if latest and latest.id in state.rolled_back and state.current:
        return b.Cell(f"Rolled back to run {run_number(state.current.id)}", tone="good")
    return b.Cell("In use" if state.current else "Passed its checks", tone="good")


def _history(state: DatasetState) -> list[b.Block]:
    rows: list[list[str | b.Cell]] = [
        [
            b.Cell(run.id, link=_link(state, run)),
            _outcome(state, run),
            _time(run.started),
            b.Cell(_result(run), prose=True),
            _live(run),
        ]
        for run in state.runs[: -RUNS_LISTED - 1 : -1]
    ]
    header = ["Run", "Outcome", "Started (UTC)", "Result", "The model before it, live"]
    if not any(run.summary.live for run in state.runs):
        header, rows = header[:-1], [row[:-1] for row in rows]
    blocks = [*_trends(state), *_warnings(state)]
    blocks += b.table_with_rest(b.Table(header, rows), _RUNS_SHOWN, "runs")
    if older := len(state.runs) - len(rows):
        blocks.append(b.Paragraph(f"`tenfold runs` also lists {w.counted(older, 'older run')}."))
    batches: list[list[str | b.Cell]] = [
        [each.id, _batch(each), _time(each.started), each.model_run or "", _findings(each)]
        for each in state.batches[: -RUNS_LISTED - 1 : -1]
    ]
    header = ["Batch", "Outcome", "Started (UTC)", "Model's run", "Findings"]
    return blocks + b.table_with_rest(b.Table(header, batches), _RUNS_SHOWN, "batches")


def _warnings(state: DatasetState) -> list[b.Block]:
    checked = next((run for run in reversed(state.runs) if run.summary.data), None)
    findings = checked.summary.failed_checks if checked else []
    moved = [each for each in findings if each.check.startswith("drift")]
    others = [each for each in findings if each not in moved]
    return [
        block
        for title, own in (("What moved at the last check", moved), ("Its warnings", others))
        if (lines := errors_of(own, "warning"))
        for block in (b.Heading(title if moved else "Warnings at the last check"), b.Bullets(lines))
    ]


def _outcome(state: DatasetState, run: Run) -> b.Cell:
    summary = run.summary
    if summary.status == "error":
        return b.Cell("Failed with an error", tone="bad")
    if summary.status == "failed_checks":
        return b.Cell("Failed its checks", tone="bad")
    if run == state.current:
        words = "In use" if summary.promoted else "In use, promoted by hand"
        strong = any(winner.beats_baseline for winner in summary.winners)
        return b.Cell(words, tone="good" if strong else "warning")
    if summary.status == "held":
        return b.Cell("Held", tone="warning")
    if summary.promoted:
        return b.Cell("Rolled back" if run.id in state.rolled_back else "Replaced")
    return b.Cell("An experiment" if summary.experiment else "Passed its checks")


def _trends(state: DatasetState) -> list[b.Block]:
    """A chart for each role that has been scored more than once by its present metric."""
    trained = [run for run in state.runs if run.summary.winners and not run.summary.experiment]
    charts = []
    for latest in trained[-1].summary.winners if trained else []:
        scores = {
            run_number(run.id): each.score
            for run in trained
            for each in run.summary.winners
            if (each.role, each.metric) == (latest.role, latest.metric) and each.score is not None
        }
        if len(scores) > 1:
            charts.append(_trend(latest.metric, scores, trained))
    return [b.Columns(charts)]


def _trend(metric: str, scores: dict[int, float], runs: list[Run]) -> b.Chart:
    from tenfold.reporting.charts.curves import history  # Matplotlib is slow to import

    held = {run_number(run.id) for run in runs if run.summary.status == "held"} & scores.keys()
    live = {
        run_number(run.id): (each.value, each.low or each.value, each.high or each.value)
        for run in runs
        if (each := run.summary.live) and each.metric == metric and each.value is not None
    }
    first, *_, last = (w.metric_value(metric, score) for score in scores.values())
    caption = f"The best model's {w.metric_name(metric)} over time"
    draw = partial(history, scores, held, live, w.is_percentage(metric))
    return b.Chart(caption, f"{caption}: from {first} to {last} in {len(scores):,} runs.", draw)


def _result(run: Run) -> str:
    summary = run.summary
    if summary.status == "failed_checks":
        return "".join(errors_of(summary.failed_checks)[:1])
    winners = "; ".join(f"{each.model}, {w.winning_score(each)}" for each in summary.winners)
    if summary.status == "held":
        return f"{winners}. {w.brief(summary.reasons[0], 200)}"
    return winners or w.brief(" ".join(summary.reasons), 200)


def _live(run: Run, *, named: bool = False) -> b.Cell:
    if not (live := run.summary.live):
        return b.Cell("")
    words = f"{w.metric_value(live.metric, live.value)} on {w.counted(live.rows, 'row')}"
    whose = f" (run {run_number(run.judged_against)})" if named and run.judged_against else ""
    return b.Cell(words + whose, tone="warning" if live.short else "plain")


def _checks(run: Run) -> str:
    if run.summary.status == "failed_checks":
        return "Failed"
    findings = len(run.summary.failed_checks)
    return w.counted(findings, "warning") if findings else "Passed"


def _batch(batch: Batch, *, dated: bool = False) -> b.Cell:
    when = f", {_day(batch.started)}" if dated else ""
    if batch.status != "ok":
        words = "Refused" if batch.status == "failed_checks" else "Failed"
        return b.Cell(words + when, tone="plain" if dated else "bad")
    return b.Cell(f"{w.counted(batch.rows or 0, 'row')} scored{when}")


def _findings(batch: Batch) -> b.Cell:
    lines = errors_of(batch.failed_checks) + errors_of(batch.failed_checks, "warning")
    return b.Cell(w.brief(" ".join(lines[:2] or batch.reasons), 300), prose=True)


def _age(seconds: float) -> str:
    for length, unit in ((86_400, "day"), (3_600, "hour")):
        if seconds >= length:
            return f"{w.counted(seconds // length, unit)} old"
    return "under an hour old"


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"


def _day(seconds: float) -> str:
    """Short, and with no place to break a narrow cell's line within the date."""
    return _time(seconds).replace("-", "\N{NON-BREAKING HYPHEN}")


def _link(state: DatasetState, run: Run | None) -> str | None:
    return (
        f"{quote(state.name, safe='')}/{run.id}.html" if run and run.id in state.reports else None
    )
