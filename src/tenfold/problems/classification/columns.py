"""Choosing the columns that become features."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.modelling import PrepareSettings
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError, DataError
from tenfold.problems.classification.schema import Feature, Schema, as_text
from tenfold.readers.reading import Reading

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|no|nr|num|number)$|^(index|row|unnamed.*|#)$)|[a-z]I[dD]$"
)
_NEARLY_ALL = 0.9
_ROWS_TO_TELL = 20  # in fewer, different values may be chance
_MOST_ONE_HOT = 1_000


def choose_features(
    data: Reading, classes: pd.Index, settings: DatasetSettings
) -> tuple[Schema, list[str]]:
    """The schema, and notes on what was left out."""
    frame, options, target = data.frame, settings.prepare, str(data.target)
    for key in ("keep", "one_hot", "as_number"):
        require_columns(getattr(options, key), frame.columns, f"prepare.{key}")
    reserved = {target, options.weight, settings.evaluate.group, *options.ignore}
    candidates = [name for name in frame if name not in reserved]
    wanted = {*options.keep, *options.one_hot, *options.as_number}
    identifiers = [
        name
        for name in candidates
        if name not in wanted and _is_identifier(data, name, alone=len(candidates) == 1)
    ]
    used = [name for name in candidates if name not in identifiers]
    values = {
        name: _values(frame[name])
        for name in used
        if frame[name].dtype.kind in "bO" or name in options.one_hot
    }
    features = [
        feature for name in used for feature in _features(data, name, values.get(name), options)
    ]
    features = _with_distinct_names(features, set(frame.columns))
    require_columns(options.ignore, [*frame, *(f.feature for f in features)], "prepare.ignore")
    features = [feature for feature in features if feature.feature not in options.ignore]
    if not features:
        raise DataError(
            f"No column is left to predict {target!r} from.",
            "To use one that looks like an identifier, list it under `prepare.keep`.",
        )
    notes = [
        f"{name!r} names each row, so it is not a feature (`prepare.keep` makes it one)."
        for name in identifiers
        if name not in data.identifiers
    ]
    sources = {feature.source for feature in features}
    values = {name: known for name, known in values.items() if name in sources}
    return Schema(target, classes, features, values, identifiers), notes


def require_columns(names: Iterable[str | None], known: Iterable[str], key: str) -> None:
    columns = list(known)
    for name in names:
        if name is not None and name not in columns:
            raise ConfigError(f"`{key}` names no column: {name!r}.", suggest(name, columns))


def _is_identifier(data: Reading, name: str, *, alone: bool) -> bool:
    if name in data.identifiers or name in data.declared:
        return name in data.identifiers
    column = data.frame[name].dropna()
    named = bool(_ID_NAME.search(name))
    first = name == data.frame.columns[0] and not alone and data.format != "arff"
    if column.dtype.kind in "iuf" and (named or first):
        counts = len(column) >= _ROWS_TO_TELL and (column.diff().iloc[1:] == 1).all()
        return bool(counts or (named and (column % 1 == 0).all() and _rarely_repeats(column)))
    if column.dtype.kind == "O":
        return _rarely_repeats(column) and (named or not alone or len(column) >= _ROWS_TO_TELL)
    return False


def _rarely_repeats(column: pd.Series) -> bool:
    return len(column) > 2 and column.nunique() >= _NEARLY_ALL * len(column)


def _values(column: pd.Series) -> list[str]:
    if column.dtype.kind == "b":
        return ["false", "true"]
    return as_text(pd.Categorical(column).categories)


def _features(
    data: Reading, name: str, values: list[str] | None, options: PrepareSettings
) -> Iterator[Feature]:
    column = data.frame[name]
    if values is None and column.dtype.kind == "M":
        timed = (column.dropna() != column.dropna().dt.normalize()).any()
        for part in ("day", "month", "weekday", *(["hour"] if timed else [])):
            yield Feature(f"{name}_{part}", name, "date", "number", part)
    elif values is None:
        yield Feature(name, name, "number", "number")
    elif column.dtype.kind == "b":
        yield Feature(name, name, "boolean", "boolean")
    elif name in options.one_hot:
        if len(values) > _MOST_ONE_HOT:
            raise ConfigError(
                f"`prepare.one_hot`: {name!r} has {len(values):,} values; "
                f"the limit is {_MOST_ONE_HOT:,}.",
                "Leave it out of the list, and each model encodes it in its own way.",
            )
        for code, value in enumerate(values):
            yield Feature(f"{name}_{value}", name, "nominal", "boolean", equals=code)
    elif name in options.as_number:
        yield Feature(name, name, "nominal", "number")
    else:
        yield Feature(name, name, "nominal", "nominal", declared=name in data.declared)


def _with_distinct_names(features: list[Feature], taken: set[str]) -> list[Feature]:
    renamed = []
    for feature in features:
        name = feature.feature
        while name != feature.source and name in taken:
            name += "_"
        taken.add(name)
        renamed.append(replace(feature, feature=name))
    return renamed
