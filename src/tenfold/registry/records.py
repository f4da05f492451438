"""The record of each run. Light to import."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from tenfold.config.job import Command, Job
from tenfold.config.mistakes import suggest
from tenfold.config.project import Project
from tenfold.errors import ConfigError, StoreError
from tenfold.evaluation.facts import FoldChoice, Hold, Leak, Live
from tenfold.evaluation.scores import Score, Winner
from tenfold.problems.code import code_root
from tenfold.problems.design import ModelPlan
from tenfold.problems.results import Candidate, Evaluated, Prepared, Selected, Trained
from tenfold.store.documents import DamagedError, Document, read_document, write_document
from tenfold.store.ingested import DataFacts, Ingested
from tenfold.store.layout import (
    RUNS,
    dataset_folder,
    next_record_id,
    record_ids,
    run_number,
    stored_names,
)
from tenfold.store.stages import Stage, open_stage

Status = Literal["ok", "failed_checks", "error", "held"]


class FailedCheck(Struct, frozen=True):
    severity: str
    check: str
    column: str | None
    count: int | None
    message: str
    samples: Any = None

    @property
    def line(self) -> str:
        return f"{self.severity}: {self.message} {self.samples or ''}".rstrip()


class Change(Struct, frozen=True):
    section: str  # data, settings, versions, checks or scores
    name: str
    before: Any
    after: Any


class InUse(Struct, frozen=True):
    run: str
    winners: list[Winner]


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
    failing_rows: str | None = None  # the path of their table, if a check blames any
    against: str | None = None  # the data that drift was measured from, if it was named
    experiment: bool = False  # run with `--no-promote`
    folds: FoldChoice | None = None
    leak: Leak | None = None
    hold: Hold | None = None
    in_use: InUse | None = None  # when the run started
    live: Live | None = None  # that model's score on the labelled rows that it had never seen

    @property
    def promoted(self) -> bool:
        """Whether the gate made this run's model current at the time."""
        return self.status == "ok" and bool(self.winners) and not self.experiment


class Run(Document, frozen=True, kw_only=True):
    summary: Summary
    started: float  # epoch seconds
    seconds: float
    fingerprint: str  # of the input, settings, code and libraries
    # Label -> folder, within the data set's: input, ingest, validate, preprocess, train/MODEL,
    # evaluate/MODEL, select, report, and drift_reference (an earlier run's validate stage).
    stages: dict[str, str]
    clock: Any = None  # the part of the checks' result that time can change
    identity: str | None = None  # of the training data and the winning models
    judged_against: str | None = None  # the run that was current
    source: str | None = None  # the input's path, from the project
    configured: bool = False  # whether tenfold.toml had the data set

    @property
    def id(self) -> str:
        return self.summary.id

    @property
    def accepted(self) -> bool:
        """Whether later data should look like this run's."""
        return self.summary.status == "ok" and not self.summary.experiment


class History(Struct, frozen=True):
    """The runs of one data set."""

    folder: Path
    code_root: Path | None = None  # set only if the project names code of its own

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def running_marker(self) -> Path:
        """Exists from the start of a run to its end, and so also after a crash."""
        return self.folder / ".running"

    def ids(self) -> list[str]:
        """Oldest first."""
        return record_ids(self.folder / RUNS)

    def next_id(self, fingerprint: str) -> str:
        return next_record_id(self.folder / RUNS, fingerprint)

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
        """A run by its id or its number, or else the newest that is whole."""
        ids = self.ids()
        if wanted is None and (newest := next(self.newest_first(), None)):
            return newest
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

    def candidate(self, run: Run, model: str, *, checked: bool = True) -> Candidate:
        """One of a run's models, with the stages behind it."""
        plans = {plan.name: plan for plan in run.summary.models}
        if model not in plans:
            problem = f"Run {run.id} of {self.name} has no model {model!r}."
            raise ConfigError(problem, suggest(model, plans))
        return Candidate(
            plans[model],
            self.stage(run, "ingest", checked=checked).view(Ingested),
            self.stage(run, "preprocess", checked=checked).view(Prepared),
            self.stage(run, f"train/{model}", checked=checked).view(Trained),
            self.stage(run, f"evaluate/{model}", checked=checked).view(Evaluated),
            self.code_root,
        )

    def selected(self, run: Run) -> Selected | None:
        """Format 1 has no such stage."""
        return self.stage(run, "select").view(Selected) if "select" in run.stages else None

    def damaged_ids(self) -> list[str]:
        whole = {run.id for run in self.newest_first()}
        return [run for run in self.ids() if run not in whole]


def history_of(job: Job) -> History:
    return History(dataset_folder(job.project, job.name), code_root(job.project))


def open_history(project: Project, name: str) -> History:
    """The history of a data set that has been run or checked."""
    stored = stored_names(project)
    if name in stored:
        return History(dataset_folder(project, name), code_root(project))
    if name in project.settings.datasets:
        raise ConfigError(f"{name} has not been run yet.", f"Start with `tenfold run {name}`.")
    known = [*stored, *project.settings.datasets]
    raise ConfigError(f"There is no data set called {name!r}.", suggest(name, known) or None)


def open_histories(project: Project, name: str | None) -> list[History]:
    """One data set's history, or every stored one."""
    return [open_history(project, each) for each in ([name] if name else stored_names(project))]
