"""A data set's current model in memory, for a service."""

import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tenfold.config.project import Project, open_project
from tenfold.errors import ConfigError, TenfoldError
from tenfold.registry.current import current_run, named_as_current
from tenfold.registry.records import History, Run, open_history
from tenfold.serving.prediction import predict_frame
from tenfold.serving.recommender import RunRecommender
from tenfold.serving.table_model import TableModel

log = logging.getLogger(__name__)
_SECONDS_BETWEEN_LOOKS = 0.2
Served = TableModel | RunRecommender


class Model:
    """What `tenfold.load` gives. Threads may share it, and each call uses one whole model."""

    def __init__(self, project: Project, name: str, run: str | None, model: str | None) -> None:
        self._root, self._history, self._model = project.root, open_history(project, name), model
        self._pinned, self._lock = run is not None, threading.Lock()
        self._looked, self._trouble = time.monotonic(), ""
        found = current_run(self._history) if run is None else self._history.find(run)
        self._loaded = found.id, open_served(project, self._history, found, model)

    def __repr__(self) -> str:
        return f"<tenfold.Model of {self._history.name}, run {self._loaded[0]}>"

    @property
    def run(self) -> str:
        """The id of the run whose model answers now."""
        return self._newest()[0]

    def predict(
        self, frame: pd.DataFrame, *, explain: bool = False, check: bool = False
    ) -> pd.DataFrame:
        """The DataFrame that `tenfold.predict` gives.

        Parameters:
            frame: The rows. A column that is absent or cannot be read raises `TenfoldError`.
            explain: Whether to add each row's reasons.
            check: Whether to compare the rows with the training data too.
        """
        served = self._newest()[1]
        if not isinstance(served, TableModel):
            raise ConfigError(f"{self._history.name} holds ratings.", "Use `recommend`.")
        if check:
            return predict_frame(served, frame, explain=explain, check=True)
        return served.scorer.predict(frame, explain=explain)

    def recommend(
        self, users: Sequence[str | int] | None = None, n: int = 10, **options: Any
    ) -> pd.DataFrame:
        """Each user's list, as `tenfold recommend` gives it.

        Parameters:
            users: Their ids, or None for everyone. A stranger gets what has been popular lately.
            n: The items in each list.
            options: `by_rating`, `only`, `exclude`, `repeats` and `explain`, as in the command.
        """
        served = self._newest()[1]
        if isinstance(served, TableModel):
            raise ConfigError(f"{self._history.name} is a table, not ratings.", "Use `predict`.")
        options.setdefault("model", self._model)
        return served.recommend(users, n, **options)

    def _newest(self) -> tuple[str, Served]:
        if not self._pinned and self._is_due():
            with self._lock:
                if self._is_due():
                    started = time.monotonic()
                    self._follow()
                    self._looked = started
        return self._loaded

    def _is_due(self) -> bool:
        return time.monotonic() - self._looked >= _SECONDS_BETWEEN_LOOKS

    def _follow(self) -> None:
        """A service goes on with the model that it has, while the store cannot give another."""
        try:
            if named_as_current(self._history) != self._loaded[0]:
                project = open_project(self._root)  # which code may run can have changed too
                history = open_history(project, self._history.name)
                run = current_run(history)
                self._loaded = run.id, open_served(project, history, run, self._model)
            self._trouble = ""
        except (TenfoldError, OSError) as error:
            if str(error) != self._trouble:
                log.warning(
                    "%s: run %s stays loaded. %s", self._history.name, self._loaded[0], error
                )
            self._trouble = str(error)


def load(
    name: str, project: str | Path = ".", *, run: int | str | None = None, model: str | None = None
) -> Model:
    """The current model in memory. It follows a promotion or a rollback within a second.

    Parameters:
        name: The data set.
        project: The project's folder, or one within it.
        run: A run's number or id, to stay with its model whatever is current.
        model: Another of the run's models than its best.

    Example:
        >>> _ = tenfold.run("zoo", models=["c45"])
        >>> model = tenfold.load("zoo")
        >>> model.predict(tenfold.read("data/raw/zoo.data").head(1))["prediction"].tolist()
        [1]
    """
    return Model(open_project(project), name, None if run is None else str(run), model)


def open_served(project: Project, history: History, run: Run, model: str | None = None) -> Served:
    if not run.summary.winners:
        raise ConfigError(f"Run {run.id} of {history.name} trained no model.")
    if run.summary.data and run.summary.data.kind == "ratings":
        recommender = RunRecommender(history, run)
        recommender.warm_up()
        return recommender
    return TableModel(project, history, run, model)
