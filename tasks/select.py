from tenfold.config.job import Job
from tenfold.pipeline.progress import Selection
from tenfold.problems.results import Candidate
from tenfold.stages import select as ranking
from tenfold.stages.threads import single_threaded
from tenfold.tasks.options import stage_task


@stage_task("select")
def select(job: Job, candidates: list[Candidate]) -> Selection:
    """Ranks the candidates, and chooses each role's winner."""
    with single_threaded():
        return Selection(candidates, ranking.select(job, candidates))
