"""The classes' readable names, from `class_names`. They are for display only."""

from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Paragraph
from tenfold.reporting.stored import StoredRun

_MOST_LISTED = 12


def class_label(run: StoredRun, name: str, limit: int = 120) -> str:
    return w.brief(run.summary.settings.get("class_names", {}).get(name, name), limit)


def legend(run: StoredRun) -> list[Block]:
    names = run.summary.settings.get("class_names", {})
    meanings = [
        f"{w.brief(row['class'])} means “{class_label(run, row['class'])}”"
        for row in run.rows("classes")
        if row["class"] in names
    ]
    return [Paragraph(f"Class {w.listed(meanings, _MOST_LISTED)}.")] if meanings else []
