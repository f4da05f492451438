"""Recommendation, as a `Problem`."""

from tenfold.problems.recommendation.catalogue import plan
from tenfold.problems.recommendation.description import describe
from tenfold.problems.recommendation.duelling import duel
from tenfold.problems.recommendation.evaluation import score_split, summarise
from tenfold.problems.recommendation.fitting import train
from tenfold.problems.recommendation.preparation import prepare

__all__ = ["describe", "duel", "plan", "prepare", "score_split", "summarise", "train"]
