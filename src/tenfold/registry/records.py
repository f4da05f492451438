"""The record of each run. Light to import."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from tenfold.config.job import Command
from tenfold.config.mistakes import suggest
from tenfold.config.project import Project
from tenfold.errors import ConfigError, StoreError
from tenfold.problems.design import ModelPlan
from tenfold.store.documents import DamagedError, Document, read_document, write_document
from tenfold.store.layout import RUNS, dataset_folder, stored_names
from tenfold.store.stages import Stage, open_stage

Status = Literal["ok", "failed_checks", "error", "held"]
_RECORD_NAME = re.compile(r"(\d+)-[0-9a-f]+\.json")


class Score(Struct, frozen=True):
    """`value` is over all test rows; `low` and `high` are its 95% interval. None is undefined."""

    model: str
    protocol: str
    metric: str
    value: float | None
    fold_mean: float | None
    low: float | None
    high: float | None


class Winner(Struct, frozen=True):
    """The best model for a role, by cross-validation, beside the baseline."""

    role: str
    metric: str
    model: str
    score: float | None
    low: float | None
    high: float | None
    baseline: str
    baseline_score: float | None
    p_value: float | None
    beats_baseline: bool


class FailedCheck(Struct, frozen=True):
    severity: str
    check: str
    column: str | None
    count: int | None
    message: str
    samples: Any = None


class DataFacts(Struct, frozen=True):
    """What the input turned out to hold."""

    kind: str
    format: str
    rows: int
    columns: dict[str, str]  # name -> type
    target: str | None
    credit: str | None
    notes: list[str]
    latest_times: dict[str, float]  # each date column's greatest epoch second


class Change(Struct, frozen=True):
    section: str  # data, settings, versions, checks or scores
    name: str
    before: Any
    after: Any


class Summary(Struct, frozen=True, kw_only=True):
    """What a report says of its run. It has no clock time and no folder, so it is reproducible."""

    dataset: str
    id: str
    command: Command
    status: Status
    reasons: list[str]  # the error, or what the gate decided and why
    file: str
    input_hash: str | None = None  # SHA-256 of the file, or of the list of several files' hashes
    settings: dict[str, Any]
    versions: dict[str, str]
    data: DataFacts | None = None
    failed_checks: list[FailedCheck] = []
    method: str | None = None
    notes: list[str] = []
    models: list[ModelPlan] = []
    scores: list[Score] = []
    winners: list[Winner] = []
    previous: str | None = None  # the run that `changes` are against
    changes: list[Change] = []

    @property
    def promoted(self) -> bool:
        """Whether the gate made this run's model current at the time."""
        return self.status == "ok" and bool(self.winners)


class Run(Document, frozen=True, kw_only=True):
    summary: Summary
    started: float  # epoch seconds
    seconds: float
    fingerprint: str  # of the input, settings, code and libraries
    # Label -> folder, within the data set's: input, ingest, validate, preprocess, train/MODEL,
    # evaluate/MODEL, report, and drift_reference (an earlier run's validate stage).
    stages: dict[str, str]
    clock: Any = None  # the part of the checks' result that time can change
    identity: str | None = None  # of the training data and the winning models
    judged_against: str | None = None  # the run that was current

    @property
    def id(self) -> str:
        return self.summary.id


class History(Struct, frozen=True):
    """The runs of one data set."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    def ids(self) -> list[str]:
        """Oldest first."""
        runs = self.folder / RUNS
        names = (path.name for path in runs.iterdir()) if runs.is_dir() else ()
        found = filter(None, map(_RECORD_NAME.fullmatch, names))
        return [name[0].removesuffix(".json") for name in sorted(found, key=lambda m: int(m[1]))]

    def next_id(self, fingerprint: str) -> str:
        last = max((run_number(run) for run in self.ids()), default=0)
        return f"{last + 1:04d}-{fingerprint[:6]}"

    def record_path(self, run: str) -> Path:
        return self.folder / RUNS / f"{run}.json"

    def load(self, run: str) -> Run:
        return read_document(self.record_path(run), Run)

    def save(self, run: Run) -> None:
        write_document(self.record_path(run.id), run)

    def newest_first(self) -> Iterator[Run]:
        """Skips a record that is damaged, or that `prune` has just removed."""
        for run in reversed(self.ids()):
            try:
                yield self.load(run)
            except DamagedError:
                continue

    def find(self, wanted: str | None) -> Run:
        """A run by its id or its number, or else the newest."""
        ids = self.ids()
        for run in reversed(ids):
            if wanted is None or wanted == run or wanted.lstrip("0") == str(run_number(run)):
                return self.load(run)
        raise ConfigError(
            f"{self.name} has no run {wanted!r}." if wanted else f"{self.name} has no runs.",
            f"`tenfold runs {self.name}` lists them.",
        )

    def stage(self, run: Run, label: str, *, checked: bool = True) -> Stage:
        """A stage of a run. `checked=False` skips reading every file for its hash."""
        if label not in run.stages:
            raise StoreError(f"Run {run.id} of {self.name} has no {label} stage.")
        return open_stage(self.folder / run.stages[label], checked=checked)


def run_number(run: str) -> int:
    return int(run.partition("-")[0])


def open_history(project: Project, name: str) -> History:
    """The history of a data set that has been run or checked."""
    stored = stored_names(project)
    if name in stored:
        return History(dataset_folder(project, name))
    if name in project.settings.datasets:
        raise ConfigError(f"{name} has not been run yet.", f"Start with `tenfold run {name}`.")
    known = [*stored, *project.settings.datasets]
    raise ConfigError(f"There is no data set called {name!r}.", suggest(name, known) or None)


def open_histories(project: Project, name: str | None) -> list[History]:
    """One data set's history, or every stored one."""
    return [open_history(project, each) for each in ([name] if name else stored_names(project))]
