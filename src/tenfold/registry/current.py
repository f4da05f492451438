"""Which run's model is current. One small file says so, and is replaced atomically."""

from pathlib import Path

from msgspec.structs import replace

from tenfold.errors import ConfigError, StoreError
from tenfold.registry.records import History, Run, run_number
from tenfold.store.documents import DamagedError, Document, read_document, write_document
from tenfold.store.locks import locked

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


def read_registry(history: History) -> Registry:
    if not _path(history).exists():
        return Registry()
    try:
        return read_document(_path(history), Registry)
    except DamagedError as error:
        fix = f"Choose the current model again with `tenfold promote {history.name} RUN`."
        raise DamagedError(str(error), fix) from None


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
    write_document(_path(history), updated)


def promote(history: History, wanted: str) -> Run:
    """Makes a run current whatever the gate said."""
    with locked(history.folder):
        try:
            registry = read_registry(history)
        except DamagedError:
            registry = Registry()
        return _switch(history, registry, history.find(wanted), registry.lineage)


def rollback(history: History) -> Run:
    """Makes the model before the current one current again."""
    with locked(history.folder):
        registry = read_registry(history)
        kept = set(history.ids())
        earlier = [run for run in registry.lineage[:-1] if run in kept]
        # A forced rerun gives the same model a new run, and going back to that changes nothing.
        identity = current_run(history).identity
        while earlier and history.load(earlier[-1]).identity == identity:
            earlier.pop()
        if not earlier:
            raise ConfigError(f"{history.name} has no earlier model to go back to.")
        return _switch(history, registry, history.load(earlier[-1]), earlier)


def _switch(history: History, registry: Registry, run: Run, lineage: list[str]) -> Run:
    if not run.summary.winners:
        raise ConfigError(f"Run {run.id} of {history.name} trained no model to make current.")
    for label in ("preprocess", *(f"train/{winner.model}" for winner in run.summary.winners)):
        history.stage(run, label)
    rejected = set(registry.rejected)
    left = registry.current
    if left in history.ids() and left is not None and run_number(left) > run_number(run.id):
        rejected.add(history.load(left).identity or "")
    chosen = replace(registry, lineage=lineage, rejected=sorted(rejected - {run.identity, ""}))
    make_current(history, chosen, run.id, {winner.role: run.id for winner in run.summary.winners})
    return run
