"""The stored results of recommendation. Light to import."""

import msgspec

from tenfold.problems.design import Design
from tenfold.problems.results import Evaluated, Prepared, Selected, Trained
from tenfold.store.stages import OptionalTable, Table


class Details(msgspec.Struct, frozen=True):
    """What the `details` of a design hold. The defaults are those of format 1."""

    method: str
    folds: int
    scale: tuple[float, float] | None
    users: int
    items: int
    neighbour_steps: dict[str, int]
    crowd: float = 0.0  # how many users the item of an average pair has
    amounts: bool = False  # whether the ratings say how much, so that 0 is "has not"
    windows: list[tuple[float, float]] = []  # each forward test's first time, and its end
    fills_lists: bool = False
    metric: str | None = None  # `evaluate.metric`, which speaks for one of the roles
    repeats: bool = False  # whether lists may hold what their user has

    @property
    def looks_forward(self) -> bool:
        """Whether the ranker is tuned and chosen on later events."""
        return bool(self.windows) or self.method == "time"

    @classmethod
    def of(cls, design: Design) -> "Details":
        return msgspec.convert(design.details, cls)


class PreparedRatings(Prepared, frozen=True):
    """`features` has a row for each pair: `user`, `item` and any `rating`, `weight` and `time`."""

    users = Table()
    items = Table()
    events = OptionalTable()  # `pair`, `time` and `weight`, where pairs repeat over time
    user_side = OptionalTable()
    item_side = OptionalTable()


class EvaluatedRecommender(Evaluated, frozen=True):
    lists = OptionalTable()
    tuning = OptionalTable()


class TrainedRecommender(Trained, frozen=True):
    """Each of the estimator's own tables follows the name of its role."""

    tuning = Table()


class SelectedRecommenders(Selected, frozen=True):
    similarities = Table()
    long_tail = Table()
    sample_lists = Table()
    sample_neighbours = Table()
    tuning = OptionalTable()
    tags = OptionalTable()
