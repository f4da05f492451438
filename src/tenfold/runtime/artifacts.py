"""A flow run's outcome, checks and scores, as artifacts in Prefect's UI."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from prefect.artifacts import create_markdown_artifact

_CHECK_COLUMNS = ("check", "column", "severity", "passed", "count", "message")
_SCORE_COLUMNS = ("model", "metric", "value")
_MOST_ROWS = 500
_LONGEST_TEXT = 500


def publish(
    name: str,
    status: str,
    reasons: Sequence[str],
    checks: Sequence[Mapping[str, Any]],
    scores: Sequence[Mapping[str, Any]],
) -> None:
    """Sample values stay out, because a team's server has other readers than the project has."""
    sections = {"outcome": "\n\n".join(map(_literal, [f"{name}: {status}", *reasons]))}
    if checks:
        failed_first = sorted(checks, key=lambda check: bool(check["passed"]))
        sections["checks"] = _table(_CHECK_COLUMNS, failed_first)
    if scores:
        sections["scores"] = _table(_SCORE_COLUMNS, scores)
    prefix = re.sub("[^a-z0-9]+", "-", name.lower()).strip("-") or "data"  # all a key may hold
    for title, markdown in sections.items():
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
