from tenfold.config.job import Job
from tenfold.pipeline.progress import CheckedData
from tenfold.problems.results import Prepared
from tenfold.stages import prepare as preparing
from tenfold.stages.threads import single_threaded
from tenfold.tasks.options import stage_task


@stage_task("prepare")
def prepare(job: Job, data: CheckedData, current: Prepared | None = None) -> Prepared:
    """Chooses features and folds, keeping the task and the kind of folds of `current`."""
    with single_threaded():
        return preparing.prepare(job, data.ingested, data.validated, current)
