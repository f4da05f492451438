"""Checking and scoring a data set's configured input, and writing the output."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from msgspec.structs import replace

from tenfold.config.project import Project
from tenfold.config.settings import ScoreSettings
from tenfold.errors import ChecksFailedError, ConfigError
from tenfold.pipeline.batches import batch_fingerprint, score_settings
from tenfold.registry.batches import Batch
from tenfold.registry.current import current_run
from tenfold.registry.outputs import checked_output
from tenfold.registry.records import FailedCheck, open_history
from tenfold.serving.loaded import open_served
from tenfold.serving.prediction import rows_of
from tenfold.serving.table_model import Findings, Rows, TableModel
from tenfold.serving.tables import write_frames
from tenfold.sources.opening import open_source
from tenfold.store.files import hash_file

log = logging.getLogger(__name__)


def score_batch(project: Project, name: str, *, check: bool) -> tuple[Batch, pd.DataFrame | None]:
    """The batch's record, still without an id, and its profile."""
    settings, history = score_settings(project, name), open_history(project, name)
    output = checked_output(project, project.root / settings.output)
    run, started = current_run(history), time.time()
    mark = batch_fingerprint(project, name, run.id)
    batch = Batch(id="", started=started, status="ok", fingerprint=mark, model_run=run.id)
    served, findings = open_served(project, history, run), Findings()
    if isinstance(served, TableModel):
        tables, key = _predictions(served, settings, project.root, check, findings), "predictions"
    else:
        lists = served.recommend(None, settings.n)
        tables, key, findings.rows = iter([lists]), "recommendations", len(lists)
    try:
        write_frames((table.assign(model_run=run.id) for table in tables), output, key)
    except ChecksFailedError:
        batch = replace(batch, status="failed_checks")
    else:
        written = hash_file(output) if output.is_file() else None
        batch = replace(batch, output=settings.output, output_hash=written)
    return replace(batch, rows=findings.rows, failed_checks=findings.failed), findings.profile


def _predictions(
    model: TableModel, settings: ScoreSettings, root: Path, check: bool, findings: Findings
) -> Iterator[pd.DataFrame]:
    if not (settings.path or settings.sql):
        raise ConfigError(f"The `score` of {model.history.name} needs `path` or `sql`.")
    origins: list[pd.DataFrame] = []

    def rows() -> Iterator[Rows]:
        for frame, origin in rows_of(model, open_source(settings, root)):
            origins.append(origin)
            yield frame, origin

    for table in model.scored(rows(), check=check, findings=findings):
        origin = origins.pop()
        # With no identifier, the rows of several parts could not be joined by their order alone.
        if table.columns[0] == "prediction" and "file" in origin:
            table = pd.concat([origin[["file", "line"]], table], axis=1)
        yield table
    if check and not findings.rows:
        empty = FailedCheck("error", "has_rows", None, 0, "The input has no rows.")
        findings.failed.append(empty)
        raise ChecksFailedError(empty.message, None, [empty])
