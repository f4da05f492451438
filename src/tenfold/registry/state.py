"""How a data set stands now: what the operator's page is made from."""

from contextlib import suppress
from itertools import islice

from msgspec import Struct

from tenfold.config.project import Project
from tenfold.config.source import fixed_part, is_address
from tenfold.errors import StoreError
from tenfold.registry.batches import Batch, batches_of
from tenfold.registry.current import read_registry
from tenfold.registry.records import History, Run
from tenfold.store.layout import dataset_folder, stored_names
from tenfold.store.locks import is_locked

_MOST_BATCHES = 500


class DatasetState(Struct, kw_only=True):
    name: str
    runs: list[Run] = []  # oldest first
    batches: list[Batch] = []  # likewise
    current: Run | None = None
    rolled_back: set[str] = set()
    damage: str | None = None  # what is wrong with the store
    crashed: float | None = None  # when a run started that never ended
    retired: bool = False  # tenfold.toml no longer has it, or its file is gone
    reports: set[str] = set()  # the runs whose page exists


def known_names(project: Project) -> list[str]:
    return sorted({*stored_names(project), *project.settings.datasets})


def dataset_state(project: Project, name: str) -> DatasetState:
    history, state = History(dataset_folder(project, name)), DatasetState(name=name)
    try:
        state.runs = list(history.newest_first())[::-1]
        state.batches = list(islice(batches_of(history).newest_first(), _MOST_BATCHES))[::-1]
        registry = read_registry(history)
        state.current = history.load(registry.current) if registry.current else None
        rejected = (run for run in state.runs if run.identity in registry.rejected)
        state.rolled_back = {run.id for run in rejected if run.summary.status == "ok"}
    except StoreError as error:  # one unreadable data set must not fail the others' runs
        state.damage = str(error).replace(f"{project.root}/", "")
    with suppress(OSError):  # most often there is no marker
        note, started = history.running_marker.read_bytes(), history.running_marker.stat().st_mtime
        # After the time, a word says that the crash has been reported already.
        if b" " not in note and not is_locked(history.folder) and history.running_marker.exists():
            state.crashed = started
    if state.runs and name not in project.settings.datasets:
        last = state.runs[-1]
        source = last.summary.file if last.format_version == 1 else last.source or ""
        is_there = is_address(source) or (project.root / fixed_part(source)).exists()
        state.retired = last.configured or not is_there
    return state
