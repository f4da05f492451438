"""A quick model, to tell in a fraction of a second what other folds or columns would score."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from tenfold.evaluation.splits import Integers, Places

Floats = NDArray[np.float64]
Splits = Iterable[tuple[Places, Places]]
MOST_ROWS = 5_000
_MOST_COLUMNS = 40
_MOST_CLASSES = 8  # the rarer ones count as one
_LOPSIDED = 0.85  # with such a majority, accuracy hardly moves
_ROUNDS = 30
_PARAMS = {
    "learning_rate": 0.25,
    "num_leaves": 24,
    "min_data_in_leaf": 5,
    "min_data_per_group": 3,
    "cat_smooth": 3,
    "lambda_l2": 2,
    "max_bin": 127,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


@dataclass(frozen=True)
class Probe:
    """Some labelled rows as numbers. The caller puts them in an order of their own content."""

    names: list[str]
    matrix: Floats
    nominal: list[str]
    actual: Floats  # rows x classes, of 0 and 1; or one column of numbers

    @classmethod
    def of(cls, features: pd.DataFrame, target: pd.Series, first: Iterable[str] = ()) -> Self:
        """`first` are columns to keep if there are too many."""
        actual = target_columns(target)
        columns = {name: _as_numbers(features[name]) for name in features}
        if len(columns) > _MOST_COLUMNS:
            merit = {name: _correlation(values, actual) for name, values in columns.items()}
            merit |= {name: np.inf for name in first if name in columns}
            kept = sorted(merit, key=merit.__getitem__, reverse=True)[:_MOST_COLUMNS]
            columns = {name: columns[name] for name in kept}
        nominal = [name for name in columns if features[name].dtype.kind == "O"]
        matrix = np.column_stack([*columns.values(), np.zeros(len(actual))])
        return cls(list(columns), matrix, nominal, actual)

    @property
    def metric(self) -> str:
        if self.actual.shape[1] == 1:
            return "r2"
        return "roc_area" if self.actual.mean(axis=0).max() > _LOPSIDED else "accuracy"

    def predictions(self, splits: Splits, without: Iterable[str] = ()) -> Floats:
        """For the test rows, in the shape of `actual`. Other rows have NaN."""
        left_out = set(without)
        used = [place for place, name in enumerate(self.names) if name not in left_out]
        nominal = [at for at, place in enumerate(used) if self.names[place] in self.nominal]
        matrix, found = self.matrix[:, [*used, -1]], np.full(self.actual.shape, np.nan)
        for train, test in splits:
            if len(train) and len(test):
                found[test] = _predict(matrix[train], self.actual[train], matrix[test], nominal)
        return found

    def losses(self, predictions: Floats) -> Floats:
        """Each row's squared error, as a share of the mean error of knowing nothing."""
        spread = max(float(self.actual.var(axis=0).sum()), np.finfo(float).tiny)
        return ((predictions - self.actual) ** 2).sum(axis=1) / spread

    def score(self, predictions: Floats) -> float:
        """By `metric`, on the rows that were tested."""
        tested = ~np.isnan(predictions[:, 0])
        actual, found = self.actual[tested], predictions[tested]
        commonest = self.actual.sum(axis=0).argmax()
        if self.metric == "r2":
            value = 1 - ((found - actual) ** 2).mean() / max(actual.var(), np.finfo(float).tiny)
        elif self.metric == "accuracy":
            value = (found.argmax(axis=1) == actual.argmax(axis=1)).mean()
        elif actual[:, commonest].std() > 0:
            value = roc_auc_score(actual[:, commonest], found[:, commonest])
        else:
            value = 0.5
        return round(float(value), 3)

    def in_words(self, score: float) -> str:
        words = {"accuracy": f"{score:.0%} right", "roc_area": f"a ROC area of {score:.2f}"}
        return words.get(self.metric, f"an R² of {score:z.2f}")


def target_columns(target: pd.Series) -> Floats:
    """One column of 0 and 1 for each class, or one of the numbers with the extremes drawn in."""
    if not isinstance(target.dtype, pd.CategoricalDtype):
        numbers = target.to_numpy(float)
        low, high = np.quantile(numbers, [0.005, 0.995], method="nearest")
        return (np.clip(numbers, low, high) if low < high else numbers)[:, None]
    codes = target.cat.codes.to_numpy()
    by_size = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    places = np.minimum(by_size[codes], _MOST_CLASSES - 1)
    return np.eye(max(places.max() + 1, 2))[places]


def whole_groups(groups: Integers | None, rows: Places) -> Places:
    """Up to `MOST_ROWS` of these rows, in their order, splitting as few groups as may be."""
    if groups is None or len(rows) <= MOST_ROWS:
        return rows[:MOST_ROWS]
    own = groups[rows]
    # Of a large group a part will do, or a few groups would fill the sample.
    few = pd.Series(own).groupby(own).cumcount().to_numpy() < MOST_ROWS // 50
    luck = pd.util.hash_array(own[few].astype(np.int64))
    return rows[few][np.sort(np.argsort(luck, kind="stable")[:MOST_ROWS])]


def _as_numbers(column: pd.Series) -> Floats:
    if column.dtype.kind == "M":
        return (column - column.min()).dt.total_seconds().to_numpy(float)
    if column.dtype.kind == "O":
        codes = pd.factorize(column)[0]
        return np.where(codes < 0, np.nan, codes)
    numbers = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _correlation(values: Floats, actual: Floats) -> float:
    ranks = pd.Series(values).rank().fillna(0).to_numpy()
    centred = ranks - ranks.mean()
    return float(np.abs(centred @ actual).sum() / (centred.std() + 1))


def _predict(train: Floats, actual: Floats, test: Floats, nominal: list[int]) -> Floats:
    import lightgbm

    classes = actual.shape[1]
    if classes == 1:
        centre, spread = actual.mean(), actual.std() or 1.0
        own, labels = {"objective": "l2"}, (actual[:, 0] - centre) / spread
    else:
        many = {"objective": "multiclass", "num_class": classes, "num_leaves": 12}
        own, labels = many if classes > 2 else {"objective": "binary"}, actual.argmax(axis=1)
    params = _PARAMS | own
    rows = lightgbm.Dataset(train, labels, categorical_feature=nominal, params=params)
    booster = lightgbm.train(params, rows, _ROUNDS, keep_training_booster=True)
    found = np.asarray(booster.predict(test, num_threads=1), float)
    if classes == 1:
        return (found * spread + centre)[:, None]
    return found if classes > 2 else np.column_stack([1 - found, found])
