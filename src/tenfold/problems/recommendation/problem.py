"""Recommendation, as a `Problem`."""

from tenfold.config.settings import DatasetSettings
from tenfold.models.recommenders import Recommender
from tenfold.problems.code import UserCode
from tenfold.problems.design import ModelPlan
from tenfold.problems.joining import Tables
from tenfold.problems.recommendation import description, evaluation, fitting, preparation
from tenfold.problems.recommendation.catalogue import plan
from tenfold.problems.recommendation.comparison import compare
from tenfold.problems.recommendation.evaluation import score_split
from tenfold.problems.results import Candidate, Evaluated, Prepared, Selected
from tenfold.readers.reading import Reading
from tenfold.store.stages import Output, Stage

__all__ = ["compare", "describe", "load", "plan", "prepare", "score_split", "summarise", "train"]


def prepare(
    data: Reading, settings: DatasetSettings, current: Prepared | None, code: UserCode | None
) -> Output:
    return preparation.prepare(data, settings)


def summarise(prepared: Stage, joined: Tables, plan: ModelPlan) -> Output:
    return evaluation.summarise(prepared, joined)


def train(prepared: Stage, plan: ModelPlan, evaluated: Evaluated) -> Output:
    return fitting.train(prepared, plan)


def describe(
    candidates: list[Candidate], chosen: dict[str, str], settings: DatasetSettings
) -> Output:
    return description.describe(candidates, chosen)


def load(candidate: Candidate, selected: Selected | None) -> dict[str, Recommender]:
    stages = candidate.prepared, candidate.trained
    return {
        role: fitting.load_model(*stages, candidate.plan, role) for role in candidate.plan.roles
    }
