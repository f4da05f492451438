"""What a check found, and the words for it."""

from dataclasses import dataclass, field

from tenfold.config.values import Severity
from tenfold.quality.dataset import NO_ROWS, Rows

_LONGEST_SHOWN = 60


@dataclass(frozen=True)
class Outcome:
    check: str
    passed: bool
    message: str
    column: str | None = None
    severity: Severity = "error"
    count: int = 0  # of what is at fault, where that is not `rows`
    rows: Rows = field(default_factory=NO_ROWS.copy)
    shown: list[str] | None = None  # the columns that show a row's fault, if not `column`
    samples: str | None = None  # if not the first of `rows`
    removable: bool = True  # whether training without `rows` removes the fault


def counted(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[: _LONGEST_SHOWN - 3]}..."


def listed(values: list[str], most: int = 5) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(repr(shortened(value)) for value in values[:most]) + more


def number(value: float) -> str:
    return f"{value:.12g}"


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def judged(check: str, rows: Rows, column: str | None, fine: str, fault: str) -> Outcome:
    return Outcome(check, not len(rows), fault if len(rows) else fine, column, rows=rows)
