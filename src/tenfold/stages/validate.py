"""The validate stage: the checks' verdict, the profile and drift."""

import logging
from datetime import UTC, datetime

from tenfold.config.job import Job
from tenfold.quality.clock import clock_state
from tenfold.quality.results import Validated
from tenfold.quality.validate import validate as run_checks
from tenfold.stages.keys import (
    reuse_or_compute,
    stage_key,
)
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Output

log = logging.getLogger(__name__)


def validate(job: Job, ingested: Ingested, reference: Validated | None, now: float) -> Validated:
    settings = job.settings

    def compute() -> Output:
        log.debug("%s: checking", job.name)
        data = ingested.reading()
        return run_checks(data, settings, reference=reference, now=datetime.fromtimestamp(now, UTC))

    # Of the protocol, only the columns that it names matter to the checks.
    columns = settings.prepare, settings.evaluate.group, settings.evaluate.time
    key = stage_key(
        job,
        "validate",
        module=__name__,
        data=ingested.digest,
        settings=(settings.checks, settings.severity, settings.quarantine, columns),
        reference=reference and reference.digest,
        time=clock_state(ingested.about.latest_times, settings.checks, now),
    )
    return reuse_or_compute(job, key, compute).view(Validated)
