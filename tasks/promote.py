from tenfold.config.job import Job
from tenfold.pipeline.result import Outcome
from tenfold.pipeline.verdict import Verdict, switch_models
from tenfold.tasks.options import stage_task


@stage_task("promote", retries=0)  # a failure takes the record back
def promote(job: Job, outcome: Outcome, verdict: Verdict) -> Outcome:
    """Makes the run's models current, if the gate let them pass. It comes last of all."""
    if outcome.run.summary.promoted:
        switch_models(job, outcome.run, verdict)
    return outcome
