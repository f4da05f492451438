"""90% prediction intervals, from the errors of out-of-fold predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tenfold.problems.tabular.schema import Matrix

COVERAGE = 0.9
_MOST_BANDS, _ROWS_IN_A_BAND = 8, 150


@dataclass(frozen=True)
class IntervalRule:
    """The errors' quantiles in bands of the prediction, since larger amounts often vary more."""

    centres: Matrix
    below: Matrix
    above: Matrix
    least: float  # 0, for a target that is never negative

    @classmethod
    def fit(cls, actual: Matrix, predicted: Matrix, weights: Matrix) -> "IntervalRule":
        count = int(np.clip(len(actual) // _ROWS_IN_A_BAND, 1, _MOST_BANDS))
        rows = []
        for band in bands(predicted, count):
            # A new error may fall beyond all of these, as conformal prediction allows for.
            tail = round((1 - COVERAGE) / 2 * (len(band) + 1)) / len(band)
            ends = [max(tail - 0.5 / len(band), 0), min(1 - tail + 0.5 / len(band), 1)]
            own = weights[band] if weights[band].any() else None
            errors = np.quantile(
                (actual - predicted)[band], ends, weights=own, method="inverted_cdf"
            )
            rows.append((np.median(predicted[band]), min(errors[0], 0), max(errors[1], 0)))
        centres, below, above = np.array(rows).T
        return cls(centres, below, above, 0 if actual.min() >= 0 else -np.inf)

    @classmethod
    def from_table(cls, table: pd.DataFrame | None) -> "IntervalRule":
        assert table is not None
        centres, below, above, least = table[["centre", "below", "above", "least"]].to_numpy().T
        return cls(centres, below, above, least[0])

    def to_table(self) -> pd.DataFrame:
        ends = {"below": self.below, "above": self.above, "least": float(self.least)}
        return pd.DataFrame({"centre": self.centres} | ends)

    def decide(self, outputs: Matrix) -> Matrix:
        return outputs

    def columns(self, outputs: Matrix, decided: Matrix) -> dict[str, Any]:
        low, high = (
            outputs + np.interp(outputs, self.centres, e) for e in (self.below, self.above)
        )
        low = np.maximum(low, np.minimum(self.least, outputs))
        return {"prediction": outputs, "low": low, "high": high}


def bands(predicted: Matrix, count: int) -> list[Matrix]:
    """The rows of each band of about equal size, the lowest first. Equal values stay together."""
    cuts = np.quantile(predicted, np.arange(1, count) / count, method="lower")
    band = np.searchsorted(cuts, predicted)
    return [np.flatnonzero(band == each) for each in np.unique(band)]
