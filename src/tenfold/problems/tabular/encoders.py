"""The preprocessing that suits each kind of estimator. It is fitted on training rows only."""

import re
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.utils import InputTags, get_tags

from tenfold.problems.classification.bins import Bins
from tenfold.problems.tabular.schema import Feature, Matrix, Schema

_DENSE_CELLS = 50_000_000
_MOST_DENSE_VALUES = 32
_ROWS_FOR_EACH_SPARSE_VALUE = 100
_MOST_TARGET_ENCODED_CLASSES = 10
_ENCODED_NAME = re.compile(r"(missingindicator_)?x(\d+)(?:_(.*))?", re.S)


def new_encoder(
    estimator: Any, schema: Schema, matrix: Matrix, seed: int, *, raw_numbers: bool
) -> ColumnTransformer:
    """`raw_numbers` neither bins nor scales: for the user's own estimator, or a set `binarize`."""
    tags = input_tags(estimator)
    kinds: dict[str, list[int]] = {"flag": [], "number": [], "nominal": []}
    rows = len(matrix)
    for index, feature in enumerate(schema.features):
        if not np.isnan(matrix[:, index]).all():
            kinds[_kind(schema, feature)].append(index)
    if isinstance(estimator, BernoulliNB) or tags.positive_only:
        most = max(_MOST_DENSE_VALUES, rows // _ROWS_FOR_EACH_SPARSE_VALUE)
        parts = [
            (_imputer("most_frequent"), kinds["flag"]),
            (_imputer("median") if raw_numbers else Bins(), kinds["number"]),
            *_one_hot(schema, kinds["nominal"], most),
        ]
        threshold = float(tags.sparse)
    else:
        parts, threshold = _dense_parts(estimator, schema, kinds, rows, seed, raw_numbers), 0.0
    named = [(str(place), *part) for place, part in enumerate(parts) if part[1]]
    return ColumnTransformer(named, sparse_threshold=threshold, verbose_feature_names_out=False)


def input_tags(estimator: Any) -> InputTags:
    """The strictest, for an estimator that declares none."""
    try:
        return get_tags(estimator).input_tags
    except AttributeError:
        return InputTags()


def encoded_columns(encoder: ColumnTransformer, schema: Schema) -> list[tuple[int, str]]:
    """For each column that a fitted encoder gives: its feature's place, and a name for people."""
    columns = []
    for name in encoder.get_feature_names_out():
        [(missing, place, rest)] = _ENCODED_NAME.findall(name)
        feature = schema.features[int(place)]
        words = "is missing" if missing or rest == "nan" else _words(schema, feature, rest)
        columns.append((int(place), f"{feature.feature} {words}".strip()))
    return columns


def _words(schema: Schema, feature: Feature, rest: str) -> str:
    if feature.kind != "nominal":
        return rest
    values = schema.values_of(feature)
    if _kind(schema, feature) == "flag":
        return f"= {values[-1]}" if values else ""
    return f"= {values[int(float(rest))]}" if re.fullmatch(r"\d+\.0", rest) else "is rare"


def _kind(schema: Schema, feature: Feature) -> str:
    if feature.kind == "number":
        return "number"
    return "flag" if len(schema.values_of(feature)) <= 2 else "nominal"


def _dense_parts(
    estimator: Any, schema: Schema, kinds: dict[str, list[int]], rows: int, seed: int, raw: bool
) -> list[tuple[Any, list[int]]]:
    most = int(np.clip(_DENSE_CELLS // (rows * len(kinds["nominal"]) or 1), 3, _MOST_DENSE_VALUES))
    wide = [i for i in kinds["nominal"] if len(schema.values_of(schema.features[i])) > most]
    trees = type(estimator).__module__.startswith(("sklearn.tree.", "sklearn.ensemble."))
    # Trees are scaled too: they work in float32, and ignore gaps under 1e-7.
    scaler = StandardScaler(with_mean=not raw, with_std=not raw)
    if input_tags(estimator).allow_nan:
        flags, numbers = "passthrough", scaler
    else:
        flags = _imputer("mean")
        numbers = make_pipeline(_imputer("mean", add_indicator=True), scaler)
    if len(schema.class_names) <= _MOST_TARGET_ENCODED_CLASSES and rows > _MOST_DENSE_VALUES:
        folds = KFold(5, shuffle=True, random_state=seed)
        kind = "auto" if schema.class_names else "continuous"
        many: Any = make_pipeline(TargetEncoder(cv=folds, target_type=kind), StandardScaler())
    elif trees:
        many = flags if flags == "passthrough" else _imputer("mean")
    else:
        many, wide = None, []
    narrow = [index for index in kinds["nominal"] if index not in set(wide)]
    return [
        (flags, kinds["flag"]),
        (numbers, kinds["number"]),
        *_one_hot(schema, narrow, most),
        (many, wide),
    ]


def _imputer(strategy: str, *, add_indicator: bool = False) -> SimpleImputer:
    return SimpleImputer(strategy=strategy, keep_empty_features=True, add_indicator=add_indicator)


def _one_hot(schema: Schema, places: list[int], most: int) -> list[tuple[Any, list[int]]]:
    """Over the declared values or else the seen ones. The rarest beyond `most` share a column."""
    sizes = {index: len(schema.values_of(schema.features[index])) for index in places}
    declared = [i for i in places if schema.features[i].declared and sizes[i] <= most]
    values = [np.arange(sizes[index], dtype=float) for index in declared]
    return [
        (OneHotEncoder(categories=values, handle_unknown="ignore"), declared),
        (
            OneHotEncoder(handle_unknown="ignore", max_categories=most + 2),
            sorted(set(places) - set(declared)),
        ),
    ]
