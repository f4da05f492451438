"""Free text as yes-or-no columns, for the models that take only numbers."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tenfold.models.blend.inputs import Inputs
from tenfold.models.blend.text import TermColumns
from tenfold.problems.tabular.model import Model, Training
from tenfold.problems.tabular.results import TrainedTable
from tenfold.problems.tabular.schema import Feature, Matrix, Schema
from tenfold.store.stages import Output


@dataclass(frozen=True)
class WithTerms(Model):
    schema: Schema
    terms: TermColumns
    inner: Model

    def predict_batch(self, inputs: Inputs) -> Matrix:
        return self.inner.predict_batch(_widened(inputs, self.terms))

    def explain(self, inputs: Inputs, chosen: Matrix) -> list[str] | None:
        return self.inner.explain(_widened(inputs, self.terms), chosen)

    def to_output(self) -> Output:
        inner = self.inner.to_output()
        tables = inner.tables | {TrainedTable.terms: self.terms.to_frame()}
        return Output(tables, inner.facts, inner.blobs)


def fit_with_terms(rows: Training, fit: Callable[[Training], Model]) -> Model:
    if rows.inputs.texts is None:
        return fit(rows)
    terms = TermColumns.fit(rows.inputs.texts, rows.target)
    schema, inputs = widened_schema(rows.schema, terms), _widened(rows.inputs, terms)
    return WithTerms(rows.schema, terms, fit(replace(rows, schema=schema, inputs=inputs)))


def widened_schema(schema: Schema, terms: TermColumns) -> Schema:
    names = [f"{schema.texts[column]} has {term!r}" for column, term in terms.terms]
    features = [Feature(name, name, "boolean", "boolean") for name in names]
    values = schema.values | {name: ["false", "true"] for name in names}
    return replace(schema, features=schema.features + features, values=values, texts=[])


def _widened(inputs: Inputs, terms: TermColumns) -> Inputs:
    assert inputs.texts is not None
    values = np.hstack([inputs.values, terms.transform(inputs.texts)])
    return Inputs(values, np.append(inputs.nominal, np.zeros(len(terms.terms), bool)))
