"""One attempt at a job: alone on its data set, and ending in a result whatever goes wrong."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

from tenfold.config.job import Job
from tenfold.errors import TenfoldError, describe_error
from tenfold.pipeline.failures import REPORTED
from tenfold.pipeline.notification import notify
from tenfold.pipeline.precedents import Precedents, drift_reference, find_precedents
from tenfold.pipeline.progress import CheckedData
from tenfold.pipeline.record import record_error, refresh_views
from tenfold.pipeline.result import Outcome, Result, result_of
from tenfold.pipeline.unchanged import unchanged_result
from tenfold.quality.results import Validated
from tenfold.registry.alerts import send_alert
from tenfold.registry.current import named_as_current
from tenfold.registry.names import refuse_shared_name
from tenfold.registry.records import history_of
from tenfold.stages.snapshot import pinned
from tenfold.store.ignore import keep_out_of_git
from tenfold.store.locks import locked
from tenfold.store.stages import Stage
from tenfold.store.views import remove_leftovers

log = logging.getLogger(__name__)


@dataclass
class Attempt:
    """A run in progress. The flow sets `outcome`; `result` is there once the block has ended."""

    job: Job
    started: float = field(default_factory=time.time)
    stored: Stage | None = None  # an input that is in the store already
    data: CheckedData | None = None
    outcome: Outcome | None = None
    _result: Result | None = None

    @property
    def is_needed(self) -> bool:
        """False if running would only repeat the last run, or the store cannot be written."""
        return self._result is None

    @property
    def result(self) -> Result:
        if self._result is None:
            raise RuntimeError("The attempt has not ended with an outcome of the `report` task.")
        return self._result

    @cached_property
    def precedents(self) -> Precedents:
        return find_precedents(self.job)

    def drift_reference(self, stored: Stage) -> Validated | None:
        return drift_reference(history_of(self.job), stored)


@contextmanager
def attempt(job: Job) -> Iterator[Attempt]:
    """Holds the data set's lock. An error in the block is recorded, and becomes the result.

    Afterwards the index and `latest/` are up to date, and any alert has been sent.
    """
    refuse_shared_name(job)
    run = Attempt(job)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(history_of(job).folder))
            keep_out_of_git(job.project, job.name)
            # Whoever held the lock may just have done the same work.
            run.started, run.job = time.time(), pinned(job, lock=False)
            run._result = unchanged_result(run.job, alert=False)
            if run.is_needed:
                stack.enter_context(_marked_as_running(run))
        except TenfoldError as error:  # a source that is down
            run._result = record_error(job, run.started, None, str(error))
        except OSError as error:
            run._result = Result(name=job.name, status="error", reasons=[describe_error(error)])
        try:
            yield run
        except Exception as error:
            if not isinstance(error, TenfoldError | OSError):
                log.debug("%s: unexpected error", job.name, exc_info=True)
            run._result = record_error(job, run.started, run.data, describe_error(error))
        else:
            if run.outcome:
                refresh_views(job, run.outcome.run)
                run._result = result_of(job.project, run.outcome.run, run.outcome.computed)
    if run._result:
        notify(job, run._result)


@contextmanager
def _marked_as_running(run: Attempt) -> Iterator[None]:
    marker = history_of(run.job).running_marker
    if marker.exists():
        _recover(run.job, marker.read_text(errors="replace"))
    marker.write_text(repr(run.started))
    try:
        yield
    finally:
        marker.unlink(missing_ok=True)


def _recover(job: Job, note: str) -> None:
    history = history_of(job)
    log.warning("%s: the last run crashed; resuming from its finished stages", job.name)
    if not note.endswith(REPORTED):
        send_alert(
            job.project, f"Tenfold: the last run of {job.name} crashed. It is being resumed."
        )
    remove_leftovers(history.folder)
    with suppress(TenfoldError):  # the run itself says what is wrong with the store
        for last in history.newest_first():
            if last.summary.status != "error":
                # Killed between its record, which says "promoted", and the switch.
                unfinished = (
                    repr(last.started) == note.removesuffix(REPORTED) and last.summary.promoted
                )
                if unfinished and named_as_current(history) == last.judged_against:
                    history.record_path(last.id).unlink()
                break
