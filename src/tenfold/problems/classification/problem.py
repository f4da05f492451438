"""Classification, as a `Task`."""

from typing import Any

from tenfold.problems.classification.description import describe
from tenfold.problems.classification.evaluation import score, summarise
from tenfold.problems.classification.target import class_labels
from tenfold.problems.tabular.model import BASELINES, BAYES, BLEND, TREE
from tenfold.problems.tabular.task import Task

CLASSIFIERS: dict[str, tuple[str, dict[str, Any]]] = {
    "majority": (BASELINES[0], {}),
    "bernoulli_nb": (BAYES, {}),
    "c45": (TREE, {"n_jobs": 1}),
    "blend": (BLEND, {}),
    "extra_trees": ("sklearn.ensemble.ExtraTreesClassifier", {"n_estimators": 250}),
    "logistic": ("sklearn.linear_model.LogisticRegression", {"max_iter": 1_000}),
    "boosting": ("sklearn.ensemble.HistGradientBoostingClassifier", {}),
}

CLASSIFICATION = Task(
    name="classification",
    role="classifier",
    metrics=("log_loss", "accuracy", "balanced_accuracy", "roc_area", "pr_area"),
    catalogue=CLASSIFIERS,
    defaults=("majority", "bernoulli_nb", "c45", "blend"),
    target=class_labels,
    score=score,
    summarise=summarise,
    describe=describe,
    fallback="accuracy",
)
