"""Scoring new rows with a data set's current classifier."""

import logging
from pathlib import Path

import msgspec
import pandas as pd

from tenfold.config.mistakes import suggest
from tenfold.config.project import open_project
from tenfold.config.read import ReadSettings
from tenfold.errors import ConfigError
from tenfold.problems.results import Selected
from tenfold.problems.tabular.predictor import load
from tenfold.readers.new_rows import NewRows
from tenfold.registry.current import current_run
from tenfold.registry.records import open_history
from tenfold.stages.versions import library_versions

log = logging.getLogger(__name__)


def predict(
    name: str,
    file: str | Path,
    project: str | Path = ".",
    *,
    model: str | None = None,
    explain: bool = False,
) -> pd.DataFrame:
    """Each row's `prediction` and class probabilities, after any identifiers that it has.

    `model` picks another of the current run's models than its best.
    """
    history = open_history(open_project(project), name)
    run = current_run(history)
    summary = run.summary
    if summary.data and summary.data.kind != "table":
        raise ConfigError(f"{name} holds ratings.", f"Use `tenfold recommend {name}`.")
    model, trained = model or summary.winners[0].model, {plan.name: plan for plan in summary.models}
    if model not in trained:
        raise ConfigError(
            f"Run {run.id} of {name} has no model {model!r}.", suggest(model, trained)
        )
    selected = history.stage(run, "select").view(Selected) if "select" in run.stages else None
    candidate = history.candidate(run, model)
    fitted = load(candidate, selected)
    settings = msgspec.convert(summary.settings.get("read", {}), ReadSettings)
    reader = NewRows(candidate.ingested.schema(settings), fitted.needed, verbatim=fitted.shown)
    then, now = summary.versions["scikit-learn"], library_versions()["scikit-learn"]
    if then != now and fitted.uses_sklearn:
        log.warning(
            "%s was trained with scikit-learn %s, and this is %s. Run it again to be sure of it.",
            name,
            then,
            now,
        )
    parts = [fitted.predict(rows.frame, explain) for rows in reader.from_file(Path(file))]
    return pd.concat(parts, ignore_index=True)
