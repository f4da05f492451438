"""C4.5 as a scikit-learn estimator. docs/c45.md has the rules."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from tenfold.errors import DataError
from tenfold.models.c45.arithmetic import EPSILON, Floats, Integers, Records
from tenfold.models.c45.choosing import Training
from tenfold.models.c45.columns import GAP, MEMBER, NUMERIC, averaged, sorted_columns
from tenfold.models.c45.encoding import (
    Categories,
    Encoded,
    columns_of,
    encode,
    find_categories,
    refuse_text_for_numbers,
)
from tenfold.models.c45.growing import Grower
from tenfold.models.c45.predicting import last_certain_nodes, probabilities
from tenfold.models.c45.pruning import prune
from tenfold.models.c45.tree import Tree, finished_tree
from tenfold.models.c45.wording import Wording

_CELLS_WORTH_THREADS = 100_000  # in fitting
_ROWS_WORTH_THREADS = 40_000  # in predicting
_NODE_FIELDS = Tree._fields[:7]


class C45Classifier(ClassifierMixin, BaseEstimator):
    """Quinlan's C4.5 (1993), with the tree that Weka's J48 gives.

    Parameters
    ----------
    confidence : J48's `-C`; a smaller one prunes more
    min_leaf : J48's `-M`; the weight that two branches of a split must each have
    pruned : False is J48's `-U`
    n_jobs : threads, by default one a core; no result depends on it

    Categorical, text and boolean columns are nominal. A Categorical's categories, also of `y`,
    are the declared values: their number and order count. `classes_` has the observed classes,
    sorted, and `declared_classes_` has all of them in order.

    Examples
    --------
    >>> X = tenfold.read("data/raw/cleveland.arff")
    >>> y = X.pop("num")
    >>> tree = tenfold.C45Classifier().fit(X, y)
    >>> tree.n_leaves_, int((tree.predict(X) == y).sum())
    (30, 279)
    """

    categories_: Categories

    def __init__(
        self,
        confidence: float = 0.25,
        min_leaf: float = 2,
        pruned: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf
        self.pruned = pruned
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rows whose class is missing are left out, if `y` is Categorical or text."""
        if not (isinstance(self.confidence, Real) and 0 < self.confidence <= 0.5):
            raise ValueError(f"confidence must be above 0 and up to 0.5, not {self.confidence!r}.")
        if not (isinstance(self.min_leaf, Real) and 0 < self.min_leaf < np.inf):
            raise ValueError(f"min_leaf must be a number above 0, not {self.min_leaf!r}.")
        values, labels = self._encoded(X, fitting=True).values(), _labels(y)
        members = _members(labels.codes, sample_weight, values.shape[1])
        self._set_classes(np.asarray(labels.categories), members["label"])
        self._grow_and_prune(values, labels.codes >= 0, members)
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self._probabilities(X, declared=False)

    def predict(self, X: Any) -> Any:
        found = self._probabilities(X, declared=True)
        nearly_highest = found >= found.max(axis=1, keepdims=True) - EPSILON
        return self.declared_classes_[nearly_highest.argmax(axis=1)]

    def to_text(self) -> str:
        """The tree as J48 prints it."""
        return self._wording().text()

    def to_rules(self) -> list[str]:
        """One rule for each leaf that training rows reached."""
        return self._wording().rules()

    def to_table(self) -> pd.DataFrame:
        """One row for each node, in the order of `to_text`."""
        return self._wording().table()

    def explain(self, X: Any) -> list[str]:
        """Each row's path through the tree."""
        wording, values = self._wording(), self._encoded(X).values()
        return wording.paths(last_certain_nodes(self.tree_, values), values)

    def to_frames(self) -> dict[str, pd.DataFrame]:
        """The fitted tree as tables that Parquet can hold. `from_frames` takes them back."""
        check_is_fitted(self)
        tree = self.tree_._replace(first_tally=self.tree_.first_tally[:-1])._asdict()
        header = {
            "params": self.get_params(),
            "features": getattr(self, "feature_names_in_", np.empty(0)).tolist(),
            "tiny": self._tiny,
            "categories": {place: known.tolist() for place, known in self.categories_.items()},
            "classes": self.declared_classes_.tolist(),
        }
        return {
            "header": pd.DataFrame({"json": [json.dumps(header, default=np.generic.item)]}),
            "nodes": pd.DataFrame({name: tree.pop(name) for name in _NODE_FIELDS}),
            "tallies": pd.DataFrame(tree),
        }

    @classmethod
    def from_frames(cls, frames: dict[str, pd.DataFrame]) -> Self:
        header = json.loads(frames["header"]["json"][0])
        columns = dict(frames["nodes"].items()) | dict(frames["tallies"].items())
        arrays = {name: columns[name].to_numpy(copy=True) for name in Tree._fields}
        arrays["first_tally"] = np.append(arrays["first_tally"], len(frames["tallies"]))
        model = cls(**header["params"])
        model._tiny, model.n_features_in_ = header["tiny"], len(header["tiny"])
        if header["features"]:
            model.feature_names_in_ = np.array(header["features"], object)
        model.categories_ = {int(key): pd.Index(each) for key, each in header["categories"].items()}
        model._set_classes(np.asarray(pd.Index(header["classes"])), arrays["tally_class"])
        model._set_tree(Tree(**arrays))
        return model

    def _grow_and_prune(self, everything: Floats, labelled: Any, members: Records) -> None:
        """As in Weka, rows without a class count only for thresholds and for what is wide."""
        values = everything if labelled.all() else np.ascontiguousarray(everything[:, labelled])
        n_values = np.full(len(values), NUMERIC)
        n_values[list(self.categories_)] = [len(known) for known in self.categories_.values()]
        threads = self._threads() if values.size >= _CELLS_WORTH_THREADS else 1
        with ThreadPoolExecutor(threads) if threads > 1 else nullcontext() as pool:
            columns, features = sorted_columns(values, n_values, threads, pool.map if pool else map)
            features["averaged"] = averaged(n_values, len(labelled))
            training = Training(values, features, len(self.declared_classes_), float(self.min_leaf))
            grown = Grower(training, threads, pool).grow(columns, members.copy())
        del columns
        nodes, tallies = prune(grown, training, members, self.confidence if self.pruned else None)
        self._tiny = (features["gap"] < GAP).tolist()
        self._set_tree(finished_tree(nodes, tallies, everything))

    def _set_classes(self, declared: Any, codes: Integers) -> None:
        observed = np.flatnonzero(np.bincount(codes))
        self.declared_classes_ = declared
        self._class_places = observed[np.argsort(declared[observed])]
        self.classes_ = declared[self._class_places]

    def _set_tree(self, tree: Tree) -> None:
        branches = np.full(self.n_features_in_, 2)
        branches[list(self.categories_)] = [len(known) for known in self.categories_.values()]
        splits = tree.feature[tree.feature >= 0]
        self.tree_, self.n_nodes_ = tree, 1 + int(branches[splits].sum())
        self.n_leaves_ = self.n_nodes_ - len(splits)

    def _threads(self) -> int:
        return int(effective_n_jobs(self.n_jobs or -1))

    def _encoded(self, X: Any, read: list[int] | None = None, *, fitting: bool = False) -> Encoded:
        """The features that are `read`, or else all."""
        if not isinstance(X, pd.DataFrame):
            array = _as_array(X, self)
            validate_data(self, array, reset=fitting, skip_check_array=True)
            if array.dtype.kind == "f" and (fitting or not self.categories_):
                self.categories_ = {} if fitting else self.categories_
                views = array.T if read is None else [array[:, place] for place in read]
                return Encoded(views, [], len(array))
            X = pd.DataFrame(array)
        else:
            self._match_names(X, fitting=fitting)
        columns = columns_of(X)
        if fitting:
            if not X.size:
                raise DataError(f"X has {len(X)} rows and {X.shape[1]} columns.")
            self.categories_ = find_categories(columns)
        if read is None:
            return encode(columns, self.categories_, range(len(columns)))
        refuse_text_for_numbers(columns, self.categories_, read)
        return encode(columns, self.categories_, read)

    def _match_names(self, X: pd.DataFrame, *, fitting: bool) -> None:
        """`validate_data` costs as much as a small fit, so it gets only the unusual cases."""
        names = np.asarray(X.columns, object)
        if fitting and X.columns.dtype == "str" and X.columns.is_unique:
            self.feature_names_in_, self.n_features_in_ = names, len(names)
        elif fitting or not np.array_equal(names, getattr(self, "feature_names_in_", [])):
            validate_data(self, X, reset=fitting, skip_check_array=True)

    def _probabilities(self, X: Any, *, declared: bool) -> Floats:
        """Of the declared classes, or else of `classes_`."""
        if not hasattr(self, "tree_"):
            check_is_fitted(self, "tree_")
        classes = np.arange(len(self.declared_classes_)) if declared else self._class_places
        tree, read = self.tree_.narrowed(classes)
        table = self._encoded(X, read)
        threads = self._threads() if table.n_rows >= _ROWS_WORTH_THREADS else 1
        return probabilities(tree, table, len(classes), threads)

    def _wording(self) -> Wording:
        check_is_fitted(self, "tree_")
        unnamed = (f"x{place}" for place in range(self.n_features_in_))
        return Wording(
            self.tree_,
            list(getattr(self, "feature_names_in_", unnamed)),
            {place: list(map(str, known)) for place, known in self.categories_.items()},
            list(map(str, self.declared_classes_)),
            self._tiny,
        )


def _as_array(X: Any, estimator: BaseEstimator) -> Any:
    """Numbers, or else objects if it holds text."""
    options = {"ensure_all_finite": False, "estimator": estimator}
    try:
        return check_array(X, dtype=float, **options)
    except ValueError as error:
        if "could not convert string" not in str(error):
            raise
        return check_array(X, dtype=object, **options)


def _labels(y: Any) -> pd.Categorical:
    if y is None:
        raise ValueError("C45Classifier requires y to be passed, but the target y is None.")
    if not (isinstance(y, pd.Series | pd.Categorical) and y.dtype.kind in "Ob"):
        y = column_or_1d(y, warn=True)
        if y.dtype.kind not in "iubUO":
            check_classification_targets(y)
    return y.array if isinstance(getattr(y, "array", None), pd.Categorical) else pd.Categorical(y)


def _members(codes: Integers, sample_weight: Any, n_rows: int) -> Records:
    weights = np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight, float)
    if len(codes) != n_rows or weights.shape != (n_rows,):
        raise DataError(f"X has {n_rows} rows, y {len(codes)}, and the weights {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise DataError("Each sample weight must be a number of 0 or more.")
    labelled = codes >= 0
    members = np.empty(np.count_nonzero(labelled), MEMBER)
    members["row"] = np.arange(len(members))
    members["label"], members["weight"] = codes[labelled], weights[labelled]
    if not members["weight"].sum() >= EPSILON:
        raise DataError("No row has both a class and a weight above zero.")
    return members
