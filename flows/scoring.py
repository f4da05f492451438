"""The flow that scores a data set's configured input."""

import logging

from prefect import flow

from tenfold import tasks
from tenfold.config.project import open_project
from tenfold.errors import TenfoldError, describe_error
from tenfold.flows.training import RunFailedError
from tenfold.pipeline.batches import (
    BatchResult,
    failed_batch,
    record_batch,
    score_settings,
    unchanged_batch,
)
from tenfold.registry.batches import batches_of
from tenfold.registry.records import History
from tenfold.runtime.artifacts import publish_outcome
from tenfold.runtime.run_logs import forwarding_logs
from tenfold.runtime.telemetry import silence_telemetry
from tenfold.store.layout import dataset_folder
from tenfold.store.locks import locked

log = logging.getLogger(__name__)


@flow(name="tenfold-score", persist_result=False)
def score(name: str, project: str = ".", *, check: bool = True, force: bool = False) -> BatchResult:
    """Checks and scores the data set's `score` input with the current model, if either is new.

    Without `check`, a batch that fails its checks is scored all the same.
    """
    silence_telemetry()
    found = open_project(project)
    score_settings(found, name)
    with forwarding_logs(), locked(batches_of(History(dataset_folder(found, name))).folder):
        if force or not (result := unchanged_batch(found, name, check=check)):
            try:
                batch, profile = tasks.score(found, name, check)
            except Exception as error:
                log.debug("%s: scoring failed", name, exc_info=not isinstance(error, TenfoldError))
                batch, profile = failed_batch(found, name, describe_error(error)), None
            result = record_batch(found, name, batch, profile)
    written = (
        [f"{result.rows:,} rows in {result.output}, by run {result.run}"] if result.output else []
    )
    failed = [each.message for each in result.failed_checks]
    publish_outcome(name, [f"{name}: {result.status}", *written, *result.reasons, *failed], "batch")
    if result.status != "ok":
        raise RunFailedError(result)
    return result
