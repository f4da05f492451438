"""Columns that may name the customer, patient or device that several rows belong to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.evaluation.splits import Integers, Places
from tenfold.problems.tabular.probe import Floats, target_columns, whole_groups
from tenfold.problems.tabular.vocabulary import (
    BARE_KEYS,
    ENTITIES,
    PERIODS,
    SEEN_AGAIN,
    TERRITORIES,
    known_words,
    names_an_entity,
)

_FEWEST_NAMED, _FEWEST_UNNAMED, _MANY = 10, 15, 50
_MOST_COMPARED = 60
_FEW_ROWS = 30
_FILLED = 0.15
_WIDE = 200  # among so many columns, only a name can point to a key
_LEAST_LIKENESS = 0.1


@dataclass(frozen=True)
class Entity:
    """A column that might be a key, with the evidence that costs no fit."""

    column: str
    plain: bool  # its name and its shape leave no doubt


def group_codes(column: pd.Series) -> Integers:
    """In the order of the values. A row with no value is a group of its own."""
    codes = pd.factorize(column, sort=True)[0]
    codes[codes < 0] = codes.max() + 1 + np.arange((codes < 0).sum())
    return codes.astype(np.int32)


def can_group(column: pd.Series) -> bool:
    """Whether it has enough values for folds, and enough rows that share theirs."""
    if column.dtype.kind in "bM" or (column.dtype.kind == "f" and (column.dropna() % 1).any()):
        return False
    sizes = column.value_counts().to_numpy()
    sizes = sizes[sizes > 0]
    return bool(
        len(sizes) >= _FEWEST_NAMED
        and sizes[0] <= 0.25 * len(column)
        and sizes[sizes > 1].sum() >= 0.1 * len(column)
    )


def find_entities(frame: pd.DataFrame, target: pd.Series, rows: Places) -> list[Entity]:
    """The likeliest first. `rows` are those to look at, in an order of their own content."""
    found = []
    for name in frame:
        words = known_words(name)
        known = [word for word in words if word in SEEN_AGAIN | ENTITIES]
        if known and known[-1] in SEEN_AGAIN:  # `customer_region`, but not `store_customer`
            continue
        if frame.shape[1] > _WIDE and not set(words) & (ENTITIES | BARE_KEYS):
            continue
        if set(words) & PERIODS or not can_group(column := frame[name].iloc[rows]):
            continue
        if entity := _weigh(frame, target, name, rows, column):
            found.append(entity)
    return [entity for _, entity in sorted(found, key=lambda each: each[0], reverse=True)]


def _weigh(
    frame: pd.DataFrame, target: pd.Series, name: str, rows: Places, column: pd.Series
) -> tuple[tuple[float, ...], Entity] | None:
    words, codes = known_words(name), group_codes(column)
    sizes = np.bincount(codes)
    values, shared = column.nunique(), sizes[sizes > 1].sum() / len(codes)
    named = names_an_entity(words)
    if not named and (values < _FEWEST_UNNAMED or shared < 0.5):
        return None
    sample = whole_groups(codes, np.arange(len(codes)))
    sample = sample[np.argsort(codes[sample], kind="stable")]
    codes, places = codes[sample], rows[sample]
    likeness = _likeness(codes, target_columns(target.iloc[places]), column.dtype.kind != "O")
    others = frame.drop(columns=name).iloc[places, :_MOST_COMPARED]
    traits, waves = _traits_and_waves(codes, others)
    if set(words) & TERRITORIES and not waves:
        return None
    small = sizes.max() <= 0.05 * len(column)
    few_each = len(column) <= _FEW_ROWS * values
    if named:
        plain = shared >= 0.25 and (small or waves or (traits > 0 and values >= _MANY))
    else:
        plain = waves and traits > 0 and few_each and values >= _FEW_ROWS
    # Many rows for each of a few values, and nothing else, is a category.
    possible = named or waves or (values >= _MANY and small and (few_each or traits > 0))
    if not (plain or (possible and (likeness >= _LEAST_LIKENESS or traits + waves >= 2))):
        return None
    return (plain, named, waves, traits, likeness), Entity(name, bool(plain))


def _likeness(codes: Integers, actual: Floats, ordered: bool) -> float:
    """How far the target repeats within a value: 0 by chance, and at most 1.

    The rows are sorted by their codes. A measurement makes rows of neighbouring values alike too,
    so that much does not count.
    """
    gaps, same = (np.diff(actual, axis=0) ** 2).sum(axis=1), np.diff(codes) == 0
    if same.sum() < _FEWEST_NAMED or same.all():
        return 0.0
    apart = (
        gaps[~same].mean() if ordered and (~same).sum() >= _MANY else 2 * actual.var(axis=0).sum()
    )
    if apart == 0:
        return 0.0
    noise = gaps[same].std() / np.sqrt(same.sum())
    return float(1 - (gaps[same].mean() + 2 * noise) / apart)


def _traits_and_waves(codes: Integers, others: pd.DataFrame) -> tuple[int, bool]:
    """How many columns are fixed for each value, and whether one counts its rows, like a year."""
    same = np.diff(codes) == 0
    sizes = np.bincount(codes)
    pairs = float((sizes * (sizes - 1) / 2).sum())
    traits, waves = 0, False
    for _, column in others.items():
        values = pd.factorize(column, use_na_sentinel=False)[0]
        by_chance = float(((np.bincount(values) / len(values)) ** 2).sum())
        changes = np.diff(values) != 0
        if (1 - by_chance) * same.sum() >= _FEWEST_NAMED:
            traits += changes[same].mean() <= 0.03 * (1 - by_chance)
        repeats = pd.Index(codes.astype(np.int64) * len(values) + values).duplicated().sum()
        expected = min(pairs * by_chance, len(values) / 2)
        # In a panel, a fair part of all pairs of a value and a wave occurs.
        filled = len(values) >= _FILLED * (values.max() + 1) * np.count_nonzero(sizes)
        waves |= filled and expected >= _FEWEST_NAMED and repeats <= 0.03 * expected
    return int(traits), bool(waves)
