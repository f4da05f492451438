"""The preprocess stage: label-encoded features and their folds. Nothing here learns from data."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError, DataError
from tenfold.evaluation.protocols import Role
from tenfold.evaluation.splits import Mask
from tenfold.problems.code import UserCode
from tenfold.problems.design import Design
from tenfold.problems.importer import install
from tenfold.problems.tabular.columns import build_schema, require_columns, sort_columns
from tenfold.problems.tabular.folds import make_folds
from tenfold.problems.tabular.function import RowFunction, passed_through
from tenfold.problems.tabular.leak import find_leak
from tenfold.problems.tabular.results import PreparedTable
from tenfold.problems.tabular.schema import Schema
from tenfold.problems.tabular.task import Task
from tenfold.readers.reading import Reading
from tenfold.store.stages import Output


def prepare(
    task: Task,
    read: Reading,
    settings: DatasetSettings,
    current: Design | None,
    code: UserCode | None,
) -> Output:
    target, role = task.target(read), _role(task, settings)
    labelled = target.notna().to_numpy()
    if not labelled.any():
        raise DataError(f"No row has a value for the target {read.target!r}.")
    name, given = settings.prepare.function, read.frame.drop(columns=read.target)
    function = RowFunction(name, install(code)) if name and code else None
    data, offered = _extended(read, given, function) if function else (read, list(given))
    used, identifiers = sort_columns(data, offered, settings)
    inherited = current.folds if current else None
    folds = make_folds(data, target, used, identifiers, settings, inherited)
    used = [name for name in used if name not in folds.not_features]
    classes = target.cat.categories if target.dtype == "category" else None
    named = [name for name in identifiers if name in given]
    schema = build_schema(data, classes, used, named, settings.prepare)
    features = data.frame[list(schema.sources)]
    keys = [*identifiers, settings.evaluate.group, *folds.not_features]
    design = Design(
        rows=int(labelled.sum()),
        splits=folds.splits,
        roles=[role],
        test_to_train=folds.test_to_train,
        method=folds.words,
        notes=[*_column_notes(data, identifiers), *_row_notes(schema, target, folds.count)],
        details=folds.details
        | {
            "task": task.name,
            "target": schema.target,
            "target_type": settings.read.types.get(schema.target),
            "features": len(schema.features) + len(schema.texts),
            "classes": 0 if classes is None else int(target.nunique()),
            "function": name,
            "needed": function.needed_columns(given, features) if function else list(features),
            "shown": [name for name in given if name in keys],
        },
        folds=folds.choice,
        leak=find_leak(features.drop(columns=schema.texts), target, folds.splitter),
    )
    origin = data.origin.assign(weight=_weights(data, settings, labelled))
    labels = target if classes is None else target.cat.codes.astype(np.int32)
    tables = {
        PreparedTable.features: _encoded(features, schema, labels)[labelled],
        PreparedTable.rows: origin.loc[labelled, ["row", "line", "weight"]],
        PreparedTable.folds: folds.table,
    }
    return Output(tables | schema.to_tables(), design)


def _role(task: Task, settings: DatasetSettings) -> Role:
    metric = settings.evaluate.metric or task.metrics[0]
    if metric not in task.metrics:
        raise ConfigError(
            f"`evaluate.metric`: this is {task.name}, which {metric} cannot judge.",
            f"Choose from: {', '.join(task.metrics)}. "
            'To change the task, make the target "nominal" or "number" under `read.types`.',
        )
    fallback = None if settings.evaluate.metric else task.fallback
    return Role(task.role, metric, task.defaults[0], fallback=fallback)


def _extended(
    data: Reading, given: pd.DataFrame, function: RowFunction
) -> tuple[Reading, list[str]]:
    """The table with the function's columns, and their names."""
    result = function(given)
    if data.target in result:
        raise ConfigError(f"{function.name} returned a column named like the target.")
    function.require_independent_rows(given, result)
    # A column that passes through keeps its declared values, and an identifier its digits.
    same = passed_through(given, result)
    frame = data.frame.copy(deep=False)
    for name in result.columns.difference(same, sort=False):
        frame[name] = result[name]
    declared = [name for name in data.declared if name in same or name not in result]
    return replace(data, frame=frame, declared=declared), list(result.columns)


def _encoded(frame: pd.DataFrame, schema: Schema, labels: pd.Series) -> pd.DataFrame:
    inputs, names = schema.encode(frame), [feature.feature for feature in schema.features]
    table = pd.DataFrame(inputs.values, columns=names, copy=False)
    coded = [each.feature for each in schema.features if each.source in schema.values]
    table = table.astype(dict.fromkeys(coded, "Int32"))
    texts = [] if inputs.texts is None else [pd.DataFrame(inputs.texts, columns=schema.texts)]
    return pd.concat([table, *texts, labels.rename(schema.target)], axis=1)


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


def _column_notes(data: Reading, identifiers: list[str]) -> list[str]:
    return [
        f"{name!r} names each row, so it is not a feature (`prepare.keep` makes it one)."
        for name in identifiers
        if name not in data.identifiers
    ]


def _row_notes(schema: Schema, target: pd.Series, folds: int) -> list[str]:
    counts = target.value_counts(sort=False) if schema.class_names else []
    rare = [name for name, n in zip(schema.class_names, counts, strict=True) if 0 < n < folds]
    notes = []
    if unlabelled := int(target.isna().sum()):
        notes.append(f"Rows with no {schema.target!r} were left out: {unlabelled:,}.")
    if rare:
        shown = ", ".join(rare[:5]) + (f" and {len(rare) - 5} more" if len(rare) > 5 else "")
        notes.append(f"Rare classes have fewer rows than the {folds} folds: {shown}.")
    return notes
