"""What the pipeline needs from a kind of problem."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, cast

import pandas as pd
from numpy.typing import NDArray

from tenfold.config.settings import DatasetSettings
from tenfold.problems.design import Design, ModelPlan, Role, Split
from tenfold.readers.reading import Reading
from tenfold.store.stages import Output, Stage


@dataclass(frozen=True)
class Contender:
    """A stored model with the data that it was trained on."""

    plan: ModelPlan
    ingested: Stage
    prepared: Stage
    trained: Stage
    evaluated: Stage


@dataclass(frozen=True)
class Duel:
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


class Problem(Protocol):
    """A module that takes one kind of problem through the stages. Nothing here writes files."""

    def prepare(self, data: Reading, settings: DatasetSettings) -> Output:
        """Encoded rows and their folds, from `target`, `prepare` and `evaluate` alone.

        The facts are a `Design`.
        """

    def plan(self, design: Design, settings: DatasetSettings) -> list[ModelPlan]:
        """The configured or default models, always with each role's baseline."""

    def train(self, prepared: Stage, plan: ModelPlan) -> Output:
        """The model fitted on all rows, with the tables that explain it."""

    def score_split(self, prepared: Stage, plan: ModelPlan, split: Split) -> Output:
        """Fits and tests on one thread: `predictions`, `metrics` (metric, value) and any more.

        The pipeline puts `model`, `protocol` and `fold` in front and joins the splits' tables.
        """

    def summarise(self, prepared: Stage, joined: dict[str, pd.DataFrame]) -> Output:
        """From one model's joined tables: `scores` (protocol, metric, value) and any more."""

    def duel(self, role: Role, reference: Contender, challenger: Contender) -> Duel:
        """Compares two runs' models for the gate, or raises `IncomparableError`."""

    def describe(self, contenders: list[Contender], chosen: dict[str, str]) -> Output:
        """Small tables for the report. `chosen` maps each role to its best model's name."""


def problem_for(kind: str) -> Problem:
    """The problem for a `Reading.kind`."""
    name = {"table": "classification", "ratings": "recommendation"}[kind]
    return cast(Problem, import_module(f"tenfold.problems.{name}.problem"))
