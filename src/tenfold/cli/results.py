"""Showing what `run` and `check` found."""

from pathlib import Path
from typing import Any

from tenfold.cli.output import clear_progress, print_json, print_table, say, show_error, warn
from tenfold.config.project import open_project
from tenfold.evaluation.scores import Winner
from tenfold.pipeline.causes import UPSTREAM
from tenfold.pipeline.result import Result
from tenfold.registry.records import FailedCheck
from tenfold.reporting.wording import headline
from tenfold.store.layout import index_path

_MOST_CHECKS = 8


def show_results(
    results: list[Result], start: Path, *, as_json: bool, experiment: bool = False
) -> None:
    clear_progress()
    for result in results:
        _explain(result, alone=len(results) == 1, experiment=experiment)
    if as_json:
        print_json({"datasets": results})
        return
    shown = [result for result in results if result.status != "error" or len(results) > 1]
    if any(result.winners for result in shown):
        header = "data set", "status", "best model", "metric", "score", "95% interval", "baseline"
        print_table(header, (row for result in shown for row in _score_rows(result)), 1)
        say()
        for result in shown:
            for winner in result.winners:
                later = ", on later events" * (winner.protocol == "forward")
                say(f"{result.name}: {winner.model}{later}: {headline(winner, result.metrics)}.")
    elif shown:
        print_table(("data set", "status", "rows", "errors", "warnings"), map(_check_row, shown), 1)
    for result in shown:
        if result.status == "failed_checks" or not result.winners:
            for line in _failure_lines(result, result.failed_checks):
                say(line)
            if any(failed.samples for failed in result.failed_checks):
                folder = result.stages["validate"].path
                say(f"{result.name}: every failing line is in {folder}/failing_rows.parquet")
    if reports := [result.report for result in shown if result.report]:
        project = open_project(start)
        page = project.root / reports[0] if len(results) == 1 else index_path(project)
        here = Path.cwd()
        say(f"\nReport: {page.relative_to(here) if page.is_relative_to(here) else page}")


def _explain(result: Result, *, alone: bool, experiment: bool) -> None:
    name = result.name
    if result.status == "error":
        message = "\n".join(result.reasons)
        show_error(message if alone and name in message else f"{name}: {message}")
        return
    if result.unchanged:
        warn(f"{name}: nothing has changed since run {result.run}")
    else:
        _explain_work(result)
    if (
        result.status == "held"
        or experiment
        or not all(winner.beats_baseline for winner in result.winners)
    ):
        held = "held: " if result.status == "held" else ""
        warn(f"{name}: {held}" + ("\n  " if held else " ").join(result.reasons))


def _explain_work(result: Result) -> None:
    again = {
        stage: [why for why in outcome.why if why != "not computed before"]
        for stage, outcome in result.stages.items()
    }
    if causes := dict.fromkeys(why for whys in again.values() for why in whys):
        if len(causes) > 1:
            causes.pop(UPSTREAM, None)
        stages = ", ".join(stage for stage, whys in again.items() if whys)
        warn(f"{result.name}: ran {stages} again ({'; '.join(causes)})")
    folds = result.folds if result.folds and result.folds.notable else None
    for fact in (folds, result.leak, result.live):
        if fact:
            warn(f"{result.name}: {fact.sentence}")
    for note in result.notes:
        warn(f"{result.name}: {note}")
    if result.winners:
        for line in _failure_lines(result, result.failed_checks):
            warn(line)


def _failure_lines(result: Result, failures: list[FailedCheck]) -> list[str]:
    ordered = sorted(failures, key=lambda failed: failed.severity != "error")
    lines = [f"{result.name}: {failed.line}" for failed in ordered[:_MOST_CHECKS]]
    if len(ordered) > _MOST_CHECKS:
        lines.append(f"{result.name}: {len(ordered) - _MOST_CHECKS} more are in the report")
    return lines


def _score_rows(result: Result) -> list[tuple[Any, ...]]:
    rows: list[tuple[Any, ...]] = [
        (w.model, w.metric, _figure(w.score), _interval(w), _figure(w.baseline_score))
        for w in result.winners
    ]
    return [(result.name, result.status, *row) for row in rows or [(None,) * 5]]


def _figure(score: float | None) -> float | int | None:
    """The decimals of a large error say nothing."""
    return round(score) if score is not None and abs(score) >= 1_000 else score


def _interval(winner: Winner) -> str | None:
    if winner.low is None or winner.high is None:
        return None
    places = 0 if winner.high >= 1_000 else 3
    return f"{winner.low:.{places}f} to {winner.high:.{places}f}"


def _check_row(result: Result) -> tuple[Any, ...]:
    severities = [failed.severity for failed in result.failed_checks]
    counts = severities.count("error"), severities.count("warning")
    return result.name, result.status, result.rows, *counts
