"""Removing old runs, and the stages that no kept run needs."""

from pathlib import Path

from msgspec import Struct

from tenfold.config.project import Project
from tenfold.registry.current import read_registry
from tenfold.registry.records import History
from tenfold.store.layout import report_path
from tenfold.store.locks import locked
from tenfold.store.stages import remove_folder
from tenfold.store.views import remove_leftovers

_STAGE_FOLDERS = (
    "input",
    "ingest",
    "validate",
    "preprocess",
    "train",
    "evaluate",
    "folds",
    "report",
)


class Pruned(Struct, frozen=True):
    name: str
    runs: list[str]
    folders: list[str]
    bytes: int


def prune(project: Project, history: History, keep: int, *, dry_run: bool) -> Pruned:
    with locked(history.folder):
        ids = history.ids()
        kept = (set(ids[-keep:]) | _protected(history)) & set(ids)
        # `load` raises on a damaged record: without it, nobody knows what that run needs.
        needed = {
            Path(*Path(folder).parts[:2])
            for run in kept
            for folder in history.load(run).stages.values()
        }
        runs = [run for run in ids if run not in kept]
        files = [
            path
            for run in runs
            for path in (history.record_path(run), report_path(project, history.name, run))
            if path.exists()
        ]
        folders = [
            folder
            for stage in _STAGE_FOLDERS
            for folder in sorted(history.folder.glob(f"{stage}/*/"))
            if folder.relative_to(history.folder) not in needed
        ]
        inside = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
        size = sum(path.stat().st_size for path in (*files, *inside))
        if not dry_run:
            for path in files:  # first, so that no record ever names a removed stage
                path.unlink()
            for folder in folders:
                remove_folder(folder)
            remove_leftovers(history.folder)
        return Pruned(history.name, runs, [project.relative(path) for path in folders], size)


def _protected(history: History) -> set[str]:
    """The current model, the one that `rollback` gives, the anchors and the drift reference."""
    registry = read_registry(history)
    runs = {run.id: run for run in history.newest_first()}
    protected = {*registry.lineage[-1:], *registry.anchors.values()}
    protected.update([run for run in runs if runs[run].summary.status == "ok"][:1])
    if registry.current in runs:
        identity = runs[registry.current].identity
        others = [run for run in registry.lineage if run in runs and runs[run].identity != identity]
        protected.update(others[-1:])
    return protected
