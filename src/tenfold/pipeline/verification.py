"""Setting a stored run up to be computed again, and comparing the two."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tenfold.config.job import Job
from tenfold.config.project import Project
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError
from tenfold.pipeline.attempt import Attempt
from tenfold.pipeline.precedents import Precedents, precedents_of
from tenfold.pipeline.progress import CheckedData, Selection, labelled_stages
from tenfold.pipeline.record import report_stage
from tenfold.quality.results import Validated
from tenfold.registry.records import History, Run
from tenfold.stages.versions import all_versions
from tenfold.store.comparing import Difference, first_difference, in_values
from tenfold.store.documents import DamagedError
from tenfold.store.stages import Stage, open_stage


class Verification(msgspec.Struct, frozen=True):
    name: str
    run: str
    equal: list[str]  # the stages that came out the same
    difference: Difference | None
    versions: dict[str, tuple[str | None, str | None]]  # what changed: then, and now


@dataclass
class Replay(Attempt):
    """An attempt with the input, the clock and the precedents that a stored run had."""

    reference: Validated | None = None
    damage: Verification | None = None  # if the stored input is not what it was

    def drift_reference(self, stored: Stage) -> Validated | None:
        return self.reference


@contextmanager
def replay(project: Project, history: History, run: Run) -> Iterator[Replay]:
    summary = run.summary
    if summary.status == "error":
        raise ConfigError(
            f"Run {run.id} of {history.name} ended in an error, so it has no result to verify.",
            "Name another with `--run`.",
        )
    settings = msgspec.convert(summary.settings | {"path": summary.file}, DatasetSettings)
    # Within the store, which Dask's workers can reach.
    with tempfile.TemporaryDirectory(prefix=".verify-", dir=history.folder) as scratch:
        job = Job(
            project,
            history.name,
            settings,
            summary.command,
            scratch=Path(scratch),
            replays=run.stages,
        )
        stored = history.stage(run, "input", checked=False)
        again = Replay(job, run.started, stored)
        again.precedents = Precedents()
        with suppress(DamagedError):  # the comparison names the damage
            again.precedents = precedents_of(history, run)
        if "drift_reference" in run.stages:
            again.reference = history.stage(run, "drift_reference").view(Validated)
        for folder in (run.stages["input"], *stored.manifest.uses):
            copy = open_stage(history.folder / folder, checked=False)
            if difference := first_difference("input", copy, copy):
                again.damage = _verification(run, [], difference)
        yield again


def compare_runs(
    job: Job, history: History, run: Run, data: CheckedData, selection: Selection | None
) -> Verification:
    stages = labelled_stages(data, selection)
    stages.pop("drift_reference", None)
    if "select" not in run.stages:  # format 1 kept these tables in the report alone
        stages.pop("select", None)
    stages["report"] = report_stage(job, run.summary, data, selection)
    equal: list[str] = []
    for label, fresh in stages.items():
        if label == "report" and selection:
            if difference := _in_record(run, selection):
                return _verification(run, equal, difference)
            equal.append("record")
        if difference := _in_stage(history, run, label, fresh):
            return _verification(run, equal, difference)
        equal.append(label)
    return _verification(run, equal, None)


def _in_stage(history: History, run: Run, label: str, fresh: Stage) -> Difference | None:
    if label not in run.stages:
        return Difference(label, "its folder", "the run has no such stage")
    try:
        stored = history.stage(run, label, checked=False)
        for part in stored.manifest.uses:
            open_stage(history.folder / part)
        return first_difference(label, stored, fresh)
    except DamagedError as error:
        return Difference(
            label, "its files", str(error).replace(f"{history.folder}/", "").rstrip(".")
        )


def _in_record(run: Run, selection: Selection) -> Difference | None:
    values = (
        msgspec.to_builtins({"scores": each.scores, "winners": each.winners})
        for each in (run.summary, selection.selected.leaderboard)
    )
    return in_values("record", f"{run.id}.json", *values)


def _verification(run: Run, equal: list[str], difference: Difference | None) -> Verification:
    then, now = run.summary.versions, all_versions()
    versions = {k: (then.get(k), now.get(k)) for k in then | now if then.get(k) != now.get(k)}
    return Verification(run.summary.dataset, run.id, equal, difference, versions)
