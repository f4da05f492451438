"""What changed since the run before."""

from typing import Any

from tenfold.registry.records import Change, Summary
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Card, Paragraph, Table, table_with_rest
from tenfold.reporting.stored import StoredRun

_QUESTION = "Since the run before"
_SUBJECTS = {
    "data": "the data",
    "settings": "the settings",
    "versions": "the software",
    "checks": "the checks' findings",
    "scores": "the scores",
}


def change_card(summary: Summary) -> Card:
    if summary.previous is None:
        return Card(_QUESTION, "Nothing to compare", [f"This is the first {summary.command}."])
    against = f"Compared with run {summary.previous}."
    changed = {change.section for change in summary.changes}
    subjects = [subject for section, subject in _SUBJECTS.items() if section in changed]
    if not subjects:
        return Card(_QUESTION, "Nothing changed", [against])
    headline = {"rows", *(f"best {each.role}" for each in summary.winners)}
    headline |= {f"{each.model} {each.metric}" for each in summary.winners}
    details = [
        f"{_name(change)} went from {_value(change, change.before)} "
        f"to {_value(change, change.after)}."
        for change in summary.changes
        if change.name in headline
        and change.section in ("data", "scores")
        and None not in (change.before, change.after)
    ]
    # Scores and findings follow from the rest, so they are named only when nothing else changed.
    causes = [each for each in subjects if each not in (_SUBJECTS["checks"], _SUBJECTS["scores"])]
    answer = f"{w.listed(causes or subjects)} changed".capitalize()
    return Card(_QUESTION, answer, [*details, against])


def blocks(run: StoredRun) -> list[Block]:
    rows = [
        [w.brief(change.name), change.section, *(_value(change, v) for v in values)]
        for change in run.summary.changes
        for values in [(change.before, change.after)]
    ]
    if not rows:
        return []
    return [
        Paragraph(f"Compared with run {run.summary.previous}."),
        *table_with_rest(Table(["What", "Part", "Before", "This run"], rows), 15, "changes"),
    ]


def _name(change: Change) -> str:
    first, _, last = change.name.rpartition(" ")
    if change.name == "rows":
        return "The number of rows"
    return f"The {change.name}" if first == "best" else f"The {w.metric_name(last)} of {first}"


def _value(change: Change, value: Any) -> str:
    if value is None:
        return w.UNDEFINED
    if change.section == "scores" and not isinstance(value, str):
        return w.metric_value(change.name.rpartition(" ")[2], value)
    if change.section == "data" and change.name == "input hash":
        return f"{value[:12]}…"
    return (
        w.amount(value) if (change.section, change.name) == ("data", "rows") else w.setting(value)
    )
