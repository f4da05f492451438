"""Recommendation, as a `Problem`."""

from tenfold.problems.recommendation.comparison import compare
from tenfold.problems.recommendation.description import describe
from tenfold.problems.recommendation.evaluation import score_split, summarise
from tenfold.problems.recommendation.fitting import load
from tenfold.problems.recommendation.planning import plan
from tenfold.problems.recommendation.preparation import prepare
from tenfold.problems.recommendation.training import train

__all__ = ["compare", "describe", "load", "plan", "prepare", "score_split", "summarise", "train"]
