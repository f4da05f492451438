"""Choosing the columns that become features."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.modelling import PrepareSettings
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError, DataError
from tenfold.problems.tabular.schema import Feature, Schema, as_text
from tenfold.readers.identifiers import find_identifiers, is_prose
from tenfold.readers.reading import Reading

_MOST_ONE_HOT = 1_000
_MOST_ANSWERS = 100


def sort_columns(
    data: Reading, offered: list[str], settings: DatasetSettings
) -> tuple[list[str], list[str]]:
    """Those of the offered columns that can be features, and the table's identifiers."""
    frame, options = data.frame, settings.prepare
    for key in ("keep", "one_hot", "as_number"):
        require_columns(getattr(options, key), frame.columns, f"prepare.{key}")
    reserved = {data.target, options.weight, settings.evaluate.group, *options.ignore}
    wanted = {*options.keep, *options.one_hot, *options.as_number}
    free = [name for name in frame if name not in reserved]
    identifiers = [name for name in find_identifiers(data, free) if name not in wanted]
    usable = set(free) - set(identifiers)
    # Nothing can be learned from an empty column, and its type is unknown.
    return [
        name
        for name in offered
        if name in usable and (name in data.declared or frame[name].notna().any())
    ], identifiers


def build_schema(
    data: Reading,
    classes: pd.Index | None,
    used: list[str],
    identifiers: list[str],
    options: PrepareSettings,
) -> Schema:
    frame, coded = data.frame, {*options.one_hot, *options.as_number, *data.declared}
    texts = [name for name in used if name not in coded and _is_free_text(frame[name])]
    used = [name for name in used if name not in texts]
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
    if not (features or texts):
        raise DataError(
            f"No column is left to predict {data.target!r} from.",
            "To use one that looks like an identifier, list it under `prepare.keep`.",
        )
    sources = {feature.source for feature in features}
    values = {name: known for name, known in values.items() if name in sources}
    return Schema(str(data.target), classes, features, values, identifiers, texts)


def require_columns(names: Iterable[str | None], known: Iterable[str], key: str) -> None:
    columns = list(known)
    for name in names:
        if name is not None and name not in columns:
            raise ConfigError(f"`{key}` names no column: {name!r}.", suggest(name, columns))


def _is_free_text(column: pd.Series) -> bool:
    """A few sentences that keep coming back, such as a survey's answers, are categories."""
    return is_prose(column) and column.nunique() > min(_MOST_ANSWERS, column.count() / 4)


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
