"""Computing a stored run again from its stored input, in a scratch project, and comparing."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
from joblib import cpu_count

from tenfold.config.job import Job
from tenfold.config.project import Project
from tenfold.config.settings import DatasetSettings, ProjectSettings
from tenfold.errors import ConfigError
from tenfold.pipeline import steps
from tenfold.pipeline.judging import rank_models
from tenfold.pipeline.ledger import Ledger
from tenfold.pipeline.report_tables import store_report_tables
from tenfold.pipeline.threads import one_blas_thread
from tenfold.pipeline.versions import all_versions
from tenfold.registry.records import History, Run
from tenfold.store.comparing import Difference, first_difference, in_values
from tenfold.store.documents import DamagedError
from tenfold.store.stages import Stage


class Verdict(msgspec.Struct, frozen=True):
    name: str
    run: str
    equal: list[str]  # the stages that came out the same
    difference: Difference | None
    versions: dict[str, tuple[str | None, str | None]]  # what changed: then, and now


def verify(project: Project, history: History, run: Run) -> Verdict:
    if run.summary.status == "error":
        raise ConfigError(
            f"Run {run.id} of {history.name} ended in an error, so it has no result to verify.",
            "Name another with `--run`.",
        )
    then, now = run.summary.versions, all_versions()
    versions = {k: (then.get(k), now.get(k)) for k in then | now if then.get(k) != now.get(k)}
    settings = msgspec.convert(run.summary.settings | {"path": run.summary.file}, DatasetSettings)
    equal: list[str] = []
    with tempfile.TemporaryDirectory(prefix="tenfold-verify-") as scratch, one_blas_thread():
        elsewhere = Project(Path(scratch), ProjectSettings(workers=project.settings.workers))
        ledger = Ledger(Job(elsewhere, history.name, settings, run.summary.command), run.started)
        for label, difference in _comparisons(ledger, history, run):
            if difference:
                return Verdict(history.name, run.id, equal, difference, versions)
            equal.append(label)
    return Verdict(history.name, run.id, equal, None, versions)


def _comparisons(
    ledger: Ledger, history: History, run: Run
) -> Iterator[tuple[str, Difference | None]]:
    def compare(label: str, fresh: Stage) -> tuple[str, Difference | None]:
        if label not in run.stages:
            return label, Difference(label, "its folder", "the run has no such stage")
        try:
            return label, first_difference(label, history.stage(run, label, checked=False), fresh)
        except DamagedError:
            return label, Difference(label, "manifest.json", "it is missing or damaged")

    snapshot = history.stage(run, "input", checked=False)
    yield compare("input", snapshot)
    reference = history.stage(run, "drift_reference") if "drift_reference" in run.stages else None
    for label, stage in _recompute(ledger, snapshot, reference):
        yield compare(label, stage)
    contenders = ledger.contenders()
    standings = rank_models(contenders) if contenders else None
    if standings:
        stored = {"scores": run.summary.scores, "winners": run.summary.winners}
        fresh = {"scores": standings.scores, "winners": standings.winners}
        values = msgspec.to_builtins(stored), msgspec.to_builtins(fresh)
        yield "record", in_values("record", f"{run.id}.json", *values)
    validated = ledger.stages["validate"]
    report = store_report_tables(ledger.job, run.summary, validated, contenders, standings)
    yield compare("report", report)


def _recompute(
    ledger: Ledger, snapshot: Stage, reference: Stage | None
) -> Iterator[tuple[str, Stage]]:
    """Stage by stage, so that the first difference ends the work."""
    job = ledger.job
    ingested = ledger.add("ingest", steps.ingest(job, snapshot))
    yield "ingest", ingested
    validated = ledger.add("validate", steps.validate(job, ingested, reference, ledger.started))
    yield "validate", validated
    if job.command == "check" or not ledger.passed:
        return
    prepared = ledger.add("preprocess", steps.preprocess(job, ingested, validated))
    yield "preprocess", prepared
    works = steps.plan_work(job, ingested, prepared)
    with ThreadPoolExecutor(job.project.settings.workers or cpu_count()) as pool:
        trained = pool.map(steps.train, works)
        evaluated = pool.map(lambda work: steps.evaluate(work, []), works)
        for work, model, scores in zip(works, trained, evaluated, strict=True):
            ledger.add_model(work.plan, model, scores)
    for kind in ("train", "evaluate"):
        for label in (f"{kind}/{work.plan.name}" for work in works):
            yield label, ledger.stages[label]
