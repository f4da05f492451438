"""Writing a run's report, and the index of all data sets."""

from pathlib import Path

from tenfold.config.project import Project
from tenfold.errors import StoreError
from tenfold.registry.current import read_registry
from tenfold.registry.records import History, Run, open_histories
from tenfold.reporting.formats import render_report
from tenfold.reporting.index import DatasetState, render_index
from tenfold.store.files import write_atomically
from tenfold.store.layout import (
    dataset_folder,
    index_path,
    processed_folder,
    report_path,
    stored_names,
)
from tenfold.store.locks import locked


def write_report(project: Project, history: History, run: Run) -> Path:
    path = report_path(project, history.name, run.id)
    write_atomically(path, render_report(history.stage(run, "report"), "html").encode())
    return path


def rebuild_reports(project: Project, name: str | None, run: str | None) -> list[Path]:
    """One run's report, by default the newest, of one data set or of each."""
    paths = [write_report(project, h, h.find(run)) for h in open_histories(project, name)]
    write_index(project)
    return paths


def write_index(project: Project) -> Path:
    path = index_path(project)
    with locked(processed_folder(project), quietly=True):
        states = [_state(History(dataset_folder(project, name))) for name in stored_names(project)]
        write_atomically(path, render_index(states).encode())
    return path


def _state(history: History) -> DatasetState:
    try:
        runs = list(history.newest_first())[::-1]
        return DatasetState(history.name, runs, read_registry(history).current)
    except StoreError:  # one unreadable data set must not fail the others' runs
        return DatasetState(history.name, [], None)
