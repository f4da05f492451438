"""The rows of a preprocess stage, as arrays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.evaluation.splits import Integers, Mask, Splitter
from tenfold.problems.classification.schema import Matrix, Schema
from tenfold.problems.design import Design
from tenfold.problems.loading import last_loaded
from tenfold.store.stages import Stage


@dataclass(frozen=True)
class Sample:
    schema: Schema
    design: Design
    matrix: Matrix
    splitter: Splitter
    rows: pd.DataFrame  # row (in the ingest stage), line, weight
    folds: pd.DataFrame

    @property
    def labels(self) -> Integers:
        return self.splitter.labels

    @property
    def weights(self) -> NDArray[np.float64]:
        return self.rows["weight"].to_numpy()

    def features(self, rows: Mask) -> Matrix:
        """Column-major, like the whole matrix: the encoders and the tree work column by column."""
        return self.matrix if rows.all() else self.matrix.T.compress(rows, axis=1).T


@last_loaded
def load_sample(prepared: Stage) -> Sample:
    schema, design = Schema.from_stage(prepared), prepared.facts(Design)
    features, rows = prepared.table("features"), prepared.table("rows")
    labels = features.pop(schema.target).to_numpy()
    matrix = np.asfortranarray(features.to_numpy(float, na_value=np.nan))
    splitter = Splitter(design.details["method"], labels, rows.pop("order").to_numpy())
    return Sample(schema, design, matrix, splitter, rows, prepared.table("folds"))
