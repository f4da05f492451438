"""The checks, with their failing lines, and drift."""

from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Cell, Fold, Heading, Paragraph, Table, table_with_rest
from tenfold.reporting.stored import Row, StoredRun

_SHARE_MEASURES = {"distribution": "distribution", "missing_share": "share missing"}
_MOST_ROWS = 300


def blocks(run: StoredRun) -> list[Block]:
    return [*_failures(run), *_passes(run), *_drift(run)]


def _failures(run: StoredRun) -> list[Block]:
    failed = sorted(run.rows("checks", passed=False), key=lambda row: row["severity"] != "error")
    rows: list[list[str | Cell]] = [
        [
            row["check"],
            Cell(row["severity"], tone="bad" if row["severity"] == "error" else "warning"),
            w.brief(row["message"], 600),
            w.brief(row["samples"], 600),
        ]
        for row in failed[:_MOST_ROWS]
    ]
    found = table_with_rest(Table(["Check", "Severity", "Finding", "Where"], rows), 15, "findings")
    if any(row["samples"] for row in failed):
        found.append(
            Paragraph("The validate stage's failing_rows.parquet lists the failing lines.")
        )
    return found


def _passes(run: StoredRun) -> list[Block]:
    passed = run.rows("checks", passed=True)
    rows = [[row["check"], w.brief(row["message"], 300)] for row in passed[:_MOST_ROWS]]
    title = f"{w.counted(len(passed), 'check')} passed"
    return [Fold(title, [Table(["Check", "Finding"], rows)])] if rows else []


def _drift(run: StoredRun) -> list[Block]:
    measured = run.rows("drift")
    if not measured:
        return []
    shares = [row for row in measured if row["measure"] in _SHARE_MEASURES and row["value"]]
    shares.sort(key=lambda row: -row["value"] / row["threshold"])
    drifted = sum(row["drifted"] for row in measured)
    verdict = f"{w.counted(drifted, 'measure')} drifted." if drifted else "Nothing drifted."
    note = "A change counts when it is both large and beyond chance, which sets the limit."
    table = Table(["Column", "Measure", "Change", "Limit"], list(map(_shift, shares[:_MOST_ROWS])))
    return [
        Heading("Drift from the last accepted data"),
        Paragraph(f"{verdict} {note}"),
        *table_with_rest(table, 8, "measures"),
    ]


def _shift(row: Row) -> list[str | Cell]:
    change = w.number(w.percent(row["value"]), tone="warning" if row["drifted"] else "plain")
    limit = w.number(w.percent(min(row["threshold"], 1)))
    return [w.brief(row["column"]), _SHARE_MEASURES[row["measure"]], change, limit]
