"""Settings for features, folds, models and decisions."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from tenfold.config.values import (
    Positive,
    Scalar,
    Settings,
    Share,
)

MetricName = Literal[
    "log_loss",
    "accuracy",
    "balanced_accuracy",
    "roc_area",
    "pr_area",
    "rmse",
    "mae",
    "r2",
    "ndcg@10",
    "liked_ndcg@10",
]


class PrepareSettings(Settings, frozen=True):
    """Which columns become features, and how."""

    ignore: list[str] = []  # columns, or one-hot columns such as `legs_2`
    keep: list[str] = []  # columns to use although they look like identifiers
    one_hot: list[str] = []
    as_number: list[str] = []  # nominal columns whose label codes are used as numbers
    weight: str | None = None
    function: Annotated[str, Meta(pattern=r"^[\w.]+[:.]\w+$")] | None = None  # module:function


class EvaluateSettings(Settings, frozen=True):
    """The evaluation protocol. `None` takes the default for the kind of problem."""

    method: Literal["stratified", "weka", "random", "grouped", "time", "given"] | None = None
    folds: Annotated[int, Meta(ge=2)] | None = None
    repeats: Positive = 1
    shuffle: bool = True
    seed: Annotated[int, Meta(ge=0, lt=2**31)] = 0
    group: str | None = None
    time: str | None = None
    holdout: Annotated[float, Meta(gt=0, lt=1)] | None = None
    training: bool | None = None
    metric: MetricName | None = None


class ModelSettings(Settings, frozen=True):
    """A model. `estimator` is a short name, a class or `module:function`; by default its name."""

    estimator: str | None = None
    params: dict[str, Any] = {}
    grid: dict[str, list[Any]] = {}


class Costs(Settings, frozen=True):
    """Of flagging a row that is not of the class, and of missing one that is. Any unit will do."""

    false_positive: Annotated[float, Meta(gt=0)]
    false_negative: Annotated[float, Meta(gt=0)]


class DecisionSettings(Settings, frozen=True):
    """When to predict one class: at a recall, a precision, a share flagged, or the least cost."""

    class_: Scalar = field(name="class")
    recall: Share | None = None
    precision: Share | None = None
    share: Share | None = None
    costs: Costs | None = None

    def __post_init__(self) -> None:
        if [self.recall, self.precision, self.share, self.costs].count(None) != 3:
            raise ValueError("give one of `recall`, `precision`, `share` and `costs`")
