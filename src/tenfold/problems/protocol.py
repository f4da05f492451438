"""What the pipeline needs from a kind of problem."""

from importlib import import_module
from typing import Protocol, cast

import pandas as pd

from tenfold.config.settings import DatasetSettings
from tenfold.evaluation.protocols import Role, Split
from tenfold.problems.comparison import Comparison
from tenfold.problems.design import Design, ModelPlan
from tenfold.problems.results import Candidate
from tenfold.readers.reading import Reading
from tenfold.store.stages import Output, Stage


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

    def compare(self, role: Role, reference: Candidate, challenger: Candidate) -> Comparison:
        """Compares two runs' models for the gate, or raises `IncomparableError`."""

    def describe(self, candidates: list[Candidate], chosen: dict[str, str]) -> Output:
        """Small tables for the report. `chosen` maps each role to its best model's name."""


def problem_for(kind: str) -> Problem:
    """The problem for a `Reading.kind`."""
    name = {"table": "classification", "ratings": "recommendation"}[kind]
    return cast(Problem, import_module(f"tenfold.problems.{name}.problem"))
