"""The preprocess stage: label-encoded features and their folds. Nothing here learns from data."""

import numpy as np
import pandas as pd

from tenfold.config.settings import DatasetSettings
from tenfold.errors import DataError
from tenfold.evaluation.protocols import Role, Split
from tenfold.evaluation.splits import (
    Integers,
    Mask,
    Splitter,
    rows_ratio,
)
from tenfold.problems.classification.columns import choose_features, require_columns
from tenfold.problems.classification.schema import Schema
from tenfold.problems.classification.target import class_labels
from tenfold.problems.design import Design
from tenfold.problems.tabular.folds import assign_folds, fold_method, fold_order, method_in_words
from tenfold.readers.reading import Reading
from tenfold.store.stages import Output

ROLE, BASELINE = "classifier", "majority"


def prepare(data: Reading, settings: DatasetSettings) -> Output:
    labels, protocol = class_labels(data), settings.evaluate
    labelled = labels.codes >= 0
    if not labelled.any():
        raise DataError(f"No row has a value for the target {data.target!r}.")
    schema, notes = choose_features(data, labels.categories, settings)
    everything = Splitter(
        fold_method(protocol), labels.codes.astype(np.int32), fold_order(data, protocol)
    )
    rows = everything.subset(labelled)
    folds = protocol.folds or rows.default_folds()
    assigned = assign_folds(everything, labelled, folds, protocol)
    splits = [
        Split("cv", repeat * folds + int(fold))
        for repeat in range(protocol.repeats)
        for fold in np.unique(assigned[f"repeat_{repeat}"])
        if fold >= 0
    ]
    if protocol.holdout:
        assigned["holdout"] = rows.holdout(protocol.holdout, protocol.seed)
        splits.append(Split("holdout", 0))
    if protocol.training is not False:
        splits.append(Split("train", 0))
    design = Design(
        rows=len(rows.labels),
        splits=splits,
        roles=[Role(ROLE, protocol.metric, BASELINE)],
        test_to_train=rows_ratio(rows.method, folds),
        method=method_in_words(rows.method, folds, protocol),
        notes=[*notes, *_row_notes(schema, rows.labels, int((~labelled).sum()), folds)],
        details={
            "method": rows.method,
            "folds": folds,
            "repeats": protocol.repeats,
            "group": protocol.group,
            "features": len(schema.features),
            "classes": len(np.unique(rows.labels)),
        },
    )
    origin = data.origin.assign(weight=_weights(data, settings, labelled), order=everything.order)
    tables = {
        "features": _encoded(data.frame, schema, everything.labels)[labelled],
        "rows": origin.loc[labelled, ["row", "line", "weight", "order"]],
        "folds": assigned,
    }
    return Output(tables | schema.to_tables(), design)


def _encoded(frame: pd.DataFrame, schema: Schema, labels: Integers) -> pd.DataFrame:
    names = [feature.feature for feature in schema.features]
    table = pd.DataFrame(schema.encode(frame), columns=names, copy=False)
    coded = [each.feature for each in schema.features if each.source in schema.values]
    table = table.astype(dict.fromkeys(coded, "Int32"))
    return pd.concat([table, pd.Series(labels, name=schema.target)], axis=1)


def _weights(data: Reading, settings: DatasetSettings, labelled: Mask) -> pd.Series | float:
    name = settings.prepare.weight
    require_columns([name], data.frame.columns, "prepare.weight")
    column = data.frame[name] if name else data.origin.get("weight")
    if column is None:
        return 1.0
    weights = pd.to_numeric(column, errors="coerce").astype(float)
    if (bad := labelled & ~weights.between(0, np.inf, inclusive="left")).any():
        line = data.origin["line"][bad].iloc[0]
        raise DataError(f"The weight on line {line} is not a number of 0 or more.")
    if not weights[labelled].any():
        raise DataError("Every row has a weight of 0.")
    return weights


def _row_notes(schema: Schema, labels: Integers, unlabelled: int, folds: int) -> list[str]:
    counts = np.bincount(labels, minlength=len(schema.classes))
    rare = [name for name, n in zip(schema.class_names, counts, strict=True) if 0 < n < folds]
    notes = []
    if unlabelled:
        notes.append(f"Rows with no {schema.target!r} were left out: {unlabelled:,}.")
    if rare:
        shown = ", ".join(rare[:5]) + (f" and {len(rare) - 5} more" if len(rare) > 5 else "")
        notes.append(f"Rare classes have fewer rows than the {folds} folds: {shown}.")
    return notes
