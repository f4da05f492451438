"""Making an unfitted estimator: one of scikit-learn's, or the user's own."""

import inspect
import re
import sys
from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from tenfold.errors import ConfigError
from tenfold.problems.design import ModelPlan
from tenfold.problems.importer import resolve, users_errors
from tenfold.problems.tabular.model import TREE


def new_estimator(plan: ModelPlan, params: dict[str, Any]) -> Any:
    """Whatever in it has a `random_state` that is not set gets the plan's seed."""
    if plan.package:
        estimator = _own_estimator(plan, params)
    else:
        estimator = built_in_class(plan.estimator)().set_params(**params)
    unseeded = [
        key
        for key, value in parameters_of(estimator).items()
        if key.rpartition("__")[2] == "random_state" and value is None
    ]
    if unseeded:
        estimator.set_params(**dict.fromkeys(unseeded, plan.seed))
    return estimator


def parameters_of(estimator: Any) -> dict[str, Any]:
    """Those of its parts too."""
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def built_in_class(path: str) -> type[BaseEstimator]:
    module, _, name = path.rpartition(".")
    try:
        trusted = module.startswith("sklearn.") or path == TREE
        found = getattr(import_module(module), name) if trusted else None
    except (ImportError, AttributeError):
        found = None
    if not (isinstance(found, type) and issubclass(found, BaseEstimator)):
        raise ConfigError(f"scikit-learn has no estimator {path}.")
    return found


def require_type(estimator: Any, path: str, role: str) -> None:
    try:
        kind = get_tags(estimator).estimator_type
    except AttributeError:
        kind = None
    predicts = hasattr(estimator, "predict") or hasattr(estimator, "predict_proba")
    if kind not in (None, role) or not (predicts and hasattr(estimator, "fit")):
        raise ConfigError(f"{path} is not a {role}.")


def _own_estimator(plan: ModelPlan, params: dict[str, Any]) -> Any:
    found = resolve(plan.package, plan.estimator)
    own = getattr(found, "__module__", "").startswith(plan.package)
    with users_errors(plan.estimator):
        if not hasattr(found, "fit") and not (callable(found) and (own or ":" in plan.estimator)):
            raise ConfigError(f"There is no {plan.roles[0]} called {plan.estimator!r}.")
        taken = {}
        if isinstance(found, type) or not hasattr(found, "fit"):
            names = inspect.signature(found).parameters
            taken = {key: value for key, value in params.items() if key in names}
            found = found(**taken)
        require_type(found, plan.estimator, plan.roles[0])
        estimator = clone(found, safe=False)  # the module may hold on to it
        if rest := {key: value for key, value in params.items() if key not in taken}:
            estimator.set_params(**rest)
    _name_the_nameless(estimator, plan)
    return estimator


def _name_the_nameless(estimator: Any, plan: ModelPlan) -> None:
    """Lets a stored model refer to a lambda or a local class, which building it makes again."""
    for key, value in {"": estimator, **parameters_of(estimator)}.items():
        part = value if inspect.isfunction(value) else type(value)
        if "<" in part.__qualname__ and part.__module__.startswith(plan.package):
            name = re.sub(r"\W", "_", f"_{plan.name}_{key}")
            part.__name__ = part.__qualname__ = name
            setattr(sys.modules[part.__module__], name, part)
