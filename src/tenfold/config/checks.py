"""Settings for the user's own checks."""

from typing import Any

from tenfold.config.values import ColumnType, Count, Duration, Scalar, Settings, Severity, Share


class Check(Settings, frozen=True):
    """One of the user's checks: short forms, or a Great Expectations expectation by name."""

    column: str | None = None
    type: ColumnType | None = None
    min: float | None = None
    max: float | None = None
    values: list[Scalar] | None = None
    pattern: str | None = None
    unique: bool = False
    max_missing: Share | None = None
    min_rows: Count | None = None
    max_rows: Count | None = None
    fresh: Duration | None = None
    expectation: str | None = None
    args: dict[str, Any] = {}
    severity: Severity = "error"
