"""What a model predicts when one column's values are replaced."""

from collections.abc import Iterator, Sequence

import numpy as np

from tenfold.models.blend.inputs import Inputs
from tenfold.problems.tabular.model import Model
from tenfold.problems.tabular.schema import Matrix

ROWS_FOR_QUANTILES = 20_000
_CELLS_AT_A_TIME = 1_000_000


def outputs_with_replacements(
    model: Model, inputs: Inputs, replacements: Sequence[tuple[str, Inputs]]
) -> Iterator[Matrix]:
    """For each source and its donors (one row, or one for each), the outputs with their values.

    Copies are stacked, since a call costs a model as much as hundreds of rows.
    """
    schema, rows = model.schema, len(inputs)
    step = max(1, _CELLS_AT_A_TIME // (rows * (inputs.values.shape[1] + 1)))
    for start in range(0, len(replacements), step):
        batch = replacements[start : start + step]
        stacked = inputs.take(np.tile(np.arange(rows), len(batch)))
        for copy, (source, donors) in enumerate(batch):
            own, places = slice(copy * rows, (copy + 1) * rows), schema.places[source]
            if places:
                stacked.values[own, places] = donors.values[:, places]
            else:
                assert stacked.texts is not None and donors.texts is not None
                column = schema.texts.index(source)
                stacked.texts[own, column] = donors.texts[:, column]
        yield from np.split(model.predict(stacked), len(batch))


def rows_across(column: Matrix, count: int) -> Matrix:
    """The rows at evenly spaced quantiles of a column, which is all that stands for it."""
    known = np.flatnonzero(~np.isnan(column))
    if not len(known):
        return np.zeros(count, np.intp)
    order = known[np.argsort(column[known], kind="stable")]
    return order[((np.arange(count) + 0.5) / count * len(order)).astype(np.intp)]
