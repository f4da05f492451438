from tenfold.problems.results import Candidate, Evaluated
from tenfold.stages import train as training
from tenfold.stages.evaluate import ModelWork
from tenfold.stages.threads import single_threaded
from tenfold.tasks.options import stage_task


@stage_task("train {work.plan.name}")
def train(work: ModelWork, evaluated: Evaluated) -> Candidate:
    """Makes the model that will be used, which may build on its out-of-fold results."""
    with single_threaded():
        return training.train(work, evaluated)
