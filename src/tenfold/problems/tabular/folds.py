"""The folds of a table: as the settings say, or else as the data calls for."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tenfold.config.modelling import EvaluateSettings
from tenfold.config.settings import DatasetSettings
from tenfold.errors import ConfigError, DataError
from tenfold.evaluation.facts import FoldChoice, FoldKind
from tenfold.evaluation.protocols import Split
from tenfold.evaluation.splits import (
    Integers,
    Mask,
    Splitter,
    protocol_in_words,
    refuse_identical_repeats,
    rows_ratio,
)
from tenfold.problems.tabular.chronology import time_ranks
from tenfold.problems.tabular.columns import require_columns
from tenfold.problems.tabular.copies import find_copies
from tenfold.problems.tabular.entities import group_codes
from tenfold.problems.tabular.structure import Structure
from tenfold.readers.reading import Reading

_METHODS = {
    "stratified": "Stratified {}-fold cross-validation",
    "weka": "Stratified {}-fold cross-validation with Weka's folds",
    "random": "{}-fold cross-validation",
    "grouped": "{}-fold cross-validation that keeps each group in one fold",
    "time": "{} time-ordered folds, each trained on all earlier rows",
}
_BOTH = "{} time-ordered folds, each trained on the earlier rows of other groups"
_STRATA = 10
_COPIES_TO_MATTER = 0.02


@dataclass(frozen=True)
class TableFolds:
    """The folds of a table's labelled rows."""

    choice: FoldChoice
    splitter: Splitter
    table: pd.DataFrame  # for `stored_sides` and `Splitter.stored`
    splits: list[Split]
    count: int
    repeats: int
    test_to_train: float
    words: str

    @property
    def not_features(self) -> list[str]:
        return [self.choice.group] if self.choice.group else []

    @property
    def details(self) -> dict[str, Any]:
        method, group = self.choice.method, self.choice.group
        return {"method": method, "folds": self.count, "repeats": self.repeats, "group": group}


def make_folds(
    data: Reading,
    target: pd.Series,
    features: list[str],
    identifiers: list[str],
    settings: DatasetSettings,
    current: FoldChoice | None = None,
) -> TableFolds:
    """Chooses and assigns the folds.

    `target` has a value, or none, for each row of the data, and holds classes if it is
    categorical. `features` are the columns that would be features. `current` is the choice behind
    the current model.
    """
    protocol, labelled = settings.evaluate, target.notna().to_numpy()
    _check(protocol, data)
    strata = _strata(target, protocol.method)
    ignored = [name for name in settings.prepare.ignore if name in data.frame]
    named = filter(None, [protocol.group, protocol.time])
    frame = data.frame[list(dict.fromkeys([*features, *identifiers, *ignored, *named]))]
    if not labelled.all():
        frame, target = frame[labelled], target[labelled]
    features = [name for name in features if name != protocol.group]
    copies = None if protocol.method else find_copies(frame[features], target)
    structure = Structure(frame, features, target, copies)
    automatic = not (protocol.method or protocol.group or protocol.time)
    kind = FoldKind(protocol.group, protocol.time)
    if automatic:
        never_keys = [
            *settings.prepare.keep,
            *settings.prepare.one_hot,
            *settings.prepare.as_number,
        ]
        never_keys += features if len(features) == 1 else []
        kind = structure.choose(current.inherited() if current else None, never_keys)
    plain = "stratified" if isinstance(target.dtype, pd.CategoricalDtype) else "random"
    method = protocol.method or ("grouped" if kind.group else "time" if kind.time else plain)
    splitter = _splitter(method, strata[labelled], frame, kind, copies)
    choice = _explained(structure, splitter, kind, plain if automatic else None)
    if method == "weka":  # which deals the unlabelled rows too
        return _assigned(choice, splitter, protocol, Splitter(method, strata), labelled)
    return _assigned(choice, splitter, protocol, splitter, slice(None))


def _check(protocol: EvaluateSettings, data: Reading) -> None:
    implied = "grouped" if protocol.group else "time" if protocol.time else None
    method = protocol.method or implied or "stratified"
    if method not in _METHODS:
        raise ConfigError(f"A table has no folds of its own, so `method` cannot be {method!r}.")
    if method == "grouped" and not protocol.group:
        raise ConfigError('`method = "grouped"` needs `group`, the column that names each group.')
    if implied not in (None, method):
        raise ConfigError(
            "`group` goes only with grouped folds, and `time` with time-ordered or grouped ones."
        )
    refuse_identical_repeats("time" if protocol.time else method, protocol)
    for key, name in (("evaluate.group", protocol.group), ("evaluate.time", protocol.time)):
        if name is None:
            continue
        require_columns([name], data.frame.columns, key)
        column = data.frame[name]
        if key == "evaluate.time" and column.dtype.kind not in "iufM":
            raise DataError(f"`{key}`: {name!r} must hold dates or numbers.")
        if column.isna().any():
            line = data.origin["line"][column.isna()].iloc[0]
            raise DataError(f"`{key}`: {name!r} is empty on line {line}, so that row has no fold.")


def _strata(target: pd.Series, method: str | None) -> Integers:
    """What the folds balance: the classes or, if asked, the tenths of a numeric target."""
    if isinstance(target.dtype, pd.CategoricalDtype):
        return target.cat.codes.to_numpy(np.int32)
    if method not in ("stratified", "weka"):
        return np.zeros(len(target), np.int32)
    return (target.rank(pct=True) * _STRATA - 1e-9).fillna(-1).to_numpy(float).astype(np.int32)


def _splitter(
    method: str, strata: Integers, frame: pd.DataFrame, kind: FoldKind, copies: Integers | None
) -> Splitter:
    groups = group_codes(frame[kind.group]) if kind.group else None
    times = time_ranks(frame[kind.time]) if kind.time else None
    if method == "time" and times is None:  # the file's own order
        times = np.arange(len(frame), dtype=np.int32)
    if copies is not None and groups is not None:
        links = sparse.coo_array((np.ones(len(groups)), (groups, copies + groups.max() + 1)))
        links.resize(links.shape[1], links.shape[1])
        joined = connected_components(links, directed=False)[1][groups]
        # Equal rows can chain most groups into one, which no folds could divide.
        groups = joined if np.bincount(joined).max() <= len(joined) / 4 else groups
    elif copies is not None and times is not None:
        times = pd.Series(times).groupby(copies).transform("min").to_numpy()
    elif copies is not None:
        groups = copies
    return Splitter(method, strata, groups, times)


def _explained(
    structure: Structure, splitter: Splitter, kind: FoldKind, plain: str | None
) -> FoldChoice:
    """`plain` is the method of shuffled folds, if the choice was left to the data."""
    rows, reasons = len(splitter.labels), []
    copies = 0 if structure.copies is None else rows - int(structure.copies.max()) - 1
    if plain is None:
        named = {"group": kind.group, "time": kind.time}
        keys = [f"`evaluate.{key}`" for key, name in named.items() if name] or ["`evaluate.method`"]
        reasons.append(f"The folds were set by {' and '.join(keys)}.")
    if plain and kind.group:
        each = rows / structure.frame[kind.group].nunique()
        reasons.append(
            f"There are about {round(each, 1 if each < 10 else 0):,g} rows for each "
            f"{kind.group!r}, so the folds keep them together, and that column is no feature."
        )
    if plain and kind.time:
        reasons.append(
            f"Later rows are harder to predict from earlier ones, so the folds go forward in "
            f"{kind.time!r}."
        )
    if copies:
        reasons.append(
            f"{copies:,} rows are copies of others, and each stays in its original's fold."
        )
    metric = shuffled = honest = override = None
    if plain and (kind.group or kind.time or copies >= _COPIES_TO_MATTER * rows):
        probe, shuffled, honest = structure.scores(splitter, kind.group)
        metric, override = probe.metric, f"evaluate.method = {json.dumps(plain)}"
        reasons.append(
            f"For a quick model, shuffled folds would claim {probe.in_words(shuffled)}, "
            f"where these find {probe.in_words(honest)}."
        )
    return FoldChoice(
        method=splitter.method,
        group=kind.group,
        time=kind.time,
        why=" ".join(reasons)
        or "No copies, groups or order in time call for other than shuffled folds.",
        automatic=plain is not None,
        copies=copies,
        metric=metric,
        shuffled=shuffled,
        honest=honest,
        override=override,
    )


def _assigned(
    choice: FoldChoice,
    splitter: Splitter,
    protocol: EvaluateSettings,
    dealt: Splitter,
    labelled: Mask | slice,
) -> TableFolds:
    count = protocol.folds or splitter.default_folds()
    repeats = protocol.repeats
    if choice.automatic and (choice.group or choice.time):  # the settings did not foresee these
        count, repeats = min(count, splitter.most_folds()), 1 if choice.time else repeats
    columns: dict[str, Any] = {}
    splits = []
    for repeat in range(repeats):
        assigned = dealt.assign(count, protocol.seed + repeat, shuffle=protocol.shuffle)[labelled]
        columns[f"repeat_{repeat}"] = assigned
        splits += [Split("cv", repeat * count + int(f)) for f in np.unique(assigned) if f >= 0]
    if not splits:
        raise DataError("No rows have earlier rows of other groups to be predicted from.")
    if protocol.holdout:
        columns["holdout"] = splitter.holdout(protocol.holdout, protocol.seed)
        splits.append(Split("holdout", 0))
    if protocol.training is not False:
        splits.append(Split("train", 0))
    method = splitter.method
    shuffled = method == "weka" or (protocol.shuffle and not splitter.forward)
    words = (_BOTH if choice.group and choice.time else _METHODS[method]).format(count)
    words += protocol_in_words(replace(protocol, repeats=repeats), shuffled)
    words += " Scores pool all test rows; encoders and tuning see only training rows."
    ratio = rows_ratio("time" if splitter.forward else method, count)
    table = pd.DataFrame(columns | splitter.columns())
    return TableFolds(choice, splitter, table, splits, count, repeats, ratio, words)
