"""The stages up to evaluation: work out the key, and load, compute and store if need be."""

import logging
from datetime import UTC, datetime

import pandas as pd
from msgspec import Struct
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.pipeline import stored_reading
from tenfold.pipeline.keys import Slot, job_folder, model_slots, reuse_or_compute, slot, stored
from tenfold.pipeline.stored_reading import kind_of
from tenfold.pipeline.threads import one_openmp_thread
from tenfold.problems.design import Design, ModelPlan, Split
from tenfold.problems.inference import with_intervals
from tenfold.problems.protocol import problem_for
from tenfold.quality.clock import clock_state
from tenfold.quality.validate import validate as run_checks
from tenfold.readers.load import read_source
from tenfold.registry.records import DataFacts
from tenfold.store.stages import Output, Stage, remove_folder
from tenfold.store.views import remove_leftovers

log = logging.getLogger(__name__)
# Below this, a task and a stored result for each fold cost more than they save.
_ROWS_WORTH_SPREADING = 20_000


class ModelWork(Struct, frozen=True):
    """All that a worker needs to train or evaluate one model."""

    job: Job
    kind: str
    prepared: Stage
    plan: ModelPlan
    train_slot: Slot
    evaluate_slot: Slot


def ingest(job: Job, snapshot: Stage) -> Stage:
    settings, read = job.settings, job.settings.read
    if settings.evaluate.time not in (None, "time"):  # ratings keep only a column with a role
        read = replace(read, time=read.time or settings.evaluate.time)

    def compute() -> Output:
        log.debug("%s: reading %s", job.name, settings.path)
        copy = snapshot.path / "files" / job.source.name
        data = read_source(copy, read, target=settings.target, shown_as=job.source.name)
        return stored_reading.to_output(data)

    own = job.source.name, read, settings.target
    return reuse_or_compute(job, slot(job, "ingest", data=snapshot.digest, settings=own), compute)


def validate(job: Job, ingested: Stage, reference: Stage | None, now: float) -> Stage:
    settings = job.settings

    def compute() -> Output:
        log.debug("%s: checking", job.name)
        data = stored_reading.from_stage(ingested)
        return run_checks(data, settings, reference=reference, now=datetime.fromtimestamp(now, UTC))

    # Of the protocol, only the columns that it names matter to the checks.
    columns = settings.prepare, settings.evaluate.group, settings.evaluate.time
    place = slot(
        job,
        "validate",
        data=ingested.digest,
        settings=(settings.checks, settings.severity, settings.quarantine, columns),
        reference=reference and reference.digest,
        time=clock_state(ingested.facts(DataFacts).latest_times, settings.checks, now),
    )
    return reuse_or_compute(job, place, compute)


def preprocess(job: Job, ingested: Stage, validated: Stage) -> Stage:
    def compute() -> Output:
        log.debug("%s: preprocessing", job.name)
        rows = validated.table("quarantine")["row"] if validated.has("quarantine") else []
        data = stored_reading.without_rows(stored_reading.from_stage(ingested), rows)
        return problem_for(data.kind).prepare(data, job.settings)

    data = ingested.digest, validated.manifest.files.get("quarantine.parquet")
    own = job.settings.prepare, job.settings.evaluate
    return reuse_or_compute(job, slot(job, "preprocess", data=data, settings=own), compute)


def plan_work(job: Job, ingested: Stage, prepared: Stage) -> list[ModelWork]:
    kind = kind_of(ingested)
    plans = {p.name: p for p in problem_for(kind).plan(prepared.facts(Design), job.settings)}
    train_slots = model_slots(job, "train", prepared.digest, plans)
    evaluate_slots = model_slots(job, "evaluate", prepared.digest, plans)
    return [
        ModelWork(job, kind, prepared, plan, train_slots[name], evaluate_slots[name])
        for name, plan in plans.items()
    ]


def train(work: ModelWork) -> Stage:
    def compute() -> Output:
        log.debug("%s: training %s", work.job.name, work.plan.name)
        with one_openmp_thread():
            return problem_for(work.kind).train(work.prepared, work.plan)

    return reuse_or_compute(work.job, work.train_slot, compute)


def splits_to_spread(work: ModelWork) -> list[Split]:
    """The splits that deserve a task each: on Dask, or with enough rows."""
    design = work.prepared.facts(Design)
    worthwhile = work.job.project.settings.dask or design.rows >= _ROWS_WORTH_SPREADING
    return design.splits if worthwhile and not stored(work.job, work.evaluate_slot) else []


def evaluate_split(work: ModelWork, split: Split) -> Stage:
    """Stores one split's results until `evaluate` joins them, so a killed run can resume."""
    folder = job_folder(work.job) / "folds" / work.evaluate_slot.path.name
    place = Slot(folder / f"{split.protocol}-{split.fold}", work.evaluate_slot.inputs)
    return reuse_or_compute(work.job, place, lambda: _score(work, split))


def evaluate(work: ModelWork, parts: list[Stage]) -> Stage:
    """One model's predictions, per-fold metrics and scores. `parts` are its splits, or empty."""
    design = work.prepared.facts(Design)

    def compute() -> Output:
        if parts:
            results = [{name: part.table(name) for name in part.table_names()} for part in parts]
        else:
            results = [_score(work, split).tables for split in design.splits]
        joined = _join(work.plan.name, design.splits, results)
        summary = dict(problem_for(work.kind).summarise(work.prepared, joined).tables)
        summary["scores"] = with_intervals(
            summary["scores"], joined["metrics"], design.test_to_train
        )
        for table in summary.values():
            if "model" not in table:
                table.insert(0, "model", work.plan.name)
        return Output(joined | summary)

    return reuse_or_compute(work.job, work.evaluate_slot, compute)


def forget_splits(job: Job) -> None:
    """Only once every task has ended, since Dask repeats those of a worker that dies."""
    remove_folder(job_folder(job) / "folds")
    remove_leftovers(job_folder(job))


def _score(work: ModelWork, split: Split) -> Output:
    name = f"fold {split.fold + 1}" if split.protocol == "cv" else split.protocol
    log.debug("%s: testing %s, %s", work.job.name, work.plan.name, name)
    with one_openmp_thread():
        return problem_for(work.kind).score_split(work.prepared, work.plan, split)


def _join(
    model: str, splits: list[Split], results: list[dict[str, pd.DataFrame]]
) -> dict[str, pd.DataFrame]:
    protocols = pd.Categorical([split.protocol for split in splits])
    folds = pd.array([split.fold for split in splits], dtype="int32").to_numpy()
    joined = {}
    for name in sorted({name for tables in results for name in tables}):
        lengths = [len(tables.get(name, ())) for tables in results]
        table = pd.concat([t.pop(name) for t in results if name in t], ignore_index=True)
        front = {
            "model": pd.Categorical([model]).repeat(len(table)),
            "protocol": protocols.repeat(lengths),
            "fold": folds.repeat(lengths),
        }
        joined[name] = pd.concat([pd.DataFrame(front, copy=False), table], axis=1)
    return joined
