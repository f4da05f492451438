"""The evidence on two runs' models that each problem gives to the gate."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Comparison:
    """Paired evidence on two models, with neither scored on a row that it was trained on.

    Each array has one value for each independent unit (a row, or a user), and is above 0 where
    the unit favours the challenger.
    """

    on_new_data: NDArray[Any]  # the challenger's gain over the reference, on its own data
    on_old_data: NDArray[Any]  # the same, on the reference's data
    # For rows in both files whose label changed: how much better the new label agrees with the
    # reference's held-out prediction than the old label did.
    relabelled: NDArray[Any]
    shared_rows: int
    unit: str  # what the gains are measured in, such as "accuracy" or "squared error"
    new_margin: float = 0.0  # a mean loss up to this is put down to chance
    old_margin: float = 0.0
    # For rows that only the new file has: below 0 where they contradict the reference outright.
    additions: NDArray[Any] | None = None


class IncomparableError(Exception):
    """Two models answer different questions, so no test can compare them. It says why."""
