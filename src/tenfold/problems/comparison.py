"""The evidence on two runs' models that each problem gives to the gate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from tenfold.evaluation.facts import Live, Sign
from tenfold.evaluation.metrics import metric_named

Scorer = Callable[[NDArray[np.bool_]], float]  # a metric on some of the units (rows, or users)
_MOST_BLOCKS = 40


@dataclass(frozen=True)
class Paired:
    """Two models' scores on the same rows, on which neither was trained."""

    rows: int
    current: float
    challenger: float
    noise: float  # the standard error of the difference, from the luck of the rows
    tolerance: float  # a difference too small to matter
    degrees: int = _MOST_BLOCKS - 1  # of freedom, in `noise`


@dataclass(frozen=True)
class Evidence:
    """All that the gate knows of a challenger and the model that it would replace."""

    metric: str
    on_new: Paired | None  # on the challenger's file; None if no row can judge both
    on_old: Paired | None
    rows_are_new: bool  # whether enough is new for a loss on the old file to be change
    damage: list[Sign] = field(default_factory=list)
    live: Live | None = None
    rewritten: Sign | None = None  # edits to old rows, which are damage only if they do harm
    same_folds: bool = True  # whether the two runs' own scores came from one kind of folds


def paired(
    current: Scorer, challenger: Scorer, blocks: NDArray[Any], tolerance: float
) -> Paired | None:
    """`blocks` has a whole number for each unit; units that depend on each other share one.

    >>> losses = np.array([1.0, 2.0, 3.0, 6.0])
    >>> found = paired(lambda rows: 2.0, lambda rows: losses[rows].mean(), np.arange(4), 0.1)
    >>> found.challenger, round(found.noise, 2)
    (3.0, 1.08)
    """
    if not len(blocks):
        return None
    everything = np.ones(len(blocks), bool)
    theirs, ours = float(current(everything)), float(challenger(everything))
    if np.isnan(theirs + ours):
        return None
    noise, degrees = jackknife(lambda rows: challenger(rows) - current(rows), blocks)
    return Paired(len(blocks), theirs, ours, noise, tolerance, degrees)


def live_score(metric: str, score: Scorer, blocks: NDArray[Any]) -> Live | None:
    """The current model's score on rows that it never saw. The gate adds what was promised."""
    if not len(blocks) or np.isnan(value := float(score(np.ones(len(blocks), bool)))):
        return None
    noise, degrees = jackknife(score, blocks)
    if not 0 < noise < np.inf:
        return Live(len(blocks), metric, value, None, None)
    half = stdtrit(degrees, 0.975) * noise
    low, high = np.clip([value - half, value + half], *metric_named(metric).bounds)
    return Live(len(blocks), metric, value, float(low), float(high))


def jackknife(score: Scorer, blocks: NDArray[Any]) -> tuple[float, int]:
    """The standard error of any score, by leaving out one block at a time, and its freedom."""
    parts = np.unique(blocks, return_inverse=True)[1] % _MOST_BLOCKS
    count = int(parts.max()) + 1
    values = np.array([score(parts != part) for part in range(count)] if count > 1 else [])
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return np.inf, 1
    return float(np.sqrt((len(values) - 1) * values.var())), len(values) - 1


class IncomparableError(Exception):
    """Two models answer different questions, so no test can compare them. It says why."""
