"""The plain values that describe an experiment. Light to import."""

from typing import Any

from msgspec import Struct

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


class ModelPlan(Struct, frozen=True):
    """A model with every default settled. With the preprocess stage it determines the results."""

    name: str
    estimator: str
    roles: list[str]
    seed: int
    params: dict[str, Any] = {}
    grid: dict[str, list[Any]] = {}
    note: str | None = None  # says how a default was scaled down for size
