"""The evaluate stage: one model, tested on each split."""

import logging
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.evaluation.comparison import with_intervals
from tenfold.evaluation.protocols import Split
from tenfold.problems.code import UserCode, is_own_code
from tenfold.problems.design import ModelPlan
from tenfold.problems.importer import install, package_name
from tenfold.problems.joining import INTERIM, join_splits
from tenfold.problems.protocol import Problem, problem_for
from tenfold.problems.results import Evaluated, Prepared
from tenfold.stages.code import code_for
from tenfold.stages.keys import (
    StageKey,
    job_folder,
    model_keys,
    reuse_or_compute,
    stored,
)
from tenfold.stages.processes import side_by_side
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Output, Stage, remove_stage, stages_within
from tenfold.store.views import remove_leftovers

log = logging.getLogger(__name__)
# Below this, a task and a stored result for each fold cost more than they save.
_ROWS_WORTH_SPREADING = 20_000
_FEW_ROWS = 500  # the same, for a slow model


class ModelWork(Struct, frozen=True):
    """All that a worker needs to train or evaluate one model."""

    job: Job
    kind: str
    ingested: Ingested
    prepared: Prepared
    plan: ModelPlan
    train_key: StageKey
    evaluate_key: StageKey
    code: UserCode | None = None  # of the user's own estimator

    def problem(self) -> Problem[Any]:
        """With the estimator's code ready in this process, which may be another machine's."""
        if self.code:
            install(self.code)
        return problem_for(self.kind)


def plan_work(job: Job, ingested: Ingested, prepared: Prepared) -> list[ModelWork]:
    kind = ingested.about.kind
    plans = {p.name: p for p in problem_for(kind).plan(prepared.design, job.settings)}
    codes = {
        name: code_for(job, plan.estimator, f"train/{name}")
        for name, plan in plans.items()
        if is_own_code(plan.estimator)
    }
    plans |= {n: replace(plans[n], package=package_name(code)) for n, code in codes.items()}
    keyed = {n: (plan, codes[n].digest) if n in codes else plan for n, plan in plans.items()}
    train_keys = model_keys(job, "train", prepared.digest, keyed)
    evaluate_keys = model_keys(job, "evaluate", prepared.digest, keyed)
    return [
        ModelWork(
            job, kind, ingested, prepared, plan, train_keys[n], evaluate_keys[n], codes.get(n)
        )
        for n, plan in plans.items()
    ]


def splits_to_spread(work: ModelWork) -> list[Split]:
    """The splits that deserve a task each: on Dask, or with enough rows."""
    design = work.prepared.design
    slow = design.rows >= _ROWS_WORTH_SPREADING or (work.plan.slow and design.rows >= _FEW_ROWS)
    worthwhile = work.job.project.settings.dask or slow
    return design.splits if worthwhile and not stored(work.job, work.evaluate_key) else []


def evaluate_split(work: ModelWork, split: Split) -> Stage:
    """Stores one split's results until `evaluate` joins them, so a killed run can resume."""
    folder = job_folder(work.job) / "folds" / work.evaluate_key.path.name
    key = StageKey(folder / f"{split.protocol}-{split.fold}", work.evaluate_key.inputs)
    return reuse_or_compute(work.job, key, lambda: next(_score_all(work, [split])))


def evaluate(work: ModelWork, parts: list[Stage]) -> Evaluated:
    """One model's predictions, per-fold metrics and scores. `parts` are its splits, or empty."""
    design = work.prepared.design

    def compute() -> Output:
        if parts:
            results = [{name: part.table(name) for name in part.table_names()} for part in parts]
        else:
            results = [output.tables for output in _score_all(work, design.splits)]
        tables = join_splits(work.plan.name, design.splits, results)
        tables |= work.problem().summarise(work.prepared, tables, work.plan).tables
        tables[Evaluated.scores] = with_intervals(
            tables[Evaluated.scores], tables[Evaluated.metrics], design.test_to_train
        )
        for table in tables.values():
            if "model" not in table:
                table.insert(0, "model", work.plan.name)
        return Output({name: t for name, t in tables.items() if not name.startswith(INTERIM)})

    return reuse_or_compute(work.job, work.evaluate_key, compute).view(Evaluated)


def forget_splits(job: Job) -> None:
    """Only once every task has ended, since Dask repeats those of a worker that dies."""
    for stage in stages_within(job_folder(job) / "folds"):
        remove_stage(stage)
    remove_leftovers(job_folder(job))


def _score_all(work: ModelWork, splits: list[Split]) -> Iterator[Output]:
    # A split with a task has a thread already, and the user's code may not expect a fork.
    apply = map if len(splits) == 1 or work.code else side_by_side
    outputs = apply(partial(_score, work), splits)
    for split in splits:
        name = f"fold {split.fold + 1}" if split.protocol == "cv" else split.protocol
        log.debug("%s: testing %s, %s", work.job.name, work.plan.name, name)
        yield next(outputs)


def _score(work: ModelWork, split: Split) -> Output:
    return work.problem().score_split(work.prepared, work.plan, split)
