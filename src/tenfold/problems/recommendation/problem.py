"""Recommendation, as a `Problem`."""

from tenfold.problems.recommendation.catalogue import plan
from tenfold.problems.recommendation.comparison import compare
from tenfold.problems.recommendation.description import describe
from tenfold.problems.recommendation.evaluation import score_split, summarise
from tenfold.problems.recommendation.fitting import train
from tenfold.problems.recommendation.preparation import prepare

__all__ = ["compare", "describe", "plan", "prepare", "score_split", "summarise", "train"]
