"""Any estimator with scikit-learn's interface, as a `Model`."""

import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import has_fit_parameter

from tenfold.errors import ConfigError
from tenfold.models.blend.inputs import Inputs
from tenfold.problems.design import ModelPlan
from tenfold.problems.importer import users_errors
from tenfold.problems.tabular.construction import new_estimator, parameters_of
from tenfold.problems.tabular.encoders import encoded_columns, input_tags, new_encoder
from tenfold.problems.tabular.model import Constant, Model, Training
from tenfold.problems.tabular.results import ModelFacts, TrainedTable
from tenfold.problems.tabular.schema import Matrix, Schema
from tenfold.problems.tabular.skops_file import BLOB, to_bytes
from tenfold.problems.tabular.terms import fit_with_terms
from tenfold.store.stages import Output

_ROWS_TO_TRY = 20


@dataclass(frozen=True)
class EstimatorModel(Model):
    schema: Schema
    plan: ModelPlan
    estimator: Any
    encoder: Any = None  # without one, the user's estimator gets the table itself
    codes: Matrix | None = None  # the class of each label that it saw, unless they are the same
    names: list[str] | None = None  # of the encoder's columns, for the user's estimator

    def encoded(self, inputs: Inputs) -> Any:
        if self.encoder is None:
            return _table(self.schema, inputs) if self.plan.package else inputs.values
        return _named(self.encoder.transform(inputs.values), self.names)

    def class_codes(self) -> Matrix:
        if self.codes is None:
            return self.estimator.classes_
        return self.codes[getattr(self.estimator, "classes_", slice(None))]

    def predict_batch(self, inputs: Inputs) -> Matrix:
        # With `n_jobs`, a forest would add up its trees in whichever order they finish.
        with _errors_of(self.plan), parallel_config("sequential"):
            outputs = self._outputs(self.encoded(inputs), len(inputs))
        if not np.isfinite(outputs).all():
            raise ConfigError(f"The model {self.plan.name} predicts what is not a number.")
        return outputs

    def _outputs(self, encoded: Any, rows: int) -> Matrix:
        if not self.schema.class_names:
            return np.asarray(self.estimator.predict(encoded), float).reshape(rows)
        outputs = np.zeros((rows, len(self.schema.class_names)))
        if not hasattr(self.estimator, "predict_proba"):  # it is simply certain
            labels = np.asarray(self.estimator.predict(encoded), int).reshape(rows)
            outputs[np.arange(rows), labels if self.codes is None else self.codes[labels]] = 1
            return outputs
        with np.errstate(invalid="ignore"):
            shares = np.asarray(self.estimator.predict_proba(encoded), float)
        # A kernel gives 0 / 0 for a row that is far from all training rows: it has no opinion.
        undefined = np.isnan(shares).all(axis=1, keepdims=True)
        outputs[:, self.class_codes()] = np.where(undefined, 1 / shares.shape[1], shares)
        return outputs

    def to_output(self) -> Output:
        parts = {name: getattr(self, name) for name in ("estimator", "encoder", "codes", "names")}
        tables = {}
        if self.encoder is not None and hasattr(type(self.estimator), "feature_importances_"):
            tables[TrainedTable.importances] = self._importances()
        return Output(tables, ModelFacts("estimator"), {BLOB: to_bytes(parts, self.plan)})

    def _importances(self) -> pd.DataFrame:
        """A feature's encoded columns count together. The spread is that among the trees."""
        features = self.schema.features
        owners = [place for place, _ in encoded_columns(self.encoder, self.schema)]

        def by_feature(estimator: Any) -> Matrix:
            shares = getattr(estimator, "feature_importances_", np.zeros(len(owners)))
            return np.bincount(owners, shares / (shares.sum() or 1), len(features))

        trees = np.ravel(np.array(list(getattr(self.estimator, "estimators_", [])), object))
        table = pd.DataFrame(
            {
                "feature": [feature.feature for feature in features],
                "importance": by_feature(self.estimator),
                "spread": np.std(list(map(by_feature, trees)), axis=0) if len(trees) else np.nan,
            }
        )
        return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def fit_estimator(rows: Training) -> Model:
    """The user's own gets the form of input that it seems to want or, failing that, the other."""
    if not rows.plan.package:
        return fit_with_terms(rows, fit_encoded)
    forms = [_fit_on_table, lambda rows: fit_with_terms(rows, fit_encoded)]
    errors = []
    for fit in forms if _wants_table(new_estimator(rows.plan, rows.params)) else forms[::-1]:
        try:
            model = fit(rows)
            model.predict(rows.inputs.take(slice(_ROWS_TO_TRY)))
        except ConfigError as error:
            errors.append(error)
        else:
            return model
    raise errors[0]


def fit_encoded(rows: Training) -> Model:
    matrix, labels, plan = rows.inputs.values, rows.target.values, rows.plan
    if labels.min() == labels.max() or np.isnan(matrix).all():  # many estimators refuse these
        return Constant.fit(rows)
    estimator = new_estimator(plan, rows.params)
    raw_numbers = bool(plan.package) or "binarize" in rows.params
    encoder = new_encoder(estimator, rows.schema, matrix, plan.seed, raw_numbers=raw_numbers)
    encoded = encoder.fit_transform(matrix, labels)
    names = _column_names(encoder, rows.schema) if plan.package else None
    codes = _fit(estimator, _named(encoded, names), rows)
    return EstimatorModel(rows.schema, plan, estimator, encoder, codes, names)


def _fit_on_table(rows: Training) -> Model:
    if rows.target.values.min() == rows.target.values.max():
        return Constant.fit(rows)
    estimator = new_estimator(rows.plan, rows.params)
    codes = _fit(estimator, _table(rows.schema, rows.inputs), rows)
    return EstimatorModel(rows.schema, rows.plan, estimator, codes=codes)


def _fit(estimator: Any, encoded: Any, rows: Training) -> Matrix | None:
    """Classes are counted from 0 with no gap, as XGBoost demands. Gives each one's own code."""
    labels, codes = rows.target.values, None
    if rows.target.n_classes:
        codes, labels, counts = np.unique(labels, return_inverse=True, return_counts=True)
        for key, value in parameters_of(estimator).items():
            if key.endswith("class_weight") and isinstance(value, dict):
                estimator.set_params(**{key: _class_weights(value, codes, rows)})
            # Boosting would set a stratified part aside, which a class of one does not allow.
            if key.endswith("early_stopping") and value == "auto" and counts.min() < 2:
                estimator.set_params(**{key: False})
    # Another process would not have the recorded text of the user's classes.
    with _errors_of(rows.plan), parallel_config("threading"):
        estimator.fit(encoded, labels, **_weight_argument(estimator, rows))
    return codes


def _weight_argument(estimator: Any, rows: Training) -> dict[str, Matrix]:
    if rows.weights is None:
        return {}
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise ConfigError(f"The rows have weights, which the model {rows.plan.name} cannot use.")
    return {f"{prefix}sample_weight": rows.weights}


def _class_weights(given: dict[Any, float], codes: Matrix, rows: Training) -> dict[int, float]:
    classes, by_name = rows.schema.class_names, {str(key): each for key, each in given.items()}
    if not by_name.keys() <= set(classes) and set(given) <= set(range(len(classes))):
        by_name = {classes[code]: weight for code, weight in given.items()}
    if unknown := by_name.keys() - set(classes):
        name = rows.plan.name
        raise ConfigError(f"The `class_weight` of {name} names no class: {min(unknown)!r}.")
    return {label: by_name.get(classes[code], 1.0) for label, code in enumerate(codes)}


def _errors_of(plan: ModelPlan) -> AbstractContextManager[None]:
    return users_errors(f"The model {plan.name}") if plan.package else nullcontext()


def _wants_table(estimator: Any) -> bool:
    """Whether it has a step that picks columns or encodes them."""
    steps = [each for each in parameters_of(estimator).values() if hasattr(each, "transform")]
    return any(
        isinstance(step, ColumnTransformer | FunctionTransformer)
        or not type(step).__module__.startswith("sklearn.")
        or input_tags(step).string
        or input_tags(step).categorical
        for step in steps
        if not isinstance(step, type)
    )


def _table(schema: Schema, inputs: Inputs) -> pd.DataFrame:
    """The features by name, with nominal values and free text as text."""
    columns: dict[str, Any] = {}
    for feature, column in zip(schema.features, inputs.values.T, strict=True):
        columns[feature.feature] = column
        if feature.kind == "nominal":
            values = pd.array(schema.values_of(feature), "str")
            codes = np.nan_to_num(column, nan=-1).astype(np.intp)
            columns[feature.feature] = values.take(codes, allow_fill=True)
    if inputs.texts is not None:
        columns |= dict(zip(schema.texts, inputs.texts.T, strict=True))
    return pd.DataFrame(columns)


def _column_names(encoder: ColumnTransformer, schema: Schema) -> list[str]:
    """Distinct, and without the signs that LightGBM and XGBoost refuse."""
    names, taken = [], set()
    for _, words in encoded_columns(encoder, schema):
        name = re.sub(r'[\[\]{}<>":,]', "_", words.replace(" = ", "_"))
        while name.replace(" ", "_") in taken:
            name += "_"
        names.append(name)
        taken.add(name.replace(" ", "_"))
    return names


def _named(encoded: Any, names: list[str] | None) -> Any:
    dense = isinstance(encoded, np.ndarray)
    return pd.DataFrame(encoded, columns=names) if names and dense else encoded
