"""C4.5 as a `Model`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.models.blend.inputs import Inputs
from tenfold.models.c45 import C45Classifier
from tenfold.problems.tabular.model import Constant, Model, Training
from tenfold.problems.tabular.results import ModelFacts, TrainedTable
from tenfold.problems.tabular.schema import Matrix, Schema
from tenfold.store.stages import Output, Stage

_PREFIX = "c45_"


@dataclass(frozen=True)
class TreeModel(Model):
    schema: Schema
    tree: C45Classifier

    @classmethod
    def fit(cls, rows: Training) -> Model:
        if not rows.schema.features:
            return Constant.fit(rows)
        names = pd.Categorical.from_codes(rows.target.values, rows.schema.class_names)
        frame = _named_frame(rows.schema, rows.inputs)
        return cls(rows.schema, C45Classifier(**rows.params).fit(frame, names, rows.weights))

    @classmethod
    def from_stage(cls, schema: Schema, trained: Stage) -> "TreeModel":
        names = [name for name in trained.table_names() if name.startswith(_PREFIX)]
        frames = {name.removeprefix(_PREFIX): trained.table(name) for name in names}
        return cls(schema, C45Classifier.from_frames(frames))

    def predict_batch(self, inputs: Inputs) -> Matrix:
        classes = self.schema.class_names
        outputs = np.zeros((len(inputs), len(classes)))
        codes = pd.Index(classes).get_indexer(self.tree.classes_)
        outputs[:, codes] = self.tree.predict_proba(_named_frame(self.schema, inputs))
        return outputs

    def explain(self, inputs: Inputs, chosen: Matrix) -> list[str]:
        return list(self.tree.explain(_named_frame(self.schema, inputs)))

    def to_output(self) -> Output:
        tree = self.tree
        text = {"text": tree.to_text(), "leaves": tree.n_leaves_, "nodes": tree.n_nodes_}
        tables = {f"{_PREFIX}{name}": frame for name, frame in tree.to_frames().items()}
        tables |= {TrainedTable.tree: tree.to_table(), TrainedTable.tree_text: pd.DataFrame([text])}
        return Output(tables, ModelFacts("tree"))


def _named_frame(schema: Schema, inputs: Inputs) -> pd.DataFrame:
    """The rows with their nominal values spelt out again, as the tree takes them."""
    columns = {}
    for feature, column in zip(schema.features, inputs.values.T, strict=True):
        if feature.kind == "number":
            columns[feature.feature] = column
        else:
            codes = np.nan_to_num(column, nan=-1).astype(np.int32)
            columns[feature.feature] = pd.Categorical.from_codes(codes, schema.values_of(feature))
    return pd.DataFrame(columns, copy=False)
