"""The default checks of a table."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from tenfold.quality.clues import other_spellings, stray_words
from tenfold.quality.columns import Column
from tenfold.quality.engine import Engine, Rows
from tenfold.quality.outcome import Outcome, counted, listed, shortened
from tenfold.quality.places import first_groups, group_samples
from tenfold.quality.survey import Survey, with_keys

_FEWEST_ROWS_OF_A_CLASS = 10  # one for each fold, by default
_LEAST_DOUBT = 0.02
_MOST_COLUMNS_SINGLY = 20


def table_checks(survey: Survey, engine: Engine) -> Iterator[Outcome]:
    if survey.target:
        yield from _class_checks(survey, survey.target, engine)
    yield from _column_checks(survey, engine)
    yield from _duplicate_checks(survey, engine)


def learnable(target: Column, engine: Engine) -> Iterator[Outcome]:
    """Whether there is anything to learn."""
    name, classes = target.name, np.flatnonzero(target.counts)
    if not engine.has_rows(int(target.counts.sum()), 1):
        message = f"There are no labelled rows: {name!r} is missing in every row."
        yield Outcome("labelled_rows", False, message, name, count=len(target.values))
        return
    yield Outcome("labelled_rows", True, "There are labelled rows.", name)
    if engine.whole(classes, "expect_column_unique_value_count_to_be_between", min_value=2).passed:
        yield Outcome("single_class", True, "There are two classes or more.", name)
    else:
        message = f"{name!r} has a single class, {listed([target.labels[classes[0]]])}."
        yield Outcome("single_class", False, message, name, count=int(target.counts.sum()))


def _class_checks(survey: Survey, target: Column, engine: Engine) -> Iterator[Outcome]:
    yield from learnable(target, engine)
    if not target.counts.any():
        return
    name = target.name
    rows = engine.missing(target.values)
    message = f"{name!r} is missing in {counted(len(rows), 'row')}, which no model learns from."
    yield judged("unlabelled_rows", rows, name, "Every row is labelled.", message)

    used = np.flatnonzero(target.counts)
    rare = used[engine.outside(target.counts[used], low=_FEWEST_ROWS_OF_A_CLASS)]
    message = (
        f"{name!r} has {counted(len(rare), 'rare class')}, of under {_FEWEST_ROWS_OF_A_CLASS} "
        f"rows, whose scores will be unsteady: {listed(target.labels.take(rare).tolist())}."
    )
    yield judged("rare_classes", target.rows_with(rare), name, "No class is rare.", message)

    if name not in survey.data.declared:
        respelt = survey.figures.loc[[name], "respelt"]
        fine = "No class has two spellings."
        yield from _by_column(
            "class_spellings", survey, engine.outside(respelt, high=0), respelt, fine
        )


def judged(check: str, rows: Rows, column: str | None, fine: str, fault: str) -> Outcome:
    return Outcome(check, not len(rows), fault if len(rows) else fine, column, rows=rows)


def _column_checks(survey: Survey, engine: Engine) -> Iterator[Outcome]:
    figures = survey.figures
    features = figures.drop(index=survey.target.name) if survey.target else figures
    filled = features[features["present"] > 0]
    # A value beside gaps can tell something, and one row cannot vary.
    variety = filled["distinct"] + (filled["present"] < max(len(survey.data.frame), 2))
    checks: list[tuple[str, pd.Series, float | None, float | None, str]] = [
        ("infinities", figures["infinite"], None, 0, "No number is infinite."),
        ("stray_words", features["stray"], None, 0, "No column of numbers holds words."),
        ("empty_columns", features["present"], 1, None, "No column is empty."),
        ("constant_columns", variety, 2, None, "No column is constant."),
        ("spellings", features["respelt"], None, 0, "No values differ only in case or spaces."),
    ]
    if survey.target:
        fine = "No feature gives the target away."
        checks.insert(0, ("target_leak", features["doubt"], _LEAST_DOUBT, None, fine))
    for check, figure, low, high, fine in checks:
        yield from _by_column(check, survey, engine.outside(figure, low, high), figure, fine)


def _by_column(
    check: str, survey: Survey, failing: Rows, figure: pd.Series, fine: str
) -> Iterator[Outcome]:
    names = figure.index[failing].tolist()
    if not names:
        yield Outcome(check, True, fine)
    if check in _WHOLE_COLUMN_FAULTS and len(names) > _MOST_COLUMNS_SINGLY:
        message = f"{len(names):,} columns {_WHOLE_COLUMN_FAULTS[check]}: {listed(names)}."
        yield Outcome(check, False, message, count=len(names))
        return
    for name in names:
        yield _EXPLAIN[check](check, Column(survey.data.frame[name]))


def _infinite(check: str, column: Column) -> Outcome:
    rows = np.flatnonzero(np.isinf(column.numbers))
    message = f"{column.name!r} is infinite in {counted(len(rows), 'row')}."
    return Outcome(check, False, message, column.name, rows=rows)


def _stray(check: str, column: Column) -> Outcome:
    rows = column.rows_with(stray_words(column))
    message = (
        f"{column.name!r} holds numbers, but words in {counted(len(rows), 'row')}. Correct them, "
        'list them in `read.missing`, or make the column "nominal" in `read.types`.'
    )
    # Without those rows, the column would still be read as words.
    return Outcome(check, False, message, column.name, rows=rows, removable=False)


def _respelt(check: str, column: Column) -> Outcome:
    others = other_spellings(column)
    rows = column.rows_with(np.array(list(others)))
    other, usual = (shortened(column.labels[code]) for code in next(iter(others.items())))
    message = (
        f"{column.name!r} has values that differ only in case or spaces, such as {other!r} "
        f"for {usual!r}, in {counted(len(rows), 'row')}."
    )
    if check == "class_spellings":
        message += " Correct them, or declare the classes in `read.values`."
    return Outcome(check, False, message, column.name, rows=rows)


def _saying(fault: str) -> Callable[[str, Column], Outcome]:
    def explain(check: str, column: Column) -> Outcome:
        message = f"{column.name!r} {fault}"
        return Outcome(check, False, message, column.name, count=len(column.values))

    return explain


_WHOLE_COLUMN_FAULTS = {
    "empty_columns": "are empty",
    "constant_columns": "are constant",
    "target_leak": "each give the target away",
}
_EXPLAIN = {
    "infinities": _infinite,
    "stray_words": _stray,
    "spellings": _respelt,
    "class_spellings": _respelt,
    "empty_columns": _saying("is empty."),
    "constant_columns": _saying("is constant."),
    "target_leak": _saying(
        "gives the target away. Unless it is known before the target is, "
        "list it in `prepare.ignore`."
    ),
}


def _duplicate_checks(survey: Survey, engine: Engine) -> Iterator[Outcome]:
    data, target = survey.data, survey.target
    if target and len(data.frame.columns) == 1:
        return
    alike = engine.repeated(survey.row_keys)  # in all but the target
    keys = survey.row_keys[alike]
    classes = target.codes[alike].astype(np.int64) if target else np.zeros(len(alike), np.int64)
    whole_keys = with_keys(keys, classes)
    is_repeat = pd.Index(whole_keys).duplicated()
    repeats = alike[is_repeat]
    if len(repeats):
        shown = np.isin(whole_keys, whole_keys[is_repeat][:100])
        samples = group_samples(data, first_groups(alike[shown], whole_keys[shown]), [])
        message = f"{counted(len(repeats), 'duplicate row')}, the same as an earlier one."
        yield Outcome("duplicates", False, message, rows=repeats, samples=samples)
    else:
        yield Outcome("duplicates", True, "There are no duplicate rows.")
    if not target:
        return

    variants = keys[~is_repeat & (classes >= 0)]
    conflicting = pd.Index(keys).isin(variants[engine.repeated(variants)]) & (classes >= 0)
    rows = alike[conflicting]
    if len(rows):
        samples = group_samples(data, first_groups(rows, keys[conflicting]), [])
        message = f"{len(rows):,} rows have a duplicate that differs only in {target.name!r}."
        yield Outcome("conflicts", False, message, target.name, rows=rows, samples=samples)
    else:
        yield Outcome("conflicts", True, "No duplicates conflict.", target.name)
