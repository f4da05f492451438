"""Everything that `tenfold.toml` can say, as typed values."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Scalar = str | int | float | bool
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Duration = Annotated[str, Meta(pattern=r"^\d+(\.\d+)? ?[smhdw]$")]
ColumnType = Literal["number", "nominal", "boolean", "text", "date"]
Severity = Literal["error", "warning"]

_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


def seconds(duration: Duration) -> float:
    """The length of a duration such as `30s` or `2d`."""
    return float(duration[:-1]) * _SECONDS[duration[-1]]


class Settings(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A table of `tenfold.toml`."""


class ReadSettings(Settings, frozen=True):
    """How to read the file, where it cannot be told from the file itself."""

    format: str | None = None
    kind: Literal["table", "ratings"] | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    header: bool | None = None  # whether the first row of the table names the columns
    names: list[str] | None = None  # for a file with no header
    sheet: str | None = None
    missing: list[str] | None = None
    day_first: bool | None = None
    types: dict[str, ColumnType] = {}
    values: dict[str, list[Scalar]] = {}  # declares a nominal column's values and their order
    user: str | None = None
    item: str | None = None
    rating: str | None = None
    time: str | None = None
    title: str | None = None
    scale: tuple[float, float] | None = None
    include_private: bool = False


class Check(Settings, frozen=True):
    """One of the user's checks: short forms, or a Great Expectations expectation by name."""

    column: str | None = None
    type: ColumnType | None = None
    min: float | None = None
    max: float | None = None
    values: list[Scalar] | None = None
    pattern: str | None = None
    unique: bool = False
    max_missing: Share | None = None
    min_rows: Count | None = None
    max_rows: Count | None = None
    fresh: Duration | None = None
    expectation: str | None = None
    args: dict[str, Any] = {}
    severity: Severity = "error"


class PrepareSettings(Settings, frozen=True):
    """Which columns become features, and how."""

    ignore: list[str] = []  # columns, or one-hot columns such as `legs_2`
    keep: list[str] = []  # columns to use although they look like identifiers
    one_hot: list[str] = []
    as_number: list[str] = []  # nominal columns whose label codes are used as numbers
    weight: str | None = None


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
    metric: Literal["accuracy", "balanced_accuracy", "log_loss"] = "accuracy"


class ModelSettings(Settings, frozen=True):
    """A model. `estimator` is a short name or a scikit-learn class; by default the model's name."""

    estimator: str | None = None
    params: dict[str, Any] = {}
    grid: dict[str, list[Any]] = {}


class Schedule(Settings, frozen=True):
    """When `tenfold serve` retrains: `cron` with a time zone, or `every`."""

    cron: str | None = None
    timezone: str = "UTC"
    every: Duration | None = None

    def __post_init__(self) -> None:
        if (self.cron is None) == (self.every is None):
            raise ValueError("give either `cron` or `every`")


class DatasetSettings(Settings, frozen=True):
    """One `[datasets.NAME]` table."""

    path: str
    target: str | None = None
    credit: str | None = None
    schedule: Schedule | None = None
    settle: Duration = "2s"  # how long the file must have been left alone
    read: ReadSettings = ReadSettings()
    checks: list[Check] = []
    severity: dict[str, Literal["error", "warning", "off"]] = {}  # for the default checks, by name
    quarantine: Share = 0.0  # the largest share of failing rows to train without
    allow_changes: list[str] = []  # columns that may go, or change their type, between runs
    prepare: PrepareSettings = PrepareSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    models: dict[str, ModelSettings] = {}
    floor: dict[str, float] = {}  # metric -> the worst score that may become current


class AlertSettings(Settings, frozen=True):
    """Where to post about a failed, held or crashed run."""

    webhook: str | None = None
    webhook_env: str | None = None  # a variable that holds the address, to keep it out of git


class ProjectSettings(Settings, frozen=True):
    """The whole of `tenfold.toml`."""

    datasets: dict[str, DatasetSettings] = {}
    alerts: AlertSettings = AlertSettings()
    workers: Positive | None = None
    dask: str | None = None  # "local", or a scheduler's address
