from tenfold.evaluation.protocols import Split
from tenfold.problems.results import Evaluated
from tenfold.stages import evaluate as testing
from tenfold.stages.evaluate import ModelWork
from tenfold.stages.threads import single_threaded
from tenfold.store.stages import Stage
from tenfold.tasks.options import stage_task


@stage_task("evaluate {work.plan.name}, {split.protocol} {split.fold}")
def evaluate_split(work: ModelWork, split: Split) -> Stage:
    """Fits one model on a split's training rows, and predicts its test rows."""
    with single_threaded():
        return testing.evaluate_split(work, split)


@stage_task("evaluate {work.plan.name}")
def evaluate(work: ModelWork, splits: list[Stage]) -> Evaluated:
    """Scores one model. With no `splits` from `evaluate_split`, it goes through them itself."""
    with single_threaded():
        return testing.evaluate(work, splits)
