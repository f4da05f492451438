from tenfold.config.job import Job
from tenfold.pipeline.progress import CheckedData, Selection
from tenfold.pipeline.record import record_run
from tenfold.pipeline.result import Outcome
from tenfold.pipeline.verdict import Verdict
from tenfold.tasks.options import stage_task


@stage_task("report")
def report(
    job: Job, data: CheckedData, selection: Selection | None = None, verdict: Verdict | None = None
) -> Outcome:
    """Writes the run's report and its record."""
    return record_run(job, data, selection, verdict)
