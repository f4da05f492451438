"""A fitted naive Bayes as plain tables, which need no scikit-learn and outlive its versions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.models.blend.inputs import Inputs
from tenfold.problems.tabular.explanation import reasons, spelt_values
from tenfold.problems.tabular.model import Model
from tenfold.problems.tabular.results import ModelFacts, TrainedTable
from tenfold.problems.tabular.schema import Matrix, Schema
from tenfold.store.stages import Output

_PRIOR = -1


@dataclass(frozen=True)
class NaiveBayes(Model):
    schema: Schema
    prior: Matrix  # the log of each declared class's share
    # For each feature: the upper ends of its ranges of values, then NaN for a missing one,
    ends: list[Matrix]
    likelihoods: list[Matrix]  # and the log likelihood of each of those, by class
    learned: pd.DataFrame | None = None

    @classmethod
    def from_table(cls, schema: Schema, table: pd.DataFrame) -> "NaiveBayes":
        prior, *parts = (part.to_numpy(float) for _, part in table.groupby("feature"))
        return cls(schema, prior[0, 2:], [p[:, 1] for p in parts], [p[:, 2:] for p in parts])

    def predict_batch(self, inputs: Inputs) -> Matrix:
        joint = self._joint(inputs)
        shares = np.exp(joint - joint.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)

    def explain(self, inputs: Inputs, chosen: Matrix) -> list[str]:
        """The prior and each column's part in the log odds of the class against the next best."""
        joint, rows, names = self._joint(inputs), np.arange(len(inputs)), self.schema.class_names
        joint[rows, chosen] = -np.inf
        rival = joint.argmax(axis=1)
        parts = np.zeros((len(inputs), len(self.schema.sources)))
        for column, places in enumerate(self.schema.places.values()):
            for by_class in (self._likelihood(inputs, place) for place in places):
                parts[:, column] += by_class[rows, chosen] - by_class[rows, rival]
        lines = reasons(spelt_values(self.schema, inputs), parts, parts.shape[1], ".3f")
        return [
            f"log odds of {names[a]} against {names[b]}: "
            f"prior ({self.prior[a] - self.prior[b]:+.3f}); {line}"
            for a, b, line in zip(chosen, rival, lines, strict=True)
        ]

    def to_output(self) -> Output:
        ends, likelihoods = [np.array([np.nan]), *self.ends], [self.prior[None], *self.likelihoods]
        table = pd.DataFrame(np.vstack(likelihoods), columns=self.schema.output_columns)
        table.insert(0, "end", np.concatenate(ends))
        table.insert(0, "feature", np.arange(_PRIOR, len(self.ends)).repeat(list(map(len, ends))))
        tables = {TrainedTable.bayes_parts: table, TrainedTable.bayes: self.learned}
        return Output(tables, ModelFacts("bayes"))

    def _joint(self, inputs: Inputs) -> Matrix:
        joint = np.tile(self.prior, (len(inputs), 1))
        for place in range(len(self.ends)):
            joint += self._likelihood(inputs, place)
        return joint

    def _likelihood(self, inputs: Inputs, place: int) -> Matrix:
        return self.likelihoods[place][np.searchsorted(self.ends[place], inputs.values[:, place])]
