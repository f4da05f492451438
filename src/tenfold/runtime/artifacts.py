"""A flow run's outcome, checks and scores, as artifacts in Prefect's UI."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact

from tenfold.config.project import Project
from tenfold.evaluation.scores import Winner
from tenfold.pipeline.result import Result
from tenfold.quality.results import Validated
from tenfold.registry.current import surviving_registry
from tenfold.registry.records import History
from tenfold.runtime.run_logs import without_secrets
from tenfold.store.layout import dataset_folder
from tenfold.store.stages import open_stage

_CHECK_COLUMNS = ("check", "column", "severity", "passed", "count", "message")
_SCORE_COLUMNS = ("model", "metric", "value")
_MOST_ROWS = 500
_LONGEST_TEXT = 500


def publish_result(project: Project, result: Result) -> None:
    """Sample values stay out, because a team's server has other readers than the project has."""
    publish_outcome(result.name, outcome_lines(project, result))
    if "validate" in result.stages:
        stage = open_stage(project.root / result.stages["validate"].path, checked=False)
        checks = stage.view(Validated).checks.to_dict("records")
        failed_first = sorted(checks, key=lambda check: bool(check["passed"]))
        _create(result.name, "checks", _table(_CHECK_COLUMNS, failed_first))
    if scores := [score for score in result.metrics if score.protocol == "cv"]:
        _create(result.name, "scores", _table(_SCORE_COLUMNS, msgspec.to_builtins(scores)))


def publish_outcome(name: str, lines: Sequence[str], title: str = "outcome") -> None:
    """As an artifact, and in the flow run's log."""
    shown = [without_secrets(line) for line in lines]
    get_run_logger().info("%s", "\n".join(shown))
    _create(name, title, "\n\n".join(map(_literal, shown)))


def outcome_lines(project: Project, result: Result) -> list[str]:
    lines = [f"{result.name}: {result.status}", *map(_winner, result.winners), *result.reasons]
    current = surviving_registry(History(dataset_folder(project, result.name))).current
    if current and current == result.run:
        lines.append(f"Promoted: the model of run {current} is in use.")
    elif current:
        lines.append(f"The model of run {current} stays in use.")
    return lines + ([f"Report: {project.root / result.report}"] if result.report else [])


def _winner(winner: Winner) -> str:
    score, baseline = _cell(winner.score), _cell(winner.baseline_score)
    return f"Best {winner.role}: {winner.model}, {winner.metric} {score} (baseline {baseline})"


def _create(name: str, title: str, markdown: str) -> None:
    prefix = re.sub("[^a-z0-9]+", "-", name.lower()).strip("-") or "data"  # all a key may hold
    create_markdown_artifact(markdown, key=f"{prefix}-{title}")


def _table(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> str:
    lines: list[Iterable[str]] = [columns, ["---"] * len(columns)]
    lines += [[_cell(row.get(column)) for column in columns] for row in rows[:_MOST_ROWS]]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    left_out = len(rows) - _MOST_ROWS
    return f"{table}\n\nThe report has {left_out:,} more." if left_out > 0 else table


def _cell(value: Any) -> str:
    if value is None or value != value or value == "":
        return ""
    if isinstance(value, str):
        return _literal(value).replace("|", "\\|")
    return f"{value:.4f}" if isinstance(value, float) else str(value)


def _literal(text: str) -> str:
    """A code span: the one place where Markdown finds no markup, HTML or bare link."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[:_LONGEST_TEXT])
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"
