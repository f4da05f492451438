"""The evaluate stage: one model, tested on each split."""

import logging

import pandas as pd
from msgspec import Struct

from tenfold.config.job import Job
from tenfold.evaluation.comparison import with_intervals
from tenfold.evaluation.protocols import Split
from tenfold.problems.design import ModelPlan
from tenfold.problems.protocol import problem_for
from tenfold.problems.results import Evaluated, Prepared
from tenfold.stages.keys import (
    StageKey,
    job_folder,
    model_keys,
    reuse_or_compute,
    stored,
)
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Output, Stage, remove_stage, stages_within
from tenfold.store.views import remove_leftovers

log = logging.getLogger(__name__)
# Below this, a task and a stored result for each fold cost more than they save.
_ROWS_WORTH_SPREADING = 20_000


class ModelWork(Struct, frozen=True):
    """All that a worker needs to train or evaluate one model."""

    job: Job
    kind: str
    ingested: Ingested
    prepared: Prepared
    plan: ModelPlan
    train_key: StageKey
    evaluate_key: StageKey


def plan_work(job: Job, ingested: Ingested, prepared: Prepared) -> list[ModelWork]:
    kind = ingested.about.kind
    plans = {p.name: p for p in problem_for(kind).plan(prepared.design, job.settings)}
    train_keys = model_keys(job, "train", prepared.digest, plans)
    evaluate_keys = model_keys(job, "evaluate", prepared.digest, plans)
    return [
        ModelWork(job, kind, ingested, prepared, plan, train_keys[name], evaluate_keys[name])
        for name, plan in plans.items()
    ]


def splits_to_spread(work: ModelWork) -> list[Split]:
    """The splits that deserve a task each: on Dask, or with enough rows."""
    design = work.prepared.design
    worthwhile = work.job.project.settings.dask or design.rows >= _ROWS_WORTH_SPREADING
    return design.splits if worthwhile and not stored(work.job, work.evaluate_key) else []


def evaluate_split(work: ModelWork, split: Split) -> Stage:
    """Stores one split's results until `evaluate` joins them, so a killed run can resume."""
    folder = job_folder(work.job) / "folds" / work.evaluate_key.path.name
    key = StageKey(folder / f"{split.protocol}-{split.fold}", work.evaluate_key.inputs)
    return reuse_or_compute(work.job, key, lambda: _score(work, split))


def evaluate(work: ModelWork, parts: list[Stage]) -> Evaluated:
    """One model's predictions, per-fold metrics and scores. `parts` are its splits, or empty."""
    design = work.prepared.design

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

    return reuse_or_compute(work.job, work.evaluate_key, compute).view(Evaluated)


def forget_splits(job: Job) -> None:
    """Only once every task has ended, since Dask repeats those of a worker that dies."""
    for stage in stages_within(job_folder(job) / "folds"):
        remove_stage(stage)
    remove_leftovers(job_folder(job))


def _score(work: ModelWork, split: Split) -> Output:
    name = f"fold {split.fold + 1}" if split.protocol == "cv" else split.protocol
    log.debug("%s: testing %s, %s", work.job.name, work.plan.name, name)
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
