"""The checks, with their failing lines, and drift."""

from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Table, table_with_rest
from tenfold.reporting.stored import StoredRun


def blocks(run: StoredRun) -> list[Block]:
    rows = [
        [row["check"], w.brief(row["column"]), row["severity"], row["message"]]
        for row in run.rows("checks", passed=False)
    ]
    return table_with_rest(Table(["Check", "Column", "Severity", "Finding"], rows), 15, "findings")
