"""What the classifiers learned from all rows: importances, trees and probabilities."""

from collections.abc import Iterator
from functools import partial

from tenfold.reporting import wording as w
from tenfold.reporting.blocks import (
    Block,
    Branch,
    Cell,
    Chart,
    Columns,
    Fold,
    Heading,
    Outline,
    Paragraph,
    Table,
    table_with_rest,
)
from tenfold.reporting.charts.tree import can_draw, tree
from tenfold.reporting.sections.classes import class_label
from tenfold.reporting.sections.reliance import importance_chart, importance_table
from tenfold.reporting.stored import Row, StoredRun, grouped
from tenfold.reporting.tree_nodes import Node, link_nodes

_TOP_FEATURES, _MOST_BARS = 5, 25
_MOST_BAYES_CLASSES = 12
_DEEPEST_BRANCH = 40
_OPEN_OUTLINE = 100  # up to so many nodes, every branch starts open


def blocks(run: StoredRun) -> list[Block]:
    parts = {"importances": _importances, "tree": _tree, "bayes": _bayes}
    return [
        block
        for table, build in parts.items()
        for model, rows in grouped(run.rows(table), "model").items()
        for block in build(run, model, rows)
    ]


def _importances(run: StoredRun, model: str, rows: list[Row]) -> list[Block]:
    rows = sorted(rows, key=lambda row: -(row["importance"] or 0))
    every = "All features" if len(rows) <= _MOST_BARS else f"The top {_MOST_BARS} of {len(rows):,}"
    charts = [importance_chart(every, rows[:_MOST_BARS])]
    if len(rows) > _TOP_FEATURES:
        charts.insert(0, importance_chart("The top five", rows[:_TOP_FEATURES]))
    note = "Each feature's share in what the model's splits gained. It shows use, not cause."
    if rows[0]["spread"] is not None:
        note += " A whisker is one standard deviation among the trees."
    return [
        Heading(f"Feature importances of {model}"),
        Paragraph(note),
        Columns(charts),
        importance_table("Every feature's importance", rows),
    ]


def _tree(run: StoredRun, model: str, rows: list[Row]) -> list[Block]:
    names = run.summary.settings.get("class_names", {})
    rows = [row | {"prediction": names.get(row["prediction"], row["prediction"])} for row in rows]
    root, [size] = link_nodes(rows), run.rows("tree_text", model=model)
    heading = Heading(f"The tree of {model}")
    if root.is_leaf:
        return [heading, Paragraph(f"No split helped: it always predicts {root.prediction}.")]
    shape = f"{w.counted(size['leaves'], 'leaf', 'leaves')} and {w.counted(size['nodes'], 'node')}"
    branches = list(_branches(root, 0, len(rows) <= _OPEN_OUTLINE))
    title = "The whole tree, as an outline"
    if len(branches) + 1 < size["nodes"]:
        title = f"An outline of its {len(branches):,} main branches"
    note = (
        f"It has {shape}. A leaf gives its class, then (rows that reach it / rows of another "
        "class). A fraction is a weight, or a row that was shared out for a missing value."
    )
    if (best := run.summary.winners[0].model) != model:
        note = (
            f"This tree is not the model in use: {best} did better, and makes this run's "
            f"predictions. The tree is here because it can be read. {note}"
        )
    if not can_draw(root):
        return [heading, Paragraph(note), Fold(title, [Outline(branches)])]
    first = "; ".join(f"{child.condition} ({child.size})" for child in root.children)
    caption = "Thicker branches carry more rows, and “…” goes on in the outline"
    chart = Chart(caption, f"The tree's first split is: {first}.", partial(tree, root), wide=True)
    return [heading, Paragraph(note), chart, Fold(title, [Outline(branches)])]


def _branches(parent: Node, depth: int, small: bool) -> Iterator[Branch]:
    for node in parent.children:
        shown = bool(node.children) and depth < _DEEPEST_BRANCH
        outcome = f"({node.size})" if shown else f"… ({node.size})"
        if node.is_leaf:
            outcome = f"→ {node.prediction} {node.counts}"
        yield Branch(node.condition, outcome, depth, opened=small or depth < 2)
        if shown:
            yield from _branches(node, depth + 1, small)


def _bayes(run: StoredRun, model: str, rows: list[Row]) -> list[Block]:
    classes = list(grouped(rows, "class"))
    note = (
        "The smoothed probability that a feature is true for a row of each class. "
        "The features that differ most between classes come first."
    )
    if len(classes) > _MOST_BAYES_CLASSES:
        largest = sorted(run.rows("classes"), key=lambda row: -row["weight"])
        classes = [row["class"] for row in largest if row["class"] in classes][:_MOST_BAYES_CLASSES]
        note += f" Only the {_MOST_BAYES_CLASSES} largest classes are shown."
    features = {
        feature: {row["class"]: row["probability"] for row in own if row["class"] in classes}
        for feature, own in grouped(rows, "feature").items()
    }
    table: list[list[str | Cell]] = [
        [w.brief(name), *(w.number(w.decimal(shares[c], 2), shade=shares[c]) for c in classes)]
        for name, shares in sorted(
            features.items(), key=lambda item: min(item[1].values()) - max(item[1].values())
        )
    ]
    header = ["Feature", *(class_label(run, name, 24) for name in classes)]
    return [
        Heading(f"The probabilities of {model}"),
        Paragraph(note),
        *table_with_rest(Table(header, table, matrix=True), 16, "features"),
    ]
