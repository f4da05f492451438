"""Boosted trees, grown by LightGBM and kept as plain arrays."""

import math
import re
from types import ModuleType
from typing import Any

import numpy as np

from tenfold.errors import TenfoldError
from tenfold.models.blend.budget import ROWS_PER_TREE, Budget
from tenfold.models.blend.inputs import Floats, Target
from tenfold.models.blend.kernels import Singles
from tenfold.models.blend.members import Forest

# The same bytes on any machine load need one thread and a fixed way of building histograms.
_FIXED = {"num_threads": 1, "deterministic": True, "force_row_wise": True, "verbosity": -1}
_BINS = {"min_data_in_bin": 1, "feature_pre_filter": False}
_GREEDY = {"min_data_in_leaf": 4, "feature_fraction": 0.5, "lambda_l2": 0.5}
_RANDOM = {"extra_trees": True, "num_leaves": 16, "min_data_in_leaf": 3, "lambda_l2": 1}
_PILOT = {"num_leaves": 16, "min_data_in_leaf": 5, "feature_fraction": 0.5, "lambda_l2": 1}
_PILOT_RATE, _PILOT_ROUNDS, _PATIENCE = 0.3, 60, 8
_SHORTEST, _LONGEST = 4.0, 70.0
_CHECKPOINTS = 0.8 * 1.5 ** np.arange(12)


class Boosting:
    """Boosters for one fold. A length of boosting is its learning rate times its rounds."""

    def __init__(self, values: Singles, target: Target, budget: Budget, seed: int) -> None:
        self.values, self.target, self.budget, self.seed = values, target, budget, seed
        self.common = _FIXED | _BINS | _objective(target) | {"seed": seed}
        self.common["max_bin"] = budget.bins
        self.binned = _lightgbm().Dataset(
            values, target.values, weight=target.weights, params=self.common
        )
        self.horizon = _LONGEST if budget.is_large else self._pilot()

    def _pilot(self) -> float:
        """How long to boost: well past the best of a quick booster, tested on a fifth of rows."""
        if len(self.values) < 25:
            return _SHORTEST
        lightgbm = _lightgbm()
        tested = np.random.default_rng(self.seed).permutation(len(self.values)) % 5 == 0
        train, test = (self.binned.subset(np.flatnonzero(rows)) for rows in (~tested, tested))
        rounds = min(_PILOT_ROUNDS, self.budget.rounds // 3)
        best = lightgbm.train(
            self.common | _PILOT | {"learning_rate": _PILOT_RATE},
            train,
            rounds,
            valid_sets=[test],
            callbacks=[lightgbm.early_stopping(_PATIENCE, verbose=False)],
            keep_training_booster=True,
        ).best_iteration
        if best > 0.85 * rounds:
            return _LONGEST
        return max(_SHORTEST, 1.6 * _PILOT_RATE * best)

    def greedy(self) -> tuple[list[Forest], Floats]:
        """Ordinary boosting at each checkpoint, and each column's gain."""
        recipe = _GREEDY | {"num_leaves": self.budget.leaves}
        if self.budget.rows > 15_000:
            recipe |= {"min_data_in_leaf": 20, "feature_fraction": 0.7, "lambda_l2": 2}
        if self.budget.rows > ROWS_PER_TREE:
            recipe |= {"bagging_fraction": ROWS_PER_TREE / self.budget.rows, "bagging_freq": 10}
        return self._grow(recipe, 0.07, self.budget.rounds)

    def corrections(self, start: Floats) -> list[Forest]:
        """Trees with random thresholds, boosted from these scores, at each checkpoint."""
        self.binned.set_init_score(start.ravel(order="F"))
        return self._grow(_RANDOM, 0.12, self.budget.rounds * 2 // 3)[0]

    def _grow(self, recipe: dict[str, Any], rate: float, most: int) -> tuple[list[Forest], Floats]:
        # Steps lengthen a little for a far horizon, and more if the rounds would get nowhere.
        longest = min(_PILOT_RATE, max(0.11, 12 / most))
        rate = max(rate, min(self.horizon / min(most, 200), longest))
        rounds = min(most, math.ceil(self.horizon / rate))
        booster = _lightgbm().Booster(self.common | recipe | {"learning_rate": rate}, self.binned)
        for _ in range(rounds):
            booster.update()
        forest = forest_of(booster.model_to_string(), self.target.n_outputs)
        stops = [stop for length in _CHECKPOINTS if (stop := math.ceil(length / rate)) < rounds]
        return [forest.first(stop) for stop in (*stops, rounds)], booster.feature_importance("gain")


def _objective(target: Target) -> dict[str, Any]:
    if target.n_classes == 0:
        return {"objective": "regression"}
    # Leaves may grow very sure of a class, but by steps that a rare class cannot blow up.
    steps = {"max_delta_step": 2, "min_sum_hessian_in_leaf": 1e-5}
    if target.n_classes == 2:
        return steps | {"objective": "binary"}
    return steps | {"objective": "multiclass", "num_class": target.n_classes}


def _lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        if "omp" not in str(error):
            raise
        raise TenfoldError(
            "LightGBM needs OpenMP: run `brew install libomp` (on Debian, `apt install libgomp1`)."
        ) from error
    return lightgbm


def forest_of(model: str, n_outputs: int) -> Forest:
    """The trees of a model in LightGBM's text format, which has only numeric splits."""

    def field(name: str, kind: type) -> np.ndarray:
        return np.array(" ".join(re.findall(rf"\n{name}=(.*)", model)).split(), kind)

    leaves = field("num_leaves", np.int32)
    splits, sizes = leaves - 1, 2 * leaves - 1
    roots = np.cumsum(sizes) - sizes
    places = np.arange(sizes.sum()) - np.repeat(roots, sizes)
    is_split = places < np.repeat(splits, sizes)

    exact = field("threshold", np.float64).clip(-1e38, 1e38)
    thresholds = exact.astype(np.float32)
    thresholds = np.where(thresholds > exact, np.nextafter(thresholds, -np.inf), thresholds)
    left, right = (
        np.where(child < 0, np.repeat(splits, splits) + ~child, child)
        for child in (field("left_child", np.int32), field("right_child", np.int32))
    )
    decisions = field("decision_type", np.int32)  # bit 1: missing goes left; bit 3: it was seen
    missing_left = np.where(decisions & 8, decisions & 2, exact >= 0)

    columns, numbers = np.zeros(len(places), np.uint16), np.empty(len(places), np.float32)
    children = np.repeat(places.astype(np.uint16)[:, None], 3, axis=1)
    columns[is_split] = field("split_feature", np.int32)
    numbers[is_split], numbers[~is_split] = thresholds, field("leaf_value", np.float64)
    children[is_split] = np.stack([left, right, np.where(missing_left, left, right)], axis=1)
    return Forest(roots.astype(np.int32).reshape(-1, n_outputs), columns, numbers, children)
