"""The recommenders by name, their defaults, and the rule that scales the defaults down."""

from itertools import product
from typing import Any

from msgspec.structs import replace

from tenfold.config.mistakes import suggest
from tenfold.config.modelling import ModelSettings
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError, TenfoldError
from tenfold.evaluation.protocols import Role
from tenfold.models.recommenders import EASE, Bias, ItemKNN, Popular, Recommender, UserKNN
from tenfold.problems.design import Design, ModelPlan

LIST_LENGTH = 10
PREDICTOR = Role("predictor", "rmse", "bias")
RANKER = Role("ranker", f"ndcg@{LIST_LENGTH}", "popular")

# Each with the grid that it is tuned over, where the data is of a middling size.
RECOMMENDERS: dict[str, tuple[type[Recommender], dict[str, list[Any]]]] = {
    "bias": (Bias, {}),
    "popular": (Popular, {}),
    "user_knn": (UserKNN, {}),
    "item_knn": (ItemKNN, {"similarity": ["tanimoto", "jaccard"], "k": [30, 100]}),
    "ease": (EASE, {"l2": [30, 250, 500]}),
}
_WORDS_FOR_NONE = {"k": "all", "center": "none"}  # TOML has no null
_ROWS_TO_TUNE = range(5_000, 300_001)
_MOST_NEIGHBOUR_STEPS = 1e10
_EASE_MEMORY_MB = 128


def plan(design: Design, settings: DatasetSettings) -> list[ModelPlan]:
    chosen, notes = settings.models, []
    if not chosen:
        chosen = {name: ModelSettings() for name in RECOMMENDERS if name != PREDICTOR.baseline}
        for name, steps in design.details["neighbour_steps"].items():
            if steps > _MOST_NEIGHBOUR_STEPS:
                del chosen[name]
                notes.append(f"{name} was left out for size. Naming it under `models` runs it.")
    models = {role.baseline: ModelSettings() for role in design.roles} | chosen
    first, *rest = (
        _plan(name, model, design, settings.evaluate.seed) for name, model in models.items()
    )
    return [replace(first, note=" ".join(notes) or first.note), *rest]


def new_recommender(plan: ModelPlan, role: str, params: dict[str, Any]) -> Recommender:
    """A neighbour model ranks by what users have seen, unless `implicit = false`."""
    model = RECOMMENDERS[plan.estimator][0](n_jobs=1)
    if "implicit" in model.get_params():
        model.set_params(implicit=role == RANKER.name)
    given = plan.params | params
    absent = {key: None for key, word in _WORDS_FOR_NONE.items() if given.get(key) == word}
    return model.set_params(**(given | absent))


def candidates(plan: ModelPlan) -> list[dict[str, Any]]:
    return [dict(zip(plan.grid, values, strict=True)) for values in product(*plan.grid.values())]


def _plan(name: str, model: ModelSettings, design: Design, seed: int) -> ModelPlan:
    wanted = model.estimator or name
    if wanted not in RECOMMENDERS:
        raise ConfigError(
            f"The data is ratings, and there is no recommender called {wanted!r}.",
            suggest(wanted, RECOMMENDERS),
        )
    kind, usual_grid = RECOMMENDERS[wanted]
    if "implicit" in model.grid or not all(model.grid.values()):
        raise ConfigError(f"The grid of {name} must list values, and cannot tune `implicit`.")
    if "scale" in model.params | model.grid:
        raise ConfigError(f"The model {name} takes its scale from the data.", "Set `read.scale`.")
    predicts = kind.predicts and PREDICTOR in design.roles and not model.params.get("implicit")
    roles = [PREDICTOR.name] * predicts + [RANKER.name] * (kind is not Bias)
    if not roles:
        raise ConfigError(f"The model {name} needs ratings, and the data has none.")
    tunes = design.rows in _ROWS_TO_TUNE and not (model.params or model.grid)
    params, note = _sized_ease(name, model, design) if kind is EASE else (model.params, None)
    planned = ModelPlan(
        name, wanted, roles, seed, params, usual_grid if tunes else model.grid, note
    )
    try:
        for candidate in candidates(planned):
            new_recommender(planned, roles[0], candidate).check_params()
    except TenfoldError as error:
        raise ConfigError(f"The model {name}: {error}") from None
    return planned


def _sized_ease(
    name: str, model: ModelSettings, design: Design
) -> tuple[dict[str, Any], str | None]:
    params = {"memory_mb": _EASE_MEMORY_MB} | model.params
    memory, items = params["memory_mb"], design.details["items"]
    if not isinstance(memory, int | float) or memory <= 0:
        return params, None  # the model itself says what is wrong
    if min(design.details["users"], items) <= EASE.largest_side(memory):
        return params, None
    return params, (
        f"{name} was scaled down for size, to the {EASE.largest_side(memory):,} most popular of "
        f"{items:,} items. Its `memory_mb` sets that."
    )
