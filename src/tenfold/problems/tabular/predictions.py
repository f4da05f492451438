"""A stored model's out-of-fold predictions."""

import numpy as np
import pandas as pd

from tenfold.problems.results import Candidate, Evaluated
from tenfold.problems.tabular.results import PreparedTable
from tenfold.problems.tabular.schema import Matrix, Schema


def held_out(candidate: Candidate, protocol: str = "cv") -> Matrix:
    """The first repeat's outputs for each prepared row: NaN for one that no fold tested."""
    schema = Schema.from_stage(candidate.prepared)
    columns = ["protocol", "row", *schema.output_columns]
    table = candidate.evaluated.table(Evaluated.predictions, columns)
    rows = candidate.prepared.table(PreparedTable.rows, ["row"])["row"]
    return outputs_by_row(table[table["protocol"] == protocol], rows, schema)


def outputs_by_row(table: pd.DataFrame, rows: pd.Series, schema: Schema) -> Matrix:
    tested = table.drop_duplicates("row").set_index("row")[schema.output_columns]
    outputs = tested.reindex(rows).to_numpy(np.float64)
    return outputs if schema.class_names else outputs[:, 0]
