"""Classification, as a `Problem`."""

from tenfold.problems.classification.catalogue import plan
from tenfold.problems.classification.description import describe
from tenfold.problems.classification.evaluation import score_split, summarise
from tenfold.problems.classification.preparation import prepare
from tenfold.problems.classification.training import train
from tenfold.problems.tabular.comparison import compare

__all__ = ["compare", "describe", "plan", "prepare", "score_split", "summarise", "train"]
