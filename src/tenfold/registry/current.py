"""Which run's model is current. One small file says so, and is replaced atomically."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from tenfold.errors import ConfigError, StoreError
from tenfold.registry.records import History, Run, run_number
from tenfold.store.documents import (
    FORMAT_VERSION,
    DamagedError,
    Document,
    read_document,
    write_document,
)
from tenfold.store.locks import locked
from tenfold.store.stages import stages_within

_LINEAGE_LENGTH = 100


class Registry(Document, frozen=True):
    lineage: list[str] = []  # runs that have been current, the present one last
    anchors: dict[str, str] = {}  # role -> the strongest run so far, which stops a slow decline
    rejected: list[str] = []  # identities of models that the user has turned back from

    @property
    def current(self) -> str | None:
        return self.lineage[-1] if self.lineage else None


def _path(history: History) -> Path:
    return history.folder / "current.json"


def _promotion_marker(history: History) -> Path:
    """Tells a lost `current.json` from one that never was."""
    return history.folder / ".promoted"


def read_registry(history: History) -> Registry:
    """Raises `DamagedError` if there has been a current model, and nobody can tell which it is."""
    try:
        if _path(history).exists() or _has_had_a_model(history):
            return read_document(_path(history), Registry)
    except DamagedError as error:
        likely = _from_records(history).current
        command = f"tenfold promote {history.name} {likely or 'RUN'}"
        fix = f"Choose the current model again with `{command}`"
        note = "; that run was the last to be promoted." if likely else "."
        raise DamagedError(str(error), fix + note) from None
    return Registry()


def surviving_registry(history: History) -> Registry:
    """For the commands that look or mend: if need be, what the whole records show."""
    try:
        return read_registry(history)
    except DamagedError:
        return _from_records(history)


def named_as_current(history: History) -> str | None:
    """What `current.json` says, whatever the records show."""
    return read_document(_path(history), Registry).current if _path(history).exists() else None


def _has_had_a_model(history: History) -> bool:
    if _promotion_marker(history).exists():
        return True
    # A first run that has yet to switch is no sign. Format 1 has no marker, so its records count.
    runs = list(history.newest_first())
    if any(
        run.judged_against or (run.format_version == 1 and run.summary.promoted) for run in runs
    ):
        return True
    return len(runs) < len(history.ids()) and bool(stages_within(history.folder / "train"))


def _from_records(history: History) -> Registry:
    seen = [
        each
        for run in list(history.newest_first())[::-1]
        for each in (run.judged_against, run.id if run.summary.promoted else None)
        if each
    ]
    return Registry(lineage=list(dict.fromkeys(seen[::-1]))[::-1])


def current_run(history: History) -> Run:
    """The run whose models `predict` and `recommend` use."""
    current = read_registry(history).current
    if current is None:
        raise StoreError(
            f"{history.name} has no current model.",
            f"`tenfold runs {history.name}` shows why; `tenfold run {history.name}` trains one.",
        )
    return history.load(current)


def make_current(history: History, registry: Registry, run: str, anchors: dict[str, str]) -> None:
    """The caller holds the data set's lock."""
    lineage = [*(earlier for earlier in registry.lineage if earlier != run), run]
    updated = replace(registry, lineage=lineage[-_LINEAGE_LENGTH:], anchors=anchors)
    write_document(_path(history), replace(updated, format_version=FORMAT_VERSION))
    _promotion_marker(history).touch()


def promote(history: History, wanted: str, try_out: Callable[[Run], None]) -> Run:
    """Makes a run current whatever the gate said, once `try_out` has used its models."""
    with locked(history.folder):
        registry = surviving_registry(history)
        return _switch(history, registry, history.find(wanted), registry.lineage, try_out)


def rollback(history: History, try_out: Callable[[Run], None]) -> Run:
    """Makes the model before the current one current again."""
    with locked(history.folder):
        registry = surviving_registry(history)
        runs = {run.id: run for run in history.newest_first()}
        earlier = [run for run in registry.lineage[:-1] if run in runs]
        # A forced rerun gives the same model a new run, and going back to that changes nothing.
        left = runs.get(registry.current or "")
        while earlier and left and runs[earlier[-1]].identity == left.identity:
            earlier.pop()
        if not earlier:
            raise ConfigError(
                f"{history.name} has no earlier model to go back to.",
                f"`tenfold promote {history.name} RUN` makes any run current.",
            )
        return _switch(history, registry, runs[earlier[-1]], earlier, try_out)


def _switch(
    history: History,
    registry: Registry,
    run: Run,
    lineage: list[str],
    try_out: Callable[[Run], None],
) -> Run:
    if not run.summary.winners:
        raise ConfigError(f"Run {run.id} of {history.name} trained no model to make current.")
    try_out(run)
    rejected = set(registry.rejected)
    if registry.current and run_number(registry.current) > run_number(run.id):
        with suppress(DamagedError):
            rejected.add(history.load(registry.current).identity or "")
    chosen = replace(registry, lineage=lineage, rejected=sorted(rejected - {run.identity, ""}))
    make_current(history, chosen, run.id, {winner.role: run.id for winner in run.summary.winners})
    return run
