"""What every family of model is fitted on, and what it can do once it is fitted."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tenfold.models.blend.inputs import Inputs, Target
from tenfold.problems.design import ModelPlan
from tenfold.problems.tabular.results import ModelFacts, TrainedTable
from tenfold.problems.tabular.schema import Matrix, Schema
from tenfold.store.stages import Output

BASELINES = ("sklearn.dummy.DummyClassifier", "sklearn.dummy.DummyRegressor")
BAYES = "sklearn.naive_bayes.BernoulliNB"
BLEND = "tenfold.models.blend.Blend"
TREE = "tenfold.models.c45.C45Classifier"
_CELLS_AT_A_TIME = 2_000_000  # bounds the encoded copy of the rows being scored


@dataclass(frozen=True)
class Training:
    """Training rows, and nothing of any other row."""

    schema: Schema
    inputs: Inputs
    target: Target
    plan: ModelPlan
    params: dict[str, Any]  # the plan's, and those that tuning chose

    @property
    def weights(self) -> Matrix | None:
        weights = self.target.weights
        return weights if weights is not None and weights.any() and (weights != 1).any() else None


class Model(ABC):
    """A fitted model with its preprocessing. It never changes, so threads can share it."""

    schema: Schema

    @abstractmethod
    def predict_batch(self, inputs: Inputs) -> Matrix: ...

    @abstractmethod
    def to_output(self) -> Output:
        """Itself and its `ModelFacts`, to be stored, with any tables that show what it learned."""

    def predict(self, inputs: Inputs) -> Matrix:
        """A probability for each declared class, or a number, for each row."""
        classes = len(self.schema.class_names)
        outputs = np.empty((len(inputs), classes) if classes else len(inputs))
        width = max(inputs.values.shape[1] + 100 * len(self.schema.texts), classes, 1)
        step = max(1_000, _CELLS_AT_A_TIME // width)
        for start in range(0, len(inputs), step):
            rows = slice(start, start + step)
            outputs[rows] = self.predict_batch(inputs.take(rows))
        return outputs

    def explain(self, inputs: Inputs, chosen: Matrix) -> list[str] | None:
        """Its own account of why each row got the chosen class, if it can give one."""
        return None


@dataclass(frozen=True)
class Constant(Model):
    """The baseline: the classes' shares, or the mean."""

    schema: Schema
    outputs: Matrix

    @classmethod
    def fit(cls, rows: Training) -> "Constant":
        target = rows.target
        if not target.n_classes:
            return cls(rows.schema, np.array([np.average(target.values, weights=rows.weights)]))
        totals = np.bincount(target.values, rows.weights, target.n_classes)
        return cls(rows.schema, totals / totals.sum())

    def predict_batch(self, inputs: Inputs) -> Matrix:
        return self.outputs

    def explain(self, inputs: Inputs, chosen: Matrix) -> list[str]:
        return ["the most common class" if self.schema.class_names else "the mean"] * len(inputs)

    def to_output(self) -> Output:
        table = pd.DataFrame({"output": self.outputs})
        return Output({TrainedTable.constant: table}, ModelFacts("baseline"))
