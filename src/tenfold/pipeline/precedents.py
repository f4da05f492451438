"""What a run takes over from earlier ones."""

from contextlib import suppress
from dataclasses import dataclass

from tenfold.config.job import Job
from tenfold.problems.results import Prepared
from tenfold.quality.results import Validated
from tenfold.registry.current import read_registry, surviving_registry
from tenfold.registry.records import History, Run, history_of
from tenfold.store.documents import DamagedError
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Stage


@dataclass(frozen=True)
class Precedents:
    ingested: Ingested | None = None  # its schema reads the new rows
    prepared: Prepared | None = None  # its task and kind of folds are kept


def find_precedents(job: Job) -> Precedents:
    """Those of the current model, or else of the last data that passed its checks."""
    history = history_of(job)
    # Training is refused before any work if nobody knows which model it would replace.
    current = (read_registry if job.command == "run" else surviving_registry)(history).current
    with suppress(DamagedError):  # the gate holds a run that it cannot compare
        if current:
            return precedents_of(history, history.load(current))
        if accepted := next((run for run in history.newest_first() if run.accepted), None):
            return Precedents(history.stage(accepted, "ingest").view(Ingested))
    return Precedents()


def precedents_of(history: History, run: Run) -> Precedents:
    trained = "preprocess" in run.stages
    return Precedents(
        history.stage(run, "ingest").view(Ingested),
        history.stage(run, "preprocess").view(Prepared) if trained else None,
    )


def drift_reference(history: History, stored: Stage) -> Validated | None:
    """The checks of the last accepted data that is not this same input."""
    current = surviving_registry(history).current
    for run in history.newest_first():
        if run.accepted or run.id == current:
            same = history.folder / run.stages["input"] == stored.path
            if same and run.summary.against:  # its reference was for that one check
                continue
            label = "drift_reference" if same else "validate"
            if label not in run.stages:
                return None
            with suppress(DamagedError):
                return history.stage(run, label).view(Validated)
    return None
