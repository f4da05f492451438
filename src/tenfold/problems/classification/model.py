"""A fitted classifier with its preprocessing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tenfold.models.c45 import C45Classifier
from tenfold.problems.classification.schema import Matrix, Schema

_CELLS_AT_A_TIME = 2_000_000  # bounds the encoded copy of the rows being scored


@dataclass(frozen=True)
class Model:
    schema: Schema
    estimator: Any  # its labels are class codes; the tree's are the classes' names
    encoder: Any = None

    def inputs(self, matrix: Matrix) -> Any:
        if isinstance(self.estimator, C45Classifier):
            return named_frame(self.schema, matrix)
        return matrix if self.encoder is None else self.encoder.transform(matrix)

    def class_codes(self) -> Any:
        """The declared class of each of the estimator's own."""
        if isinstance(self.estimator, C45Classifier):
            return pd.Index(self.schema.class_names).get_indexer(self.estimator.classes_)
        return self.estimator.classes_

    def probabilities(self, matrix: Matrix) -> Matrix:
        """One column for each declared class. An estimator that gives none is simply certain."""
        result = np.zeros((len(matrix), len(self.schema.classes)))
        step = max(1_000, _CELLS_AT_A_TIME // max(matrix.shape[1], result.shape[1]))
        for start in range(0, len(matrix), step):
            inputs, out = self.inputs(matrix[start : start + step]), result[start : start + step]
            if hasattr(self.estimator, "predict_proba"):
                out[:, self.class_codes()] = self.estimator.predict_proba(inputs)
            else:
                out[np.arange(len(out)), self.estimator.predict(inputs)] = 1
        return result


def named_frame(schema: Schema, matrix: Matrix) -> pd.DataFrame:
    """The rows with their nominal values spelt out again, as the tree takes them."""
    columns = {}
    for feature, column in zip(schema.features, matrix.T, strict=True):
        if feature.kind == "number":
            columns[feature.feature] = column
        else:
            codes = np.nan_to_num(column, nan=-1).astype(np.int32)
            columns[feature.feature] = pd.Categorical.from_codes(codes, schema.values_of(feature))
    return pd.DataFrame(columns, copy=False)
