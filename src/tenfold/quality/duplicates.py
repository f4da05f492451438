"""Rows that repeat others, within a part or across parts."""

from collections.abc import Iterator

import numpy as np

from tenfold.quality.dataset import NO_ROWS, Rows
from tenfold.quality.engine import Engine
from tenfold.quality.hashing import MISSING_KEY, Keys, mixed
from tenfold.quality.outcome import Outcome, counted
from tenfold.quality.parts import ROW_KEY, TARGET_KEY
from tenfold.quality.places import MOST_SAMPLES, group_samples
from tenfold.quality.profiled_data import ProfiledData
from tenfold.quality.repeats import Repeats


def duplicate_checks(profiled: ProfiledData, engine: Engine) -> Iterator[Outcome]:
    data, target = profiled.data, profiled.target
    if target and len(data.columns) == 1:
        return
    alike = Repeats(lambda: profiled.keys(ROW_KEY), data.rows)  # in all but the target
    equal = Repeats(lambda: _whole_keys(profiled), data.rows) if target and len(alike) else alike
    yield _duplicates(profiled, equal, engine)
    if not (target and profiled.has_classes):  # like rows may well have other amounts
        return
    rows = _conflicting_rows(profiled, alike) if len(alike) else NO_ROWS
    if len(rows):
        samples = group_samples(data, alike.first_groups(rows, MOST_SAMPLES), [], len(rows))
        message = f"{len(rows):,} rows have a duplicate that differs only in {target.name!r}."
        yield Outcome("conflicts", False, message, target.name, rows=rows, samples=samples)
    else:
        yield Outcome("conflicts", True, "No duplicates conflict.", target.name)


def _duplicates(profiled: ProfiledData, equal: Repeats, engine: Engine) -> Outcome:
    if engine.within(len(equal), high=0):
        return Outcome("duplicates", True, "There are no duplicate rows.")
    groups = equal.first_groups(equal.rows(), MOST_SAMPLES)
    rows = equal.later_rows()
    samples = group_samples(profiled.data, groups, [], len(rows) + len(groups))
    message = f"{counted(len(rows), 'duplicate row')}, the same as an earlier one."
    return Outcome("duplicates", False, message, rows=rows, samples=samples)


def _whole_keys(profiled: ProfiledData) -> Iterator[Keys]:
    for keys, labels in zip(profiled.keys(ROW_KEY), profiled.keys(TARGET_KEY), strict=True):
        yield mixed([keys, labels], len(keys))


def _conflicting_rows(profiled: ProfiledData, alike: Repeats) -> Rows:
    def labelled_groups() -> Iterator[tuple[Rows, Keys]]:
        for groups, labels in zip(alike.groups(), profiled.keys(TARGET_KEY), strict=True):
            yield np.where(labels == MISSING_KEY, -1, groups), labels

    # The last place takes the rows that are in no group.
    label = np.full(len(alike) + 1, MISSING_KEY)
    conflicting = np.zeros(len(alike) + 1, dtype=bool)
    for groups, labels in labelled_groups():
        is_new = label[groups] == MISSING_KEY
        label[groups[is_new]] = labels[is_new]
        conflicting[groups[label[groups] != labels]] = True
    conflicting[-1] = False
    if not conflicting.any():
        return NO_ROWS
    return np.flatnonzero(np.concatenate([conflicting[groups] for groups, _ in labelled_groups()]))


def repeated_pairs(profiled: ProfiledData, engine: Engine) -> Outcome:
    data, pair = profiled.data, ["user", "item"]
    repeats = Repeats(lambda: profiled.keys(ROW_KEY), data.rows)
    rows = repeats.rows()
    for name in pair:
        if len(rows) and profiled.sketches[name].missing:
            rows = np.setdiff1d(rows, data.missing_rows(name), assume_unique=True)
    if engine.within(len(rows), high=0):
        return Outcome("repeated_pairs", True, "No user has an item twice.")
    pairs = len(rows) - int(np.isin(repeats.later_rows(), rows, kind="table").sum())
    fate = "; the latest of each is kept" if "rating" in data.columns else ""
    message = f"{counted(pairs, 'repeated pair')} of user and item{fate}."
    samples = group_samples(data, repeats.first_groups(rows, MOST_SAMPLES), pair, len(rows))
    return Outcome("repeated_pairs", False, message, rows=rows, shown=pair, samples=samples)
