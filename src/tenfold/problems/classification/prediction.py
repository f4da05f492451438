"""Scoring a file of new rows with a stored model."""

import dataclasses
import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tenfold.config.mistakes import suggest
from tenfold.config.read import ReadSettings
from tenfold.errors import DataError, TenfoldError
from tenfold.problems.classification.evaluation import probability_columns
from tenfold.problems.classification.explaining import explain
from tenfold.problems.classification.model import Model
from tenfold.problems.classification.schema import Schema, label_codes
from tenfold.readers.load import read_source
from tenfold.readers.reading import Reading

log = logging.getLogger(__name__)


def read_new_rows(
    path: Path, schema: Schema, trained_with: ReadSettings, conventions: dict[str, Any]
) -> Reading:
    """Reads the file as the training file was read or, failing that, as it describes itself."""
    hints: dict[str, Any] = dict.fromkeys(schema.identifiers, "text") | schema.sources
    read = partial(read_source, path, hints=hints, conventions=conventions)
    plain = ReadSettings(
        kind="table", missing=trained_with.missing, day_first=trained_with.day_first
    )
    alike = replace(trained_with, kind="table", format=None, types={}, values={})
    if alike != plain:
        try:
            return _with_columns(read(alike), schema, path)
        except TenfoldError as error:
            log.debug("%s is not laid out like the training file: %s", path, error)
    return _with_columns(read(plain), schema, path)


def score_rows(model: Model, data: Reading, *, explained: bool) -> pd.DataFrame:
    schema, frame = model.schema, data.frame
    _warn_of_new_values(schema, frame)
    matrix = schema.encode(frame)
    probabilities = model.probabilities(matrix)
    table = pd.DataFrame(probabilities, columns=probability_columns(schema))
    table.insert(0, "prediction", schema.classes[probabilities.argmax(axis=1)])
    if explained:
        table["explanation"] = explain(model, matrix, probabilities) if len(matrix) else []
    names = [name for name in schema.identifiers if name in frame and name not in table]
    return pd.concat([frame[names], table], axis=1)


def _with_columns(data: Reading, schema: Schema, path: Path) -> Reading:
    """Renames columns that differ from the model's only in case or padding."""
    frame = data.frame
    wanted = [*schema.sources, *schema.identifiers]
    spare = {name.strip().casefold(): name for name in frame if name not in wanted}
    for name in wanted:
        if name not in frame and (found := spare.pop(name.strip().casefold(), None)):
            frame = frame.rename(columns={found: name})
    if missing := [name for name in schema.sources if name not in frame]:
        shown = ", ".join(map(repr, missing[:10])) + (", ..." if len(missing) > 10 else "")
        near = suggest(missing[0], spare.values())
        raise DataError(
            f"{path.name} lacks columns that the model needs: {shown}.",
            near if near.startswith("Did") else "A column may be empty, but it must be there.",
        )
    return dataclasses.replace(data, frame=frame)


def _warn_of_new_values(schema: Schema, frame: pd.DataFrame) -> None:
    for name, known in schema.values.items():
        new = np.flatnonzero((label_codes(frame[name], known) < 0) & frame[name].notna())
        if len(new):
            log.warning(
                "%s: %d values that the model has not seen count as missing, such as %r",
                name,
                len(new),
                str(frame[name].iloc[new[0]]),
            )
