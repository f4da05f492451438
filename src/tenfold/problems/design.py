"""The plain values that describe an experiment. Light to import."""

from typing import Any

from msgspec import Struct

from tenfold.evaluation.facts import FoldChoice, Leak
from tenfold.evaluation.protocols import Role, Split


class Design(Struct, frozen=True):
    """The facts of a preprocess stage that the pipeline itself reads."""

    rows: int
    splits: list[Split]
    roles: list[Role]
    test_to_train: float  # the ratio of rows in a cv split, for the corrected t-test
    method: str  # the protocol in a sentence or two, for the report
    notes: list[str] = []  # sentences for the user: columns left out, defaults scaled down
    details: dict[str, Any] = {}  # the problem's own
    folds: FoldChoice | None = None
    leak: Leak | None = None


class ModelPlan(Struct, frozen=True):
    """A model with every default settled. With the preprocess stage it determines the results."""

    name: str
    estimator: str
    roles: list[str]
    seed: int
    params: dict[str, Any] = {}
    grid: dict[str, list[Any]] = {}
    note: str | None = None  # says how a default was scaled down for size
    package: str = ""  # holds the user's own estimator, and is named after its source
    slow: bool = False  # so its folds are worth spreading even on a small table
    calibrated: bool = False  # so if it loses to the baseline, there is nothing to learn
