"""What the best model relies on, and the shape of those columns' effects."""

from functools import partial

from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Cell, Chart, Columns, Fold, Heading, Paragraph, Table
from tenfold.reporting.charts.curves import Curve
from tenfold.reporting.charts.responses import effect
from tenfold.reporting.charts.rows import Estimate, bars
from tenfold.reporting.sections.classes import class_label
from tenfold.reporting.stored import Row, StoredRun, grouped

_MOST_BARS = 12


def blocks(run: StoredRun) -> list[Block]:
    rows = run.rows("permutation_importances")
    if not any(row["importance"] > 0 for row in rows):
        return []
    note = (
        "Each column's share in how much the squared error grows, on rows that the model was not "
        "trained on, when that column is shuffled. Columns that say the same hide each other. "
        "It shows use, not cause."
    )
    return [
        Heading(f"What {rows[0]['model']} relies on"),
        Paragraph(note),
        importance_chart("The top columns, with a standard error", rows[:_MOST_BARS]),
        importance_table("Every column's share", rows),
        *_effects(run),
    ]


def importance_chart(caption: str, rows: list[Row]) -> Chart:
    estimates = []
    for row in rows:
        value, spread = max(row["importance"] or 0, 0), row["spread"]
        low, high = (None, None) if spread is None else (max(value - spread, 0), value + spread)
        estimates.append(Estimate(row["feature"], value, low, high, text=w.decimal(value)))
    values = ", ".join(f"{w.brief(each.label)} {each.text}" for each in estimates)
    return Chart(caption, f"{caption}: {values}.", partial(bars, estimates))


def importance_table(title: str, rows: list[Row]) -> Fold:
    table: list[list[str | Cell]] = [
        [
            w.brief(row["feature"]),
            *(w.number(w.decimal(row[k], 4)) for k in ("importance", "spread")),
        ]
        for row in rows
    ]
    return Fold(title, [Table(["Feature", "Importance", "Spread"], table)])


def _effects(run: StoredRun) -> list[Block]:
    # Of two classes, one says everything.
    focus = {row["class"] for row in run.rows("lift")}
    two = sum(bool(row["weight"]) for row in run.rows("classes")) == 2
    rows = [row for row in run.rows("effects") if not (two and focus) or row["class"] in focus]
    if not rows:
        return []
    note = "The mean prediction when one column is set to each value, and the others stay."
    figures = [_effect(run, name, own) for name, own in grouped(rows, "feature").items()]
    pairs = [Columns(figures[start : start + 2]) for start in range(0, len(figures), 2)]
    return [Heading("The shape of their effects"), Paragraph(note), *pairs]


def _effect(run: StoredRun, feature: str, rows: list[Row]) -> Block:
    shares = rows[0]["class"] is not None
    show, caption = w.percent if shares else w.amount, f"By {w.brief(feature, 60)}"
    series = {
        class_label(run, name) if shares else "prediction": own
        for name, own in grouped(rows, "class").items()
    }
    if rows[0]["x"] is None:
        table: list[list[str | Cell]] = [
            [label, *(w.share(r["value"]) if shares else w.number(show(r["value"])) for r in own)]
            for label, own in grouped(rows, "label").items()
        ]
        return Table(
            ["Value", *(w.brief(name, 24) for name in series)], table, caption, matrix=True
        )
    known = {name: [row for row in own if row["x"] is not None] for name, own in series.items()}
    curves = [
        Curve(n, [r["x"] for r in own], [r["value"] for r in own]) for n, own in known.items()
    ]
    values = "; ".join(
        f"{c.label} from {show(c.ys[0])} at {w.amount(c.xs[0])} "
        f"to {show(c.ys[-1])} at {w.amount(c.xs[-1])}"
        for c in curves
    )
    return Chart(caption, f"{caption}: {values}.", partial(effect, curves, feature, shares))
