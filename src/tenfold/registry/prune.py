"""Removing old runs, and the stages that no kept run needs."""

import logging
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from tenfold.config.project import Project
from tenfold.registry.batches import batches_of
from tenfold.registry.current import read_registry
from tenfold.registry.records import History, Run
from tenfold.store.documents import DamagedError
from tenfold.store.layout import report_path
from tenfold.store.locks import locked
from tenfold.store.stages import open_stage, own_files, remove_stage, stages_within
from tenfold.store.views import remove_leftovers

log = logging.getLogger(__name__)


class Pruned(Struct, frozen=True):
    name: str
    runs: list[str]
    folders: list[str]
    bytes: int


def prune(project: Project, history: History, keep: int, *, dry_run: bool) -> Pruned:
    with locked(history.folder):
        ids, whole = history.ids(), {run.id: run for run in history.newest_first()}
        kept = (set(ids[-keep:]) | _protected(history, whole)) & set(ids)
        runs = [run for run in ids if run not in kept]
        files = [
            path
            for run in runs
            for path in (history.record_path(run), report_path(project, history.name, run))
            if path.exists()
        ]
        files += _old_batches(history, keep)
        if damaged := sorted(kept - whole.keys()):
            log.warning(
                "%s: the record of run %s is damaged, so no stage was removed: it may need any.",
                history.name,
                damaged[0],
            )
        stages = [] if damaged else _unused(history, [whole[run] for run in kept])
        inside = [path for stage in stages for path in own_files(stage)]
        size = sum(path.stat().st_size for path in (*files, *inside))
        if not dry_run:
            for path in files:  # first, so that no record ever names a removed stage
                path.unlink()
            for stage in stages:
                remove_stage(stage)
            remove_leftovers(history.folder)
        return Pruned(history.name, runs, [project.relative(path) for path in stages], size)


def _old_batches(history: History, keep: int) -> list[Path]:
    """The last one that wrote the output stays too."""
    batches = batches_of(history)
    written = next((batch.id for batch in batches.newest_first() if batch.output), None)
    old = (batch for batch in batches.ids()[:-keep] if batch != written)
    paths = (path for b in old for path in (batches.profile_path(b), batches.record_path(b)))
    return [path for path in paths if path.exists()]


def _unused(history: History, kept: list[Run]) -> list[Path]:
    needed, waiting = set(), [folder for run in kept for folder in run.stages.values()]
    while waiting:
        if (folder := history.folder / waiting.pop()) not in needed:
            needed.add(folder)
            with suppress(DamagedError):
                waiting += open_stage(folder, checked=False).manifest.uses
    kinds = (kind for kind in sorted(history.folder.glob("*/")) if not kind.name.startswith("."))
    return [stage for kind in kinds for stage in stages_within(kind) if stage not in needed]


def _protected(history: History, runs: dict[str, Run]) -> set[str]:
    """The current model, the one that `rollback` gives, the anchors and the drift reference."""
    protected = set([run for run in runs if runs[run].accepted][:1])
    try:
        registry = read_registry(history)
    except DamagedError as error:
        log.warning("%s: every run with a model was kept. %s", history.name, error)
        return protected | {r for r in history.ids() if r not in runs or runs[r].summary.winners}
    protected |= {*registry.lineage[-1:], *registry.anchors.values()}
    identity = runs[registry.current].identity if registry.current in runs else None
    others = [run for run in registry.lineage if run in runs and runs[run].identity != identity]
    return protected | set(others[-1:])
