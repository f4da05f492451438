"""Why any model gave a row its prediction: what each value adds, against typical ones."""

import numpy as np
import pandas as pd

from tenfold.models.blend.inputs import Inputs, sample
from tenfold.problems.tabular.model import Model
from tenfold.problems.tabular.replacement import (
    ROWS_FOR_QUANTILES,
    outputs_with_replacements,
    rows_across,
)
from tenfold.problems.tabular.schema import Matrix, Schema

_TYPICAL_VALUES, _MOST_REASONS, _ROWS_AT_A_TIME = 3, 5, 5_000
_MOST_WORDS = 40


def typical_values(schema: Schema, inputs: Inputs) -> pd.DataFrame:
    """A few values from across each column's range. A row of the table is no row of the data."""
    inputs = inputs.take(sample(len(inputs), ROWS_FOR_QUANTILES, seed=0))
    values = np.empty((_TYPICAL_VALUES, len(schema.features)))
    for places in filter(None, schema.places.values()):
        columns = inputs.values[:, places]
        one_hot = schema.features[places[0]].equals >= 0
        order = columns @ np.arange(1, len(places) + 1) if one_hot else columns[:, 0]
        values[:, places] = columns[rows_across(order, _TYPICAL_VALUES)]
    return pd.DataFrame(values, columns=[feature.feature for feature in schema.features])


def explain(model: Model, inputs: Inputs, chosen: Matrix, typical: Inputs) -> list[str]:
    """`chosen` holds each row's class code, and means nothing for numbers."""
    lines = []
    for start in range(0, len(inputs), _ROWS_AT_A_TIME):
        rows = slice(start, start + _ROWS_AT_A_TIME)
        batch = inputs.take(rows), chosen[rows]
        lines += model.explain(*batch) or _against_typical(model, *batch, typical)
    return lines


def spelt_values(schema: Schema, inputs: Inputs) -> dict[str, list[str]]:
    return {source: schema.spell(inputs, source) for source in schema.sources}


def reasons(values: dict[str, list[str]], parts: Matrix, most: int, style: str) -> list[str]:
    """Each row's largest parts, of which there is one for each source, with their values."""
    named = list(values.items())
    largest = np.argsort(-np.abs(parts), kind="stable")[:, :most]
    return [
        "; ".join(f"{named[n][0]}={named[n][1][row]} ({parts[row, n]:+z{style}})" for n in order)
        for row, order in enumerate(largest)
    ]


def _against_typical(model: Model, inputs: Inputs, chosen: Matrix, typical: Inputs) -> list[str]:
    schema, rows = model.schema, np.arange(len(inputs))
    pick = (rows, chosen) if schema.class_names else (rows,)
    replacements, shares = [], []
    for column, (source, places) in enumerate(schema.places.items()):
        own = np.nan_to_num(typical.values[:, places], nan=np.inf)
        _, distinct, counts = np.unique(own, axis=0, return_index=True, return_counts=True)
        replacements += [(source, typical.take(slice(row, row + 1))) for row in distinct]
        shares += [(column, count / len(typical)) for count in counts]
    parts, plain = np.zeros((len(rows), len(schema.sources))), model.predict(inputs)[pick]
    changed = outputs_with_replacements(model, inputs, replacements)
    for (column, share), outputs in zip(shares, changed, strict=True):
        parts[:, column] += share * (plain - outputs[pick])
    values = spelt_values(schema, inputs)
    for source in schema.texts:
        signs = np.sign(parts[:, list(values).index(source)])
        values[source] = _telling_words(model, inputs, source, chosen, signs)
    if not schema.class_names:
        lines = reasons(values, parts, _MOST_REASONS, ".6g")
        return [f"{schema.target} owed to: {line}" for line in lines]
    lines = reasons(values, parts, _MOST_REASONS, ".3f")
    return [
        f"probability of {schema.class_names[code]} owed to: {line}"
        for code, line in zip(chosen, lines, strict=True)
    ]


def _telling_words(
    model: Model, inputs: Inputs, source: str, chosen: Matrix, signs: Matrix
) -> list[str]:
    """For each text, the word that alone moves the prediction furthest the way the text does."""
    assert inputs.texts is not None
    column = model.schema.texts.index(source)
    words = [
        list(dict.fromkeys(text.split()))[:_MOST_WORDS] or [""] for text in inputs.texts[:, column]
    ]
    owners = np.arange(len(words)).repeat(list(map(len, words)))
    alone = inputs.take(owners)
    assert alone.texts is not None
    alone.texts[:, column] = [word for own in words for word in own]
    outputs = model.predict(alone)
    if model.schema.class_names:
        outputs = outputs[np.arange(len(owners)), chosen[owners]]
    best = alone.take(pd.Series(outputs * signs[owners]).groupby(owners).idxmax().to_numpy())
    return [f"…{word}…" if word else "missing" for word in model.schema.spell(best, source)]
