"""Writing a run's report, and the index of all data sets."""

import time
from contextlib import suppress
from pathlib import Path

from tenfold.config.project import Project
from tenfold.errors import StoreError
from tenfold.registry.records import History, Run, open_histories
from tenfold.registry.state import dataset_state, known_names
from tenfold.reporting.formats import render_report
from tenfold.reporting.index import RUNS_LISTED, render_index
from tenfold.store.files import write_atomically
from tenfold.store.ignore import keep_out_of_git
from tenfold.store.layout import (
    dataset_folder,
    index_path,
    processed_folder,
    report_path,
)
from tenfold.store.locks import locked


def write_report(project: Project, history: History, run: Run) -> Path:
    path = report_path(project, history.name, run.id)
    page = render_report(history.stage(run, "report"), "html", index_path(project).name)
    write_atomically(path, page.encode())
    return path


def rebuild_reports(project: Project, name: str | None, run: str | None) -> list[Path]:
    """One run's report, by default the newest, of one data set or of each."""
    paths = [write_report(project, h, h.find(run)) for h in open_histories(project, name)]
    write_index(project)
    return paths


def write_index(project: Project) -> Path:
    """Also writes again any report that it would link to and that is gone."""
    with locked(processed_folder(project), quietly=True):
        states = [dataset_state(project, name) for name in known_names(project)]
        for state in states:
            if state.runs:
                keep_out_of_git(project, state.name)
            history = History(dataset_folder(project, state.name))
            for run in state.runs[-RUNS_LISTED:] + ([state.current] if state.current else []):
                if not report_path(project, state.name, run.id).is_file():
                    with suppress(StoreError):
                        write_report(project, history, run)
                if report_path(project, state.name, run.id).is_file():
                    state.reports.add(run.id)
        path = index_path(project)
        write_atomically(path, render_index(states, time.time()).encode())
    return path
