"""The data: the balance of its classes or ratings, and a profile of each column."""

from functools import partial
from typing import Any

from tenfold.quality.results import Validated
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import (
    Block,
    Cell,
    Chart,
    Columns,
    Fold,
    Heading,
    Table,
    table_with_rest,
)
from tenfold.reporting.charts.rows import Estimate, bars
from tenfold.reporting.sections.classes import class_label
from tenfold.reporting.stored import Row, StoredRun, grouped

_MOST_BARS = 20
_MOST_SPREADS = 48


def blocks(run: StoredRun) -> list[Block]:
    data = run.summary.data
    if data is None:
        return []
    columns = grouped(run.rows(Validated.distribution), "column")
    main = "rating" if data.kind == "ratings" else data.target
    others = [name for name in columns if name != main][:_MOST_SPREADS]
    named = [row | {"label": class_label(run, row["label"])} for row in columns.get(main, [])]
    balance = _distribution(str(main), named)
    spreads = [Columns([_spread(name, columns[name], data.rows) for name in others])]
    title = "Each column's values" if len(others) < _MOST_SPREADS else "The first columns' values"
    return [*balance, *_profile(run), *([Fold(title, spreads)] if others else [])]


def _spread(column: str, rows: list[Row], total: int) -> Table:
    cells: list[list[str | Cell]] = [
        [w.brief(row["label"], 40), w.share(row["count"] / max(total, 1))] for row in rows
    ]
    return Table(["Value", "Rows"], cells, w.brief(column, 60))


def _distribution(column: str, rows: list[Row]) -> list[Block]:
    total = sum(row["count"] for row in rows)
    if not total:
        return []
    caption = f"Rows by {w.brief(column)}"
    if len(rows) > _MOST_BARS:
        caption += f": the commonest {_MOST_BARS} of {len(rows):,} values"
        rows = sorted(rows, key=lambda row: -row["count"])[:_MOST_BARS]
    estimates = [
        Estimate(row["label"], count, text=f"{w.amount(count)} ({w.percent(count / total)})")
        for row in rows
        for count in [row["count"]]
    ]
    values = ", ".join(f"{w.brief(each.label)} {each.text}" for each in estimates)
    return [Chart(caption, f"{caption}: {values}.", partial(bars, estimates))]


def _profile(run: StoredRun) -> list[Block]:
    profile, data = run.rows(Validated.profile), run.summary.data
    if not profile or not data:
        return []
    rows = [
        [
            w.brief(row["column"]),
            row["type"],
            *(_figure(row[name]) for name in ("missing", "distinct", "min", "max", "mean", "std")),
            w.brief(row["top"], 60),
        ]
        for row in profile
    ]
    header = ["Column", "Type", "Missing", "Distinct", "Least", "Greatest", "Mean", "Deviation"]
    table = Table([*header, "Commonest"], rows)
    return [Heading("Columns"), *table_with_rest(table, 20, "columns")]


def _figure(value: Any) -> Cell:
    return w.number("" if value is None else value if isinstance(value, str) else w.amount(value))
