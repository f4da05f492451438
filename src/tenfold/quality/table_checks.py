"""The default checks of a table."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tenfold.quality.dataset import NO_ROWS, Dataset
from tenfold.quality.duplicates import duplicate_checks
from tenfold.quality.engine import Engine
from tenfold.quality.leaks import settling_columns
from tenfold.quality.outcome import Outcome, counted, judged, listed, shortened
from tenfold.quality.profiled_data import ProfiledData
from tenfold.quality.sketches import Sketch
from tenfold.quality.spellings import other_spellings, stray_words

_FEWEST_ROWS_OF_A_CLASS = 10  # one for each fold, by default
_MOST_COLUMNS_SINGLY = 20
_MOST_NUMBERED_CLASSES = 20
_FINE = {
    "class_spellings": "No class has two spellings.",
    "infinities": "No number is infinite.",
    "stray_words": "No column of numbers holds words.",
    "empty_columns": "No column is empty.",
    "constant_columns": "No column is constant.",
    "spellings": "No values differ only in case or spaces.",
}
_WHOLE_COLUMN_FAULTS = {"empty_columns": "empty", "constant_columns": "constant"}


@dataclass(frozen=True)
class _Figure:
    """A count of faults in a column. One expectation judges those of however wide a table."""

    check: str
    column: Sketch
    faults: int


def table_checks(profiled: ProfiledData, engine: Engine) -> Iterator[Outcome]:
    target = profiled.target
    figures = list(_figures(profiled))
    failing = [figures[place] for place in engine.outside([f.faults for f in figures], high=0)]

    def by_column(check: str) -> Iterator[Outcome]:
        return _by_column(check, profiled.data, [f.column for f in failing if f.check == check])

    if target:
        yield from _target_checks(profiled, target, engine)
        if any(figure.check == "class_spellings" for figure in figures):
            yield from by_column("class_spellings")
        yield from _leaks(profiled, target)
    for check in list(_FINE)[1:]:
        yield from by_column(check)
    yield from duplicate_checks(profiled, engine)


def learnable(name: str, counts: pd.Series, has_classes: bool, engine: Engine) -> Iterator[Outcome]:
    """Whether there is anything to learn. `counts` has the rows of each of the target's values."""
    values = counts.index[counts > 0]
    varies = engine.within(len(values), low=2)
    if not len(values):
        message = f"There are no labelled rows: {name!r} is missing in every row."
        yield Outcome("labelled_rows", False, message, name)
        return
    yield Outcome("labelled_rows", True, "There are labelled rows.", name)
    if varies:
        fine = f"There are two {'classes' if has_classes else 'values'} or more."
        yield Outcome("single_class", True, fine, name)
    else:
        message = f"{name!r} has a single class, {listed(list(values))}."
        yield Outcome("single_class", False, message, name, count=int(counts.sum()))


def _target_checks(profiled: ProfiledData, target: Sketch, engine: Engine) -> Iterator[Outcome]:
    name, data, counts = target.name, profiled.data, target.by_label()
    yield from learnable(name, counts, profiled.has_classes, engine)
    if not target.present:
        return
    rows = data.missing_rows(name) if target.missing else NO_ROWS
    message = f"{name!r} is missing in {counted(len(rows), 'row')}, which no model learns from."
    yield judged("unlabelled_rows", rows, name, "Every row is labelled.", message)
    if not profiled.has_classes:
        return
    counts = counts[counts > 0]
    rare = counts.index[engine.outside(counts, low=_FEWEST_ROWS_OF_A_CLASS)]
    message = (
        f"{name!r} has {counted(len(rare), 'rare class')}, of under {_FEWEST_ROWS_OF_A_CLASS} "
        f"rows, whose scores will be unsteady: {listed(list(rare))}."
    )
    rows = data.rows_labelled(name, rare) if len(rare) else NO_ROWS
    yield judged("rare_classes", rows, name, "No class is rare.", message)


def _figures(profiled: ProfiledData) -> Iterator[_Figure]:
    declared = profiled.data.head.declared
    typed = {*declared, *profiled.settings.read.types}
    for name, column in profiled.sketches.items():
        is_target = column is profiled.target
        if name in profiled.unused and not is_target:
            continue
        yield _Figure("infinities", column, column.infinite)
        if is_target and column.present and name not in declared:
            yield _Figure("class_spellings", column, len(other_spellings(column)))
        # Among few numbers, a word in the target is one more class.
        if name not in typed and (not is_target or column.distinct > _MOST_NUMBERED_CLASSES):
            yield _Figure("stray_words", column, len(stray_words(column)))
        if not is_target:
            # A value beside gaps can tell something, and one row cannot vary.
            is_constant = column.distinct == 1 and column.present == column.rows > 1
            yield _Figure("empty_columns", column, not column.present)
            yield _Figure("constant_columns", column, is_constant)
            yield _Figure("spellings", column, len(other_spellings(column)))


def _by_column(check: str, data: Dataset, columns: list[Sketch]) -> Iterator[Outcome]:
    fault = _WHOLE_COLUMN_FAULTS.get(check)
    if not columns:
        yield Outcome(check, True, _FINE[check])
    elif fault and len(columns) > _MOST_COLUMNS_SINGLY:
        message = f"{len(columns):,} columns are {fault}: {listed([c.name for c in columns])}."
        yield Outcome(check, False, message, count=len(columns))
    elif fault:
        for column in columns:
            yield Outcome(
                check, False, f"{column.name!r} is {fault}.", column.name, count=data.rows
            )
    else:
        explain = {"infinities": _infinite, "stray_words": _stray}.get(check, _respelt)
        yield from (explain(check, data, column) for column in columns)


def _infinite(check: str, data: Dataset, column: Sketch) -> Outcome:
    rows = data.rows_outside(column.name, -sys.float_info.max, sys.float_info.max)
    message = f"{column.name!r} is infinite in {counted(len(rows), 'row')}."
    return Outcome(check, False, message, column.name, rows=rows)


def _stray(check: str, data: Dataset, column: Sketch) -> Outcome:
    rows = data.rows_labelled(column.name, column.labels.take(stray_words(column)))
    message = (
        f"{column.name!r} holds numbers, but words in {counted(len(rows), 'row')}. Correct them, "
        'list them in `read.missing`, or make the column "nominal" in `read.types`.'
    )
    # Without those rows, the column would still be read as words.
    return Outcome(check, False, message, column.name, rows=rows, removable=False)


def _respelt(check: str, data: Dataset, column: Sketch) -> Outcome:
    others = other_spellings(column)
    rows = data.rows_labelled(column.name, column.labels.take(np.array(list(others))))
    other, usual = (shortened(column.labels[code]) for code in next(iter(others.items())))
    message = (
        f"{column.name!r} has values that differ only in case or spaces, such as {other!r} "
        f"for {usual!r}, in {counted(len(rows), 'row')}."
    )
    if check == "class_spellings":
        message += " Correct them, or declare the classes in `read.values`."
    return Outcome(check, False, message, column.name, rows=rows)


def _leaks(profiled: ProfiledData, target: Sketch) -> Iterator[Outcome]:
    settings, sample = profiled.settings, profiled.sample
    roles = {target.name, settings.evaluate.group, settings.evaluate.time, settings.prepare.weight}
    features = sample[[name for name in sample if name not in roles | profiled.unused]]
    values = sample[target.name].astype("category" if profiled.has_classes else float)
    leaks = settling_columns(features, values) if target.present else []
    advice = "known before the target is, list {} in `prepare.ignore`."
    if not leaks:
        yield Outcome("target_leak", True, "No feature gives the target away.")
    elif len(leaks) > _MOST_COLUMNS_SINGLY:
        names = [" with ".join(leak) for leak in leaks]
        message = f"{len(names):,} columns each give the target away: {listed(names)}."
        yield Outcome("target_leak", False, message, count=len(names))
        return
    for first, *second in leaks:
        message = f"{first!r} gives the target away. Unless it is {advice.format('it')}"
        if second:
            both = f"{first!r} and {second[0]!r} together give the target away."
            message = f"{both} Unless both are {advice.format('the later')}"
        yield Outcome("target_leak", False, message, first, count=profiled.data.rows)
