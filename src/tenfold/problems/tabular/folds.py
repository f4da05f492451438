"""The folds of a table."""

import numpy as np
import pandas as pd

from tenfold.config.modelling import EvaluateSettings
from tenfold.errors import ConfigError, DataError
from tenfold.evaluation.splits import (
    Integers,
    Mask,
    Splitter,
    protocol_in_words,
    refuse_identical_repeats,
)
from tenfold.problems.classification.columns import require_columns
from tenfold.readers.reading import Reading

_METHODS = {
    "stratified": "Stratified {}-fold cross-validation",
    "weka": "Stratified {}-fold cross-validation with Weka's folds",
    "random": "{}-fold cross-validation",
    "grouped": "{}-fold cross-validation that keeps each group in one fold",
    "time": "{} time-ordered folds, each trained on all earlier rows",
}


def fold_method(protocol: EvaluateSettings) -> str:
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


def fold_order(data: Reading, protocol: EvaluateSettings) -> Integers:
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


def assign_folds(
    rows: Splitter, labelled: Mask, folds: int, protocol: EvaluateSettings
) -> pd.DataFrame:
    dealt = np.ones_like(labelled) if rows.method == "weka" else labelled
    return pd.DataFrame(
        {
            f"repeat_{repeat}": rows.subset(dealt).assign(
                folds, protocol.seed + repeat, shuffle=protocol.shuffle
            )[labelled[dealt]]
            for repeat in range(protocol.repeats)
        }
    )


def method_in_words(method: str, folds: int, protocol: EvaluateSettings) -> str:
    shuffled = method == "weka" or (protocol.shuffle and method != "time")
    words = _METHODS[method].format(folds) + protocol_in_words(protocol, shuffled)
    return f"{words} Scores pool all test rows; encoders and tuning see only training rows."
