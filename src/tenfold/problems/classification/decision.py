"""From probabilities to a class: the likeliest, or one class from a threshold on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tenfold.evaluation.losses import likeliest
from tenfold.problems.tabular.schema import Matrix, Schema


@dataclass(frozen=True)
class ClassRule:
    schema: Schema
    code: int | None = None
    threshold: float = np.nan

    @classmethod
    def from_table(cls, schema: Schema, decisions: pd.DataFrame | None, model: str) -> "ClassRule":
        if decisions is None:
            return cls(schema)
        own = decisions[(decisions["model"] == model) & (decisions["protocol"] == "cv")].iloc[0]
        return cls(schema, schema.class_names.index(own["class"]), own["threshold"])

    def decide(self, outputs: Matrix) -> Matrix:
        if self.code is None:
            return likeliest(outputs)
        contest = outputs.copy()
        contest[:, self.code] = np.where(outputs[:, self.code] >= self.threshold, np.inf, -np.inf)
        return likeliest(contest)

    def columns(self, outputs: Matrix, decided: Matrix) -> dict[str, Any]:
        assert self.schema.classes is not None
        shares = dict(zip(self.schema.output_columns, outputs.T, strict=True))
        return {"prediction": self.schema.classes.array.take(decided)} | shares
