"""What differs between two runs."""

from collections.abc import Iterator
from typing import Any

from tenfold.registry.records import Change, Summary


def differences(before: Summary, after: Summary) -> list[Change]:
    old, new = _sections(before), _sections(after)
    return [
        Change(section, name, old[section].get(name), new[section].get(name))
        for section in new
        for name in old[section] | new[section]
        if old[section].get(name) != new[section].get(name)
    ]


def _sections(summary: Summary) -> dict[str, dict[str, Any]]:
    data: dict[str, Any] = {"input hash": summary.input_hash}
    if summary.data:
        data |= {"rows": summary.data.rows, "target": summary.data.target}
        data |= {f"column {name}": kind for name, kind in summary.data.columns.items()}
    headline = {winner.metric for winner in summary.winners}
    scores: dict[str, Any] = {f"best {winner.role}": winner.model for winner in summary.winners}
    for score in summary.scores:
        if score.protocol == "cv" and score.metric in headline:
            scores[f"{score.model} {score.metric}"] = score.value
    return {
        "data": data,
        "settings": dict(_flatten(summary.settings)),
        "versions": summary.versions,
        "checks": {
            f"{failed.check} ({failed.column})" if failed.column else failed.check: failed.message
            for failed in summary.failed_checks
        },
        "scores": scores,
    }


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        # An empty table means the defaults, except that it names a model.
        if isinstance(value, dict) and (value or prefix != "models."):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", "defaults" if value == {} else value
