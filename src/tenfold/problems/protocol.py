"""What the pipeline needs from a kind of problem."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, overload

if TYPE_CHECKING:
    from tenfold.config.settings import DatasetSettings
    from tenfold.evaluation.protocols import Role, Split
    from tenfold.problems.code import UserCode
    from tenfold.problems.comparison import Evidence
    from tenfold.problems.design import Design, ModelPlan
    from tenfold.problems.joining import Tables
    from tenfold.problems.results import Candidate, Evaluated, Prepared, Selected
    from tenfold.problems.tabular.predictor import Predictor
    from tenfold.readers.reading import Reading
    from tenfold.store.stages import Output, Stage

Loaded_co = TypeVar("Loaded_co", covariant=True)


class Problem(Protocol[Loaded_co]):
    """A module that takes one kind of problem through the stages. Nothing here writes files."""

    def prepare(
        self,
        data: Reading,
        settings: DatasetSettings,
        current: Prepared | None,
        code: UserCode | None,
    ) -> Output:
        """Encoded rows and their folds. The facts are a `Design`.

        `current` is the current model's, to inherit from, and `code` is `prepare.function`'s.
        """

    def plan(self, design: Design, settings: DatasetSettings) -> list[ModelPlan]:
        """The configured or default models, always with each role's baseline."""

    def score_split(self, prepared: Stage, plan: ModelPlan, split: Split) -> Output:
        """Fits and tests on one thread: `predictions`, `metrics` (metric, value) and any more.

        The pipeline puts `model`, `protocol` and `fold` in front and joins the splits' tables.
        """

    def summarise(self, prepared: Stage, joined: Tables, plan: ModelPlan) -> Output:
        """From one model's joined tables: `scores` (protocol, metric, value) and any more."""

    def train(self, prepared: Stage, plan: ModelPlan, evaluated: Evaluated) -> Output:
        """The model of all rows, with the tables that explain it."""

    def compare(self, role: Role, reference: Candidate, challenger: Candidate) -> Evidence:
        """Compares two runs' models for the gate, or raises `IncomparableError`."""

    def describe(
        self, candidates: list[Candidate], chosen: dict[str, str], settings: DatasetSettings
    ) -> Output:
        """Small tables for the report and for `load`. `chosen` names each role's best model."""

    def load(self, candidate: Candidate, selected: Selected | None) -> Loaded_co:
        """A stored model, ready for use."""


@overload
def problem_for(kind: Literal["table"]) -> Problem[Predictor]: ...
@overload
def problem_for(kind: str) -> Problem[Any]: ...
def problem_for(kind: str) -> Problem[Any]:
    """The problem for a `Reading.kind`. Only its own libraries are loaded."""
    if kind == "table":
        from tenfold.problems.tabular import problem as tables

        return tables
    from tenfold.problems.recommendation import problem as ratings

    return ratings
