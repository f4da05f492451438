"""Everything that `tenfold.toml` can say, as typed values."""

from typing import Literal

from tenfold.config.checks import Check
from tenfold.config.modelling import (
    DecisionSettings,
    EvaluateSettings,
    ModelSettings,
    PrepareSettings,
)
from tenfold.config.read import ReadSettings
from tenfold.config.recommending import RecommendSettings
from tenfold.config.source import SourceSettings
from tenfold.config.values import Duration, Positive, Settings, Share


class Schedule(Settings, frozen=True):
    """When `tenfold serve` retrains: `cron` with a time zone, or `every`."""

    cron: str | None = None
    timezone: str = "UTC"
    every: Duration | None = None

    def __post_init__(self) -> None:
        if (self.cron is None) == (self.every is None):
            raise ValueError("give either `cron` or `every`")


class ScoreSettings(SourceSettings, frozen=True, kw_only=True):
    """What `tenfold score` reads and writes. A recommender lists for everyone, with no input."""

    output: str
    schedule: Schedule | None = None
    n: Positive = 10  # items in each list


class DatasetSettings(SourceSettings, frozen=True, kw_only=True):
    """One `[datasets.NAME]` table."""

    target: str | None = None
    credit: str | None = None
    schedule: Schedule | None = None
    window: Duration | None = None  # keeps the newest rows, by the time column
    read: ReadSettings = ReadSettings()
    checks: list[Check] = []
    severity: dict[str, Literal["error", "warning", "off"]] = {}  # for the default checks, by name
    quarantine: Share = 0.0  # the largest share of failing rows to train without
    allow_changes: list[str] = []  # columns that may go, or change their type, between runs
    prepare: PrepareSettings = PrepareSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    models: dict[str, ModelSettings] = {}
    decision: DecisionSettings | None = None
    recommend: RecommendSettings = RecommendSettings()
    class_names: dict[str, str] = {}  # class -> its readable name, for display only
    score: ScoreSettings | None = None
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
