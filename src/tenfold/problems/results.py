"""The stored results that every problem has. Light to import."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from tenfold.evaluation.scores import Score, Winner
from tenfold.problems.design import Design, ModelPlan
from tenfold.store.ingested import Ingested
from tenfold.store.stages import OptionalTable, Stage, Table


class WithCode(Stage, frozen=True):
    code = OptionalTable()  # the source of the user's own code, as it was run


class Prepared(WithCode, frozen=True):
    """Encoded rows and their folds."""

    features = Table()
    # In place of `features`, if those are to be encoded from the ingest stage that it `uses`.
    labels = OptionalTable()
    folds = Table()
    rows = Table()  # a table's: row (in the ingest stage), line, weight

    @property
    def design(self) -> Design:
        return self.facts(Design)


class Evaluated(Stage, frozen=True):
    """One model's held-out predictions, each fold's metrics, and its scores."""

    predictions = OptionalTable()
    metrics = Table()
    scores = Table()
    inner_scores = OptionalTable()  # with a hold-out: from cross-validation within the other rows


class Trained(WithCode, frozen=True):
    """One model, fitted on all rows."""


class Leaderboard(Struct, frozen=True):
    scores: list[Score]
    winners: list[Winner]


class Selected(Stage, frozen=True):
    """All models' scores, and the small tables that the report shows of them."""

    scores = Table()
    metrics = Table()
    comparisons = Table()
    decision = OptionalTable()  # each model's threshold

    @property
    def leaderboard(self) -> Leaderboard:
        return self.facts(Leaderboard)


@dataclass(frozen=True)
class Candidate:
    """A stored model with the data that it was trained on."""

    plan: ModelPlan
    ingested: Ingested
    prepared: Prepared
    trained: Trained
    evaluated: Evaluated
    code_root: Path | None = None  # see `code.code_root`; without one, no stored code is run
