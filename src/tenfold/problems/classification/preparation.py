"""The preprocess stage: label-encoded features and their folds. Nothing here learns from data."""

import numpy as np
import pandas as pd

from tenfold.config.settings import DatasetSettings, EvaluateSettings
from tenfold.errors import ConfigError, DataError
from tenfold.problems.classification.columns import choose_features, require_columns
from tenfold.problems.classification.schema import Schema
from tenfold.problems.classification.target import class_labels
from tenfold.problems.design import Design, Role, Split
from tenfold.problems.folds import (
    Division,
    Integers,
    Mask,
    protocol_in_words,
    refuse_identical_repeats,
    rows_ratio,
)
from tenfold.readers.reading import Reading
from tenfold.store.stages import Output

ROLE, BASELINE = "classifier", "majority"
_METHODS = {
    "stratified": "Stratified {}-fold cross-validation",
    "weka": "Stratified {}-fold cross-validation with Weka's folds",
    "random": "{}-fold cross-validation",
    "grouped": "{}-fold cross-validation that keeps each group in one fold",
    "time": "{} time-ordered folds, each trained on all earlier rows",
}


def prepare(data: Reading, settings: DatasetSettings) -> Output:
    labels, protocol = class_labels(data), settings.evaluate
    labelled = labels.codes >= 0
    if not labelled.any():
        raise DataError(f"No row has a value for the target {data.target!r}.")
    schema, notes = choose_features(data, labels.categories, settings)
    everything = Division(_method(protocol), labels.codes.astype(np.int32), _order(data, protocol))
    rows = everything.subset(labelled)
    folds = protocol.folds or rows.default_folds()
    assigned = _assign(everything, labelled, folds, protocol)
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
        method=_method_in_words(rows.method, folds, protocol),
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


def _method(protocol: EvaluateSettings) -> str:
    implied = "grouped" if protocol.group else "time" if protocol.time else None
    method = protocol.method or implied or "stratified"
    if method not in _METHODS:
        raise ConfigError(f"A table has no folds of its own, so `method` cannot be {method!r}.")
    if method == "grouped" and not protocol.group:
        raise ConfigError('`method = "grouped"` needs `group`, the column that names each group.')
    if implied not in (None, method) or (protocol.group and protocol.time):
        raise ConfigError(
            "`group` goes only with grouped folds, and `time` with time-ordered ones."
        )
    refuse_identical_repeats(method, protocol)
    return method


def _order(data: Reading, protocol: EvaluateSettings) -> Integers:
    name = protocol.group or protocol.time
    if name is None:
        return np.arange(len(data.frame))
    key = "evaluate.group" if protocol.group else "evaluate.time"
    require_columns([name], data.frame.columns, key)
    column = data.frame[name]
    if protocol.time and column.dtype.kind not in "iufM":
        raise DataError(f"`{key}`: {name!r} must hold dates or numbers.")
    if column.isna().any():
        line = data.origin["line"][column.isna()].iloc[0]
        raise DataError(f"`{key}`: {name!r} is empty on line {line}, so that row has no fold.")
    return pd.factorize(column, sort=True)[0]


def _assign(rows: Division, labelled: Mask, folds: int, protocol: EvaluateSettings) -> pd.DataFrame:
    dealt = np.ones_like(labelled) if rows.method == "weka" else labelled
    return pd.DataFrame(
        {
            f"repeat_{repeat}": rows.subset(dealt).assign(
                folds, protocol.seed + repeat, shuffle=protocol.shuffle
            )[labelled[dealt]]
            for repeat in range(protocol.repeats)
        }
    )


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


def _method_in_words(method: str, folds: int, protocol: EvaluateSettings) -> str:
    shuffled = method == "weka" or (protocol.shuffle and method != "time")
    words = _METHODS[method].format(folds) + protocol_in_words(protocol, shuffled)
    return f"{words} Scores pool all test rows; encoders and tuning see only training rows."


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
