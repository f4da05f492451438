from tenfold.config.job import Job
from tenfold.pipeline.progress import CheckedData, Selection
from tenfold.pipeline.verdict import Verdict, judge
from tenfold.stages.threads import single_threaded
from tenfold.tasks.options import stage_task


@stage_task("gate")
def gate(job: Job, data: CheckedData, selection: Selection) -> Verdict:
    """Tries the winners out, and decides whether they may replace the current models."""
    with single_threaded():
        return judge(job, data, selection)
