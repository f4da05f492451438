"""A run's models with every default settled, and the rule that scales a default down."""

import math
from typing import Any

from tenfold.config.mistakes import suggest
from tenfold.config.modelling import ModelSettings
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError
from tenfold.problems.code import is_own_code
from tenfold.problems.design import Design, ModelPlan
from tenfold.problems.tabular.construction import built_in_class, require_type
from tenfold.problems.tabular.model import BLEND
from tenfold.problems.tabular.task import Task

_ALIASES = {"logistic_regression": "logistic", "hist_gradient_boosting": "boosting"}
# A tree's cost grows with rows x sqrt(features). These are 20,000 rows of 25 features.
_WORK_FOR_A_FULL_FOREST = 100_000
_TREES_OF_A_SMALL_FOREST = 100
_FOREST_BYTES = 300e6


def plan(task: Task, design: Design, settings: DatasetSettings) -> list[ModelPlan]:
    chosen = settings.models or dict.fromkeys(task.defaults, ModelSettings())
    models = {task.defaults[0]: ModelSettings()} | chosen
    seed = settings.evaluate.seed
    return [_plan(task, name, model, design, seed) for name, model in models.items()]


def _plan(task: Task, name: str, model: ModelSettings, design: Design, seed: int) -> ModelPlan:
    wanted = model.estimator or name
    path, defaults = task.catalogue.get(_ALIASES.get(wanted, wanted), (wanted, {}))
    if not all(model.grid.values()):
        raise ConfigError(f"The grid of {name} lists no value for a parameter.")
    if not is_own_code(path):  # which first runs when it is fitted
        known = _parameters(task, path)
        for key in (*model.params, *model.grid):
            if key not in known:
                problem = f"The model {name} has no parameter {key!r}."
                raise ConfigError(problem, suggest(key, known) or None)
    note = None
    if wanted == "extra_trees" and not (model.params or model.grid):
        defaults, note = _forest_for_size(name, defaults, design)
    params, blend = defaults | model.params, path == BLEND
    return ModelPlan(
        name, path, [task.role], seed, params, model.grid, note, slow=blend, calibrated=blend
    )


def _parameters(task: Task, path: str) -> list[str]:
    if not (path.startswith("sklearn.") or path in dict(task.catalogue.values())):
        raise ConfigError(
            f"There is no {task.role} called {path!r}.",
            f"{suggest(path, task.catalogue)} "
            "Or name a class, as in sklearn.svm.SVC, or your own function, as in my_models:build.",
        )
    if path == BLEND:
        return []
    try:
        estimator = built_in_class(path)()
    except TypeError:
        raise ConfigError(
            f"{path} wraps other estimators, which TOML cannot name.",
            'Build it in a function of your own, as in `estimator = "my_models:build"`.',
        ) from None
    require_type(estimator, path, task.role)
    return list(estimator.get_params())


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
