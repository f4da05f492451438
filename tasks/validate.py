from tenfold.config.job import Job
from tenfold.pipeline.progress import CheckedData
from tenfold.quality.results import Validated
from tenfold.stages import validate as checking
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Stage
from tenfold.tasks.options import stage_task


@stage_task("validate")
def validate(
    job: Job, stored: Stage, ingested: Ingested, reference: Validated | None, now: float
) -> CheckedData:
    """Runs the checks as of `now`, and measures drift against `reference`."""
    validated = checking.validate(job, ingested, reference, now)
    return CheckedData(stored, ingested, reference, validated, now)
