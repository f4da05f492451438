"""The index: every data set's latest state, and its score over time."""

from datetime import UTC, datetime
from functools import partial
from urllib.parse import quote

from msgspec import Struct

from tenfold.registry.records import Run, run_number
from tenfold.reporting import blocks as b
from tenfold.reporting import wording as w
from tenfold.reporting.html import to_html

_RUNS_SHOWN = 5
_RUNS_LISTED = 100


class DatasetState(Struct, frozen=True):
    name: str
    runs: list[Run]  # oldest first
    current: str | None  # the run whose model is in use


def render_index(states: list[DatasetState]) -> str:
    header = ["Data set", "Latest run", "Started (UTC)", "Model in use"]
    lead: b.Block = b.Paragraph("Nothing has been run here yet.")
    if states:
        lead = b.Table(header, [_overview(state) for state in states])
    sections = [b.Section(state.name, _history(state)) for state in states if state.runs]
    return to_html(b.Page("Reports", w.counted(len(states), "data set"), [lead], sections))


def _overview(state: DatasetState) -> list[str | b.Cell]:
    if not state.runs:
        return [state.name, b.Cell("No readable run", tone="bad"), w.UNDEFINED, w.UNDEFINED]
    latest = _telling_run(state)
    in_use = b.Cell("None")
    if current := next((run for run in state.runs if run.id == state.current), None):
        in_use = b.Cell(f"{_winners(current)} (run {current.id})", link=_link(state, current))
    name = b.Cell(state.name, strong=True, link=_link(state, latest))
    return [name, _outcome(state, latest), _started(latest), in_use]


def _telling_run(state: DatasetState) -> Run:
    """The latest, except that a check that passes does not hide how the last training ended."""
    latest = state.runs[-1]
    if latest.summary.status != "ok":
        return latest
    return next((run for run in reversed(state.runs) if run.summary.command == "run"), latest)


def _outcome(state: DatasetState, run: Run) -> b.Cell:
    summary = run.summary
    if summary.status == "error":
        return b.Cell("Failed with an error", tone="bad")
    if summary.status == "failed_checks":
        return b.Cell("Failed its checks", tone="bad")
    if run.id == state.current:
        return b.Cell("In use" if summary.promoted else "In use, promoted by hand", tone="good")
    if summary.status == "held":
        return b.Cell("Held", tone="warning")
    return b.Cell("No longer in use" if summary.promoted else "Passed its checks")


def _history(state: DatasetState) -> list[b.Block]:
    rows: list[list[str | b.Cell]] = [
        [
            b.Cell(run.id, link=_link(state, run)),
            _outcome(state, run),
            _started(run),
            w.number(f"{run.seconds:,.1f}"),
            _result(run),
        ]
        for run in state.runs[: -_RUNS_LISTED - 1 : -1]
    ]
    header = ["Run", "Outcome", "Started (UTC)", "Seconds", "Result"]
    blocks = _trends(state) + b.table_with_rest(b.Table(header, rows), _RUNS_SHOWN, "runs")
    if older := len(state.runs) - len(rows):
        blocks.append(b.Paragraph(f"tenfold runs also lists {w.counted(older, 'older run')}."))
    return blocks


def _trends(state: DatasetState) -> list[b.Block]:
    """A chart for each role that has been scored more than once by its present metric."""
    trained = [run for run in state.runs if run.summary.winners]
    charts = []
    for latest in trained[-1].summary.winners if trained else []:
        metric = latest.metric
        scores = {
            run_number(run.id): each.score
            for run in trained
            for each in run.summary.winners
            if (each.role, each.metric) == (latest.role, metric) and each.score is not None
        }
        if len(scores) > 1:
            held = {run_number(run.id) for run in trained if run.summary.status == "held"}
            charts.append(_trend(metric, scores, held & scores.keys()))
    return [b.Columns(charts)]


def _trend(metric: str, scores: dict[int, float], held: set[int]) -> b.Chart:
    from tenfold.reporting.charts.curves import history  # Matplotlib is slow to import

    first, *_, last = (w.metric_value(metric, score) for score in scores.values())
    caption = f"The best model's {w.metric_name(metric)} over time"
    draw = partial(history, scores, held, {}, w.is_percentage(metric))
    return b.Chart(caption, f"{caption}: from {first} to {last} in {len(scores):,} runs.", draw)


def _result(run: Run) -> str:
    summary = run.summary
    if summary.status == "failed_checks":
        errors = (check.message for check in summary.failed_checks if check.severity == "error")
        return w.brief(next(errors, ""), 200)
    return _winners(run) or w.brief(" ".join(summary.reasons), 200)


def _winners(run: Run) -> str:
    return "; ".join(f"{each.model}, {w.winning_score(each)}" for each in run.summary.winners)


def _started(run: Run) -> str:
    return f"{datetime.fromtimestamp(run.started, UTC):%Y-%m-%d %H:%M}"


def _link(state: DatasetState, run: Run) -> str:
    return f"{quote(state.name, safe='')}/{run.id}.html"
