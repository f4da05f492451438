"""The classifiers by name, their defaults, and the rule that scales a default down."""

import math
from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator, is_classifier

from tenfold.config.mistakes import suggest
from tenfold.config.modelling import ModelSettings
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError
from tenfold.problems.classification.preparation import BASELINE, ROLE
from tenfold.problems.design import Design, ModelPlan

CLASSIFIERS: dict[str, tuple[str, dict[str, Any]]] = {
    "majority": ("sklearn.dummy.DummyClassifier", {}),
    "bernoulli_nb": ("sklearn.naive_bayes.BernoulliNB", {}),
    "c45": ("tenfold.models.c45.C45Classifier", {"n_jobs": 1}),
    "extra_trees": ("sklearn.ensemble.ExtraTreesClassifier", {"n_estimators": 250}),
    "logistic": ("sklearn.linear_model.LogisticRegression", {"max_iter": 1_000}),
    "boosting": ("sklearn.ensemble.HistGradientBoostingClassifier", {}),
}
_ALIASES = {"logistic_regression": "logistic", "hist_gradient_boosting": "boosting"}
_DEFAULTS = ("majority", "bernoulli_nb", "c45", "extra_trees")

# A tree's cost grows with rows x sqrt(features). These are 20,000 rows of 25 features.
_WORK_FOR_A_FULL_FOREST = 100_000
_TREES_OF_A_SMALL_FOREST = 100
_FOREST_BYTES = 300e6


def plan(design: Design, settings: DatasetSettings) -> list[ModelPlan]:
    chosen = settings.models or dict.fromkeys(_DEFAULTS, ModelSettings())
    models = {BASELINE: ModelSettings()} | chosen
    return [_plan(name, model, design, settings.evaluate.seed) for name, model in models.items()]


def new_estimator(plan: ModelPlan, params: dict[str, Any]) -> Any:
    """An unfitted estimator, with `params` on top of the plan's."""
    estimator = _estimator_class(plan.estimator)()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=plan.seed)
    return estimator.set_params(**(plan.params | params))


def _plan(name: str, model: ModelSettings, design: Design, seed: int) -> ModelPlan:
    wanted = model.estimator or name
    path, defaults = CLASSIFIERS.get(_ALIASES.get(wanted, wanted), (wanted, {}))
    try:
        estimator = _estimator_class(path)()
    except TypeError:
        raise ConfigError(f"{path} wraps other estimators, which TOML cannot name.") from None
    if not is_classifier(estimator):
        raise ConfigError(f"{path} is not a classifier.")
    known = estimator.get_params()
    for key in (*model.params, *model.grid):
        if key not in known:
            raise ConfigError(f"The model {name} has no parameter {key!r}.", suggest(key, known))
    if not all(model.grid.values()):
        raise ConfigError(f"The grid of {name} lists no value for a parameter.")
    note = None
    if wanted == "extra_trees" and not (model.params or model.grid):
        defaults, note = _forest_for_size(name, defaults, design)
    return ModelPlan(name, path, [ROLE], seed, defaults | model.params, model.grid, note)


def _estimator_class(path: str) -> type[BaseEstimator]:
    module, _, name = path.rpartition(".")
    # Importing whatever a settings file names would run its code.
    if not (module.startswith("sklearn.") or path in dict(CLASSIFIERS.values())):
        raise ConfigError(
            f"There is no classifier called {path!r}.",
            f"{suggest(path, CLASSIFIERS)} Or name one of scikit-learn's, as in sklearn.svm.SVC.",
        )
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError):
        found = None
    if not (isinstance(found, type) and issubclass(found, BaseEstimator)):
        raise ConfigError(f"scikit-learn has no classifier {path}.")
    return found


def _forest_for_size(
    name: str, defaults: dict[str, Any], design: Design
) -> tuple[dict[str, Any], str | None]:
    params, changes = dict(defaults), []
    rows = design.rows
    most_rows = int(_WORK_FOR_A_FULL_FOREST / math.sqrt(max(design.details["features"], 25)))
    if rows > most_rows:
        params["n_estimators"] = _TREES_OF_A_SMALL_FOREST
        changes.append(f"{_TREES_OF_A_SMALL_FOREST} trees")
    if rows > 2.5 * most_rows:
        params |= {"bootstrap": True, "max_samples": most_rows}
        changes.append(f"each grown on a sample of {most_rows:,} rows")
        rows = most_rows
    # A full tree has about one node a row, of 64 bytes and 8 more for each class.
    size = params["n_estimators"] * rows * (64 + 8 * design.details["classes"])
    if (leaf := math.ceil(size / _FOREST_BYTES)) > 1:
        params["min_samples_leaf"] = leaf
        changes.append(f"at least {leaf} rows in a leaf")
    note = f"{name} was scaled down for size: {', '.join(changes)}. Its `params` undo this."
    return params, note if changes else None
