"""The small tables that a report on regression is built from."""

import numpy as np
import pandas as pd

from tenfold.config.settings import DatasetSettings
from tenfold.models.blend.inputs import sample as some_rows
from tenfold.problems.joining import Tables
from tenfold.problems.regression.intervals import IntervalRule, bands
from tenfold.problems.results import Candidate
from tenfold.problems.tabular.description import MOST_MISTAKES, named_rows
from tenfold.problems.tabular.predictions import held_out
from tenfold.problems.tabular.results import EvaluatedTable, SelectedTable
from tenfold.problems.tabular.sample import Sample

_POINTS_DRAWN, _BANDS, _ROWS_IN_A_BAND = 500, 5, 10


def describe(
    sample: Sample, candidates: list[Candidate], winner: Candidate, settings: DatasetSettings
) -> Tables:
    rule = IntervalRule.from_table(winner.evaluated.view(EvaluatedTable).intervals)
    outputs = held_out(winner)
    table = pd.DataFrame({"actual": sample.labels} | rule.columns(outputs, outputs)).dropna()
    table = table.rename(columns={"prediction": "predicted"})
    errors = (table["actual"] - table["predicted"]).abs()
    worst = table.loc[errors[errors > 0].nlargest(MOST_MISTAKES).index, ["actual", "predicted"]]
    mistakes = named_rows(sample, winner, worst.index).join(worst.reset_index(drop=True))
    count = int(np.clip(len(table) // _ROWS_IN_A_BAND, 1, _BANDS))
    by_band = [_band(table.iloc[rows]) for rows in bands(table["predicted"].to_numpy(), count)]
    return {
        SelectedTable.mistakes: mistakes,
        SelectedTable.residuals: table.iloc[some_rows(len(table), _POINTS_DRAWN, seed=0)],
        SelectedTable.error_bands: pd.DataFrame(by_band),
    }


def _band(rows: pd.DataFrame) -> dict[str, float]:
    errors = rows["actual"] - rows["predicted"]
    return {
        "start": rows["predicted"].min(),
        "end": rows["predicted"].max(),
        "rows": len(rows),
        "bias": errors.mean(),
        "mae": errors.abs().mean(),
        "width": (rows["high"] - rows["low"]).mean(),
        "covered": rows["actual"].between(rows["low"], rows["high"]).mean(),
    }
