"""Boosted trees, grown by LightGBM and kept as plain arrays."""

import re
from types import ModuleType
from typing import Any

import numpy as np

from tenfold.errors import TenfoldError
from tenfold.models.blend.inputs import Floats, Target
from tenfold.models.blend.kernels import Singles
from tenfold.models.blend.members import Forest

# The same bytes on any machine load need one thread and a fixed way of building histograms.
_FIXED = {"num_threads": 1, "deterministic": True, "force_row_wise": True, "verbosity": -1}
_BINS = {"max_bin": 255, "min_data_in_bin": 1, "feature_pre_filter": False}
SHARP = {
    "num_leaves": 31,
    "min_data_in_leaf": 10,
    "feature_fraction": 0.6,
    "bagging_fraction": 0.8,
    "bagging_freq": 1,
    "lambda_l2": 1,
}
SMOOTH = {
    "extra_trees": True,
    "num_leaves": 10,
    "min_data_in_leaf": 5,
    "feature_fraction": 0.8,
    "lambda_l2": 2,
}


class Boosting:
    """One fold's rows, binned once for all the boosters."""

    def __init__(self, values: Singles, target: Target, seed: int) -> None:
        self.values, self.target, self.seed = values, target, seed
        self.common = _FIXED | _BINS | _objective(target) | {"seed": seed}
        self.binned = _lightgbm().Dataset(
            values, target.values, weight=target.weights, params=self.common
        )

    def grow(self, recipe: dict[str, Any], rate: float, rounds: int) -> tuple[Forest, Floats]:
        """The trees, and each column's gain in them."""
        parameters = self.common | recipe | {"learning_rate": rate}
        booster = _lightgbm().Booster(parameters, self.binned)
        for _ in range(rounds):
            booster.update()
        gains = booster.feature_importance("gain")
        return forest_of(booster.model_to_string(), self.target.n_outputs), gains


def _objective(target: Target) -> dict[str, Any]:
    if target.n_classes > 2:
        return {"objective": "multiclass", "num_class": target.n_classes}
    return {"objective": "binary" if target.n_classes else "regression"}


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
