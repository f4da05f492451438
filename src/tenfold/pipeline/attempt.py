"""One attempt at a job: alone on its data set, and ending in a result whatever goes wrong."""

import logging
from collections.abc import Callable

from tenfold.config.job import Job
from tenfold.errors import TenfoldError, describe_error
from tenfold.pipeline.conclusion import conclude_with_error
from tenfold.pipeline.keys import job_folder
from tenfold.pipeline.ledger import Ledger
from tenfold.pipeline.notify import notify
from tenfold.pipeline.result import Result
from tenfold.pipeline.unchanged import running_marker, unchanged_result
from tenfold.registry.alerts import send_alert
from tenfold.store.locks import locked
from tenfold.store.views import remove_leftovers

log = logging.getLogger(__name__)


def attempt(job: Job, stages: Callable[[Ledger], Result]) -> Result:
    try:
        with locked(job_folder(job)):
            # Whoever held the lock may just have done the same work.
            if earlier := unchanged_result(job):
                return earlier
            result = _marked_as_running(job, stages)
    except OSError as error:
        result = Result(name=job.name, status="error", reasons=[describe_error(error)])
    notify(job, result)
    return result


def _marked_as_running(job: Job, stages: Callable[[Ledger], Result]) -> Result:
    marker = running_marker(job)
    if marker.exists():
        log.warning("%s: the last run crashed; resuming from its finished stages", job.name)
        send_alert(
            job.project, f"Tenfold: the last run of {job.name} crashed. It is being resumed."
        )
        remove_leftovers(job_folder(job))
    marker.touch()
    ledger = Ledger(job)
    try:
        return stages(ledger)
    except Exception as error:
        if not isinstance(error, TenfoldError | OSError):
            log.debug("%s: unexpected error", job.name, exc_info=True)
        return conclude_with_error(ledger, error)
    finally:
        marker.unlink(missing_ok=True)
