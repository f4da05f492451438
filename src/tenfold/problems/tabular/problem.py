"""Tables as a `Problem`. The target decides the task: classification or regression."""

import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError
from tenfold.evaluation.protocols import Split
from tenfold.problems.classification.problem import CLASSIFICATION
from tenfold.problems.code import UserCode
from tenfold.problems.design import Design, ModelPlan
from tenfold.problems.joining import Tables
from tenfold.problems.regression.problem import REGRESSION
from tenfold.problems.results import Candidate, Prepared
from tenfold.problems.tabular import catalogue, description, evaluation, preparation
from tenfold.problems.tabular.comparison import compare
from tenfold.problems.tabular.predictor import load
from tenfold.problems.tabular.results import PreparedTable
from tenfold.problems.tabular.sample import load_sample
from tenfold.problems.tabular.task import Task, is_quantity
from tenfold.problems.tabular.training import train
from tenfold.readers.reading import Reading
from tenfold.store.stages import Output, Stage

__all__ = ["compare", "describe", "load", "plan", "prepare", "score_split", "summarise", "train"]


def prepare(
    data: Reading, settings: DatasetSettings, current: Prepared | None, code: UserCode | None
) -> Output:
    if data.target is None:
        raise ConfigError(
            "Name the column to predict, with `--target COL` or `target` in tenfold.toml.",
            f"{suggest('', data.frame.columns)}\n"
            "For users and items, use `tenfold add PATH --kind ratings`.",
        )
    same = current and current.has(PreparedTable.roles) and _target(current) == data.target
    before = current.design if current and same else None
    task = _task_for(data.frame[data.target], settings.read.types.get(data.target), before)
    return preparation.prepare(task, data, settings, before, code)


def plan(design: Design, settings: DatasetSettings) -> list[ModelPlan]:
    if settings.decision and _task(design) is REGRESSION:
        raise ConfigError("`decision` is for classes, and this target holds numbers.")
    return catalogue.plan(_task(design), design, settings)


def score_split(prepared: Stage, plan: ModelPlan, split: Split) -> Output:
    sample = load_sample(prepared)
    return Output(evaluation.score_split(_task(sample.design), sample, plan, split))


def summarise(prepared: Stage, joined: Tables, plan: ModelPlan) -> Output:
    sample = load_sample(prepared)
    return Output(evaluation.summarise(_task(sample.design), sample, plan, joined))


def describe(
    candidates: list[Candidate], chosen: dict[str, str], settings: DatasetSettings
) -> Output:
    [winner] = [each for each in candidates if each.plan.name in chosen.values()]
    sample = load_sample(winner.prepared)
    own = _task(sample.design).describe(sample, candidates, winner, settings)
    return Output(description.describe(candidates, winner) | own)


def _task_for(column: pd.Series, override: str | None, current: Design | None) -> Task:
    """The current model's, unless the target's type under `read.types` is new."""
    rows = column.count()
    if current and column.dtype.kind in "iuf":
        # Format 1 did not record the type, and `add` then gave "number" to classes too.
        assumed = None if is_quantity(column, rows) else override
        if override in (None, current.details.get("target_type", assumed)):
            return _task(current)
    return REGRESSION if is_quantity(column, rows, override) else CLASSIFICATION


def _task(design: Design) -> Task:
    return REGRESSION if design.roles[0].name == REGRESSION.role else CLASSIFICATION


def _target(prepared: Prepared) -> str:
    return prepared.view(PreparedTable).roles["source"][0]
