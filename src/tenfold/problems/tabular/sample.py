"""The rows of a preprocess stage, as arrays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.evaluation.protocols import Split
from tenfold.evaluation.splits import Mask, Splitter, stored_sides
from tenfold.models.blend.inputs import Inputs, Target
from tenfold.problems.design import Design
from tenfold.problems.loading import last_loaded
from tenfold.problems.tabular.results import PreparedTable
from tenfold.problems.tabular.schema import Matrix, Schema
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Stage, open_stage


@dataclass(frozen=True)
class Sample:
    schema: Schema
    design: Design
    inputs: Inputs
    labels: Matrix  # class codes, or numbers
    splitter: Splitter
    rows: pd.DataFrame  # row (in the ingest stage), line, weight
    folds: pd.DataFrame

    @property
    def weights(self) -> Matrix:
        return self.rows["weight"].to_numpy()

    @property
    def target(self) -> Target:
        weights = self.weights
        weighted = (weights != 1).any()
        return Target(self.labels, len(self.schema.class_names), weights if weighted else None)

    @property
    def everything(self) -> Mask:
        return np.ones(len(self.labels), bool)

    def sides(self, split: Split) -> tuple[Mask, Mask]:
        return stored_sides(self.folds, self.design.details, split)

    def features(self, rows: Mask) -> Inputs:
        """Column-major, like the whole matrix: the encoders and the tree work column by column."""
        if rows.all():
            return self.inputs
        texts = None if self.inputs.texts is None else self.inputs.texts[rows]
        return Inputs(self.inputs.values.T.compress(rows, axis=1).T, self.inputs.nominal, texts)

    def inner_folds(self, rows: Mask, count: int, seed: int) -> list[tuple[Mask, Mask]]:
        """Training and test rows within some rows, by the run's kind of folds."""
        places = np.flatnonzero(rows)

        def mask(chosen: Matrix) -> Mask:
            return np.bincount(places[chosen], minlength=len(rows)) > 0

        splits = self.splitter.subset(rows).splits(count, seed)
        return [(mask(train), mask(test)) for train, test in splits]


@last_loaded
def load_sample(stage: Stage) -> Sample:
    prepared = stage.view(PreparedTable)
    schema, design = Schema.from_stage(prepared), prepared.design
    rows, folds = prepared.rows, prepared.folds
    inputs, labels = _inputs_and_labels(prepared, schema, rows)
    strata = labels if schema.class_names else np.zeros(len(labels), np.int32)
    splitter = Splitter.stored(design.details["method"], strata, folds, order=rows.get("order"))
    return Sample(schema, design, inputs, labels, splitter, rows[["row", "line", "weight"]], folds)


def _inputs_and_labels(
    prepared: PreparedTable, schema: Schema, rows: pd.DataFrame
) -> tuple[Inputs, Matrix]:
    if (stored := prepared.labels) is not None:
        folder = prepared.path.parents[1] / prepared.manifest.uses[0]
        ingested = open_stage(folder, checked=False).view(Ingested)
        frame = ingested.frame(list(schema.sources), rows["row"].to_numpy())
        return schema.encode(frame), stored[schema.target].to_numpy()
    features = prepared.features
    labels = features.pop(schema.target).to_numpy()
    texts = [features.pop(name).to_numpy(object) for name in schema.texts]
    matrix = np.asfortranarray(features.to_numpy(float, na_value=np.nan))
    return Inputs(matrix, schema.nominal, np.column_stack(texts) if texts else None), labels
