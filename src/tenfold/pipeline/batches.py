"""Scoring a data set's configured input: when it is needed, and what is kept of it."""

from __future__ import annotations

import logging
import time
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from tenfold.config.checks import with_suites
from tenfold.config.project import Project
from tenfold.config.settings import ScoreSettings
from tenfold.errors import ConfigError, TenfoldError
from tenfold.pipeline.notification import alert_once
from tenfold.registry.batches import Batch, Batches, batches_of
from tenfold.registry.current import current_run
from tenfold.registry.records import FailedCheck, History, Status, open_history
from tenfold.sources.opening import open_source
from tenfold.store.files import hash_file, hash_value
from tenfold.store.ignore import keep_out_of_git
from tenfold.store.layout import dataset_folder

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)
_HEADLINES = {"error": "stopped with an error", "failed_checks": "was refused by its checks"}


class BatchResult(Struct, frozen=True, kw_only=True):
    """The outcome of `score`. `output` is relative to the project, and None unless it is fresh."""

    name: str
    status: Status
    batch: str | None = None
    run: str | None = None  # whose model scored it
    rows: int | None = None
    output: str | None = None
    failed_checks: list[FailedCheck] = []
    reasons: list[str] = []
    unchanged: bool = False


def score_settings(project: Project, name: str) -> ScoreSettings:
    if not (settings := project.dataset(name).score):
        raise ConfigError(
            f"{name} has no `score` in tenfold.toml.",
            'Add, say: score = { path = "incoming.csv", output = "scores.parquet" }',
        )
    return settings


def batch_fingerprint(project: Project, name: str, run: str) -> str:
    settings, dataset = score_settings(project, name), project.dataset(name)
    given = settings.path or settings.sql
    digest = open_source(settings, project.root).digest() if given else None
    checks = with_suites(dataset.checks, project.root)
    return hash_value(digest, run, settings.output, settings.n, checks, dataset.recommend)


def unchanged_batch(project: Project, name: str, *, check: bool = True) -> BatchResult | None:
    """The last outcome, if neither the input nor the model has changed since."""
    try:
        history = open_history(project, name)
        last = next(batches_of(history).newest_first(), None)
        if last is None or last.status == "error" or (last.status != "ok" and not check):
            return None
        mark = batch_fingerprint(project, name, current_run(history).id)
        if mark != last.fingerprint:
            return None
        if last.output and hash_file(project.root / last.output) != last.output_hash:
            return None
    except (TenfoldError, OSError):  # scoring itself will report it
        return None
    result = replace(batch_result(name, last), unchanged=True)
    _notify(project, batches_of(history), result)
    return result


def batch_result(name: str, batch: Batch) -> BatchResult:
    return BatchResult(
        name=name,
        status=batch.status,
        batch=batch.id,
        run=batch.model_run,
        rows=batch.rows,
        output=batch.output,
        failed_checks=batch.failed_checks,
        reasons=batch.reasons,
    )


def record_batch(
    project: Project, name: str, batch: Batch, profile: pd.DataFrame | None = None
) -> BatchResult:
    """The caller holds the batches' lock. The same error again adds no record."""
    from tenfold.pipeline.pages import write_index
    from tenfold.store.parquet import write_table

    batches = batches_of(History(dataset_folder(project, name)))
    last = next(batches.newest_first(), None)
    try:
        if (
            batch.status == "error"
            and last
            and (last.status, last.reasons) == ("error", batch.reasons)
        ):
            batch = last
        else:
            keep_out_of_git(project, name)
            batch = replace(batch, id=batches.next_id(batch.fingerprint))
            if profile is not None:
                write_table(batches.profile_path(batch.id), profile)
            batches.save(batch)
            write_index(project)
    except OSError as error:
        log.warning("%s: the batch could not be recorded: %s", name, error.strerror)
    result = batch_result(name, batch)
    _notify(project, batches, result)
    return result


def failed_batch(project: Project, name: str, cause: str) -> Batch:
    if (dataset := project.settings.datasets.get(name)) and dataset.score:
        cause = dataset.score.scrub(cause)
    reasons = [cause.replace(f"{project.root}/", "")]
    return Batch(
        id="", started=time.time(), status="error", fingerprint=hash_value(reasons), reasons=reasons
    )


def _notify(project: Project, batches: Batches, result: BatchResult) -> None:
    if result.status != "ok":
        lines = [
            f"Tenfold: the scoring of {result.name} {_HEADLINES[result.status]} ({result.status})."
        ]
        lines += [*result.reasons, "Its output was left as it was."]
        alert_once(project, batches.folder, result.batch, lines, result.failed_checks)
