"""Scoring new rows with a data set's current model."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from tenfold.config.project import Project, open_project
from tenfold.config.read import ReadSettings
from tenfold.config.source import SourceSettings
from tenfold.registry.current import current_run
from tenfold.registry.records import open_history
from tenfold.serving.table_model import TableModel
from tenfold.sources.batches import read_new_rows
from tenfold.sources.opening import open_source
from tenfold.sources.protocol import Source


def predict(
    name: str,
    file: str | Path | pd.DataFrame,
    project: str | Path = ".",
    *,
    model: str | None = None,
    explain: bool = False,
    check: bool = True,
) -> pd.DataFrame:
    """Checks new rows, and scores them with the current model.

    Parameters:
        name: The data set.
        file: A DataFrame, or the path of a file or a folder of parts.
        project: The project's folder, or one within it.
        model: Another of the current run's models than its best.
        explain: Whether to add each row's reasons.
        check: Whether a gross fault, such as a change of unit, raises `ChecksFailedError`.

    Returns:
        One row for each that was given, with a DataFrame's own index: any identifiers, then
        `prediction`, then each class's probability or, for a number, `low` and `high`.

    Example:
        >>> _ = tenfold.run("zoo", models=["c45"])
        >>> animals = tenfold.read("data/raw/zoo.data")
        >>> tenfold.predict("zoo", animals.head(2))["prediction"].tolist()
        [1, 1]
    """
    current = current_model(open_project(project), name, model)
    if isinstance(file, pd.DataFrame):
        return predict_frame(current, file, explain=explain, check=check)
    tables = current.scored(rows_of(current, named_source(file)), explain=explain, check=check)
    return pd.concat(list(tables), ignore_index=True)


def current_model(project: Project, name: str, model: str | None = None) -> TableModel:
    history = open_history(project, name)
    return TableModel(project, history, current_run(history), model)


def predict_frame(
    model: TableModel, frame: pd.DataFrame, *, explain: bool, check: bool
) -> pd.DataFrame:
    rows = model.reader(identifiers_as_written=False).from_frame(frame)
    [table] = model.scored([(rows, None)], explain=explain, check=check)
    return model.scorer.joined(
        table.drop(columns=model.scorer.predictor.shown, errors="ignore"), frame
    )


def named_source(path: str | Path, start: Path = Path()) -> Source:
    """A file that the user has just named is taken to be complete."""
    return open_source(
        SourceSettings(path=str(path)), start, ReadSettings(kind="table"), wait=False
    )


def rows_of(model: TableModel, source: Source) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    for reading in read_new_rows(source, model.reader(identifiers_as_written=True)):
        yield reading.frame, reading.origin
