"""The checks, with their failing lines, and drift."""

from functools import partial

from tenfold.quality.results import Validated
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import (
    Block,
    Cell,
    Chart,
    Columns,
    Fold,
    Heading,
    Paragraph,
    Table,
    table_with_rest,
)
from tenfold.reporting.charts.curves import Curve
from tenfold.reporting.charts.rows import dots
from tenfold.reporting.charts.shifts import cumulative_shares
from tenfold.reporting.stored import Row, StoredRun, grouped

_SHARE_MEASURES = {"distribution": "distribution", "missing_share": "share missing"}
_MOST_ROWS = 300


def blocks(run: StoredRun) -> list[Block]:
    return [*_failures(run), *_passes(run), *_drift(run)]


def _failures(run: StoredRun) -> list[Block]:
    failed = sorted(
        run.rows(Validated.checks, passed=False), key=lambda row: row["severity"] != "error"
    )
    rows: list[list[str | Cell]] = [
        [
            row["check"],
            Cell(row["severity"], tone="bad" if row["severity"] == "error" else "warning"),
            Cell(w.brief(row["message"], 600), prose=True),
            w.brief(row["samples"], 600),
        ]
        for row in failed[:_MOST_ROWS]
    ]
    found = table_with_rest(Table(["Check", "Severity", "Finding", "Where"], rows), 15, "findings")
    if any(row["samples"] for row in failed):
        place = run.summary.failing_rows or "failing_rows.parquet, in the validate stage's folder"
        found.append(Paragraph(f"Every failing line is in {place}."))
    return found


def _passes(run: StoredRun) -> list[Block]:
    passed = run.rows(Validated.checks, passed=True)
    rows = [[row["check"], w.brief(row["message"], 300)] for row in passed[:_MOST_ROWS]]
    title = f"{w.counted(len(passed), 'check')} passed"
    return [Fold(title, [Table(["Check", "Finding"], rows)])] if rows else []


def _drift(run: StoredRun) -> list[Block]:
    measured = run.rows(Validated.drift)
    if not measured:
        return []
    shares = [row for row in measured if row["measure"] in _SHARE_MEASURES and row["value"]]
    shares.sort(key=lambda row: -row["value"] / row["threshold"])
    drifted = sum(row["drifted"] for row in measured)
    verdict = f"{w.counted(drifted, 'measure')} drifted." if drifted else "Nothing drifted."
    note = "A change counts when it is both large and beyond chance, which sets the limit."
    charts = [_chart(*each) for each in grouped(run.rows(Validated.shifts), "column").items()]
    table = Table(["Column", "Measure", "Change", "Limit"], list(map(_shift, shares[:_MOST_ROWS])))
    return [
        Heading(f"Drift from {w.brief(run.summary.against or 'the last accepted data')}"),
        Paragraph(f"{verdict} {note}"),
        *([Columns(charts)] if charts else []),
        *table_with_rest(table, 8, "measures"),
    ]


def _shift(row: Row) -> list[str | Cell]:
    change = w.number(w.percent(row["value"]), tone="warning" if row["drifted"] else "plain")
    limit = w.number(w.percent(min(row["threshold"], 1)))
    return [w.brief(row["column"]), _SHARE_MEASURES[row["measure"]], change, limit]


def _chart(column: str, rows: list[Row]) -> Chart:
    name, series = w.brief(column), {key: [row[key] for row in rows] for key in ("before", "now")}
    most = max(rows, key=lambda row: abs(row["now"] - row["before"]))
    change = f"{w.percent(most['now'])} of rows, against {w.percent(most['before'])} before"
    if most["label"] is not None:
        draw = partial(dots, [row["label"] for row in rows], series, True)
        return Chart(f"Rows by {name}", f"{w.brief(most['label'])} is {change}.", draw)
    curves = [Curve(key, [row["point"] for row in rows], ys) for key, ys in series.items()]
    alternative = f"{name} is at most {w.amount(most['point'])} in {change}."
    return Chart(f"Rows by {name}", alternative, partial(cumulative_shares, curves, column))
