"""Which recommenders run, with what defaults, and the rules that scale those to the data's size."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from tenfold.config.mistakes import suggest
from tenfold.config.modelling import ModelSettings
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError, TenfoldError
from tenfold.evaluation.tuning import Params, grid_options
from tenfold.models.recommenders import EASE, Factors, ItemKNN, WeightedEASE
from tenfold.models.recommenders.base import require_number
from tenfold.problems.design import Design, ModelPlan
from tenfold.problems.recommendation.catalogue import RECOMMENDERS, REPEAT_SHARE, new_recommender
from tenfold.problems.recommendation.lists import USUAL_REPEAT_SHARE
from tenfold.problems.recommendation.results import Details
from tenfold.problems.recommendation.roles import PREDICTOR, RANKER

_USUAL = ("factors", "user_knn", "item_knn", "ease", "weighted_ease")
_ROWS_TO_TUNE = range(5_000, 300_001)
_ROWS_TO_TUNE_WEIGHTS = range(5_000, 1_000_001)
_LARGEST_SIDE_TO_TUNE = 4_096
_MOST_NEIGHBOUR_STEPS = 1e10
_EASE_MEMORY_MB, _WEIGHTED_EASE_MEMORY_MB = 128, 400
_SPARSE_CROWD = 10
_RATINGS_SWEPT, _FEWEST_SWEEPS = 120_000_000, 40
_MOST_STORED_VECTORS = 2_400_000


@dataclass(frozen=True)
class _Defaults:
    params: Params = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)  # for a model with no settings
    note: str | None = None  # follows the model's name


def plan(design: Design, settings: DatasetSettings) -> list[ModelPlan]:
    chosen, notes, details = settings.models, [], Details.of(design)
    if not chosen:
        usable = (name for name in _USUAL if details.scale or RECOMMENDERS[name].ranks)
        chosen = {name: ModelSettings() for name in usable}
        if details.scale:  # a yardstick, which tuning would not make the winner of either role
            chosen["item_knn"] = ModelSettings(params={"k": ItemKNN.k})
        for name, steps in details.neighbour_steps.items():
            if steps > _MOST_NEIGHBOUR_STEPS:
                del chosen[name]
                notes.append(f"{name} was left out for size. Naming it under `models` runs it.")
    models = {role.baseline: ModelSettings() for role in design.roles} | chosen
    first, *rest = (
        _plan(name, model, design.rows, details, settings.evaluate.seed)
        for name, model in models.items()
    )
    return [replace(first, note=" ".join(notes) or first.note), *rest]


def _plan(name: str, model: ModelSettings, rows: int, details: Details, seed: int) -> ModelPlan:
    wanted = model.estimator or name
    if wanted not in RECOMMENDERS:
        raise ConfigError(
            f"The data is ratings, and there is no recommender called {wanted!r}.",
            suggest(wanted, RECOMMENDERS),
        )
    if "implicit" in model.grid or not all(model.grid.values()):
        raise ConfigError(f"The grid of {name} must list values, and cannot tune `implicit`.")
    if "scale" in model.params | model.grid:
        raise ConfigError(f"The model {name} takes its scale from the data.", "Set `read.scale`.")
    kind = RECOMMENDERS[wanted]
    predicts = kind.predicts and details.scale is not None and not model.params.get("implicit")
    roles = [PREDICTOR] * predicts + [RANKER] * kind.ranks
    if not roles:
        raise ConfigError(f"The model {name} needs ratings, and the data has none.")
    _check(ModelPlan(name, wanted, roles, seed, model.params, model.grid))
    defaults = _DEFAULTS.get(wanted, lambda *_: _Defaults())(rows, details, model.params)
    grid = model.grid if model.params or model.grid else defaults.grid
    if kind.ranks and details.repeats and details.looks_forward and rows in _ROWS_TO_TUNE_WEIGHTS:
        shares = (
            {} if REPEAT_SHARE in model.params else {REPEAT_SHARE: [USUAL_REPEAT_SHARE, 1, 0.2]}
        )
        grid = shares | grid
    note = defaults.note and f"{name} {defaults.note}"
    return ModelPlan(name, wanted, roles, seed, defaults.params | model.params, grid, note)


def _check(plan: ModelPlan) -> None:
    try:
        for option in grid_options(plan.grid):
            new_recommender(plan, plan.roles[0], option).check_params()
            require_number(REPEAT_SHARE, (plan.params | option).get(REPEAT_SHARE, 0), least=0)
    except TenfoldError as error:
        raise ConfigError(f"The model {plan.name}: {error}") from None


def _item_knn(rows: int, details: Details, given: Params) -> _Defaults:
    similarities = {"similarity": ["tanimoto", "jaccard"]} if details.scale else {}  # alike on ones
    return _Defaults(grid=similarities | {"k": [30, 100]} if rows in _ROWS_TO_TUNE else {})


def _ease(rows: int, details: Details, given: Params) -> _Defaults:
    grid = {"l2": [500, 250, 30]} if rows in _ROWS_TO_TUNE else {}
    memory = given.get("memory_mb", _EASE_MEMORY_MB)
    return _Defaults({"memory_mb": memory}, grid, _items_left_out(EASE, memory, details))


def _weighted_ease(rows: int, details: Details, given: Params) -> _Defaults:
    """Sparse data wants a lower penalty, and more of the items that few have."""
    memory = given.get("memory_mb", _WEIGHTED_EASE_MEMORY_MB)
    sparse = details.crowd < _SPARSE_CROWD
    grid: dict[str, list[Any]] = {
        "l2": [50, 250] if sparse else [500, 100],
        "novelty": [0.5, 1, 0.1] if sparse else [0.1, 0.5],
    }
    if details.looks_forward:
        grid |= {"trend": [0.5, 1, 0], "half_life": ["none", 15, 3]}
    params = {name: grid[name][0] for name in ("l2", "novelty")} | {"memory_mb": memory}
    side = min(details.users, details.items)
    if rows not in _ROWS_TO_TUNE_WEIGHTS or side > _LARGEST_SIDE_TO_TUNE:
        grid = {"trend": grid["trend"][:1]} if "trend" in grid else {}
    return _Defaults(params, grid, _items_left_out(WeightedEASE, memory, details))


def _items_left_out(kind: type[EASE], memory: float, details: Details) -> str | None:
    if min(details.users, details.items) <= (most := kind.largest_side(memory)):
        return None
    return (
        f"was scaled down for size, to the {most:,} most popular of {details.items:,} items. "
        "Its `memory_mb` sets that."
    )


def _factors(rows: int, details: Details, given: Params) -> _Defaults:
    sweeps = int(np.clip(_RATINGS_SWEPT // rows, _FEWEST_SWEEPS, Factors.sweeps))
    room = _MOST_STORED_VECTORS // (details.users + 2 * details.items)
    params = {"sweeps": sweeps, "stretches": max(1, min(room, sweeps // 16))}
    if sweeps == Factors.sweeps or "sweeps" in given:
        return _Defaults(params)
    return _Defaults(params, note=f"was scaled down for size, to {sweeps} `sweeps`.")


_DEFAULTS: dict[str, Callable[[int, Details, Params], _Defaults]] = {
    "factors": _factors,
    "item_knn": _item_knn,
    "ease": _ease,
    "weighted_ease": _weighted_ease,
}
