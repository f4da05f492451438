"""The train stage: one model, fitted on all rows."""

import logging

from tenfold.problems.protocol import problem_for
from tenfold.problems.results import Candidate, Evaluated, Trained
from tenfold.stages.evaluate import ModelWork
from tenfold.stages.keys import (
    reuse_or_compute,
)
from tenfold.store.stages import Output

log = logging.getLogger(__name__)


def train(work: ModelWork, evaluated: Evaluated) -> Candidate:
    def compute() -> Output:
        log.debug("%s: training %s", work.job.name, work.plan.name)
        return problem_for(work.kind).train(work.prepared, work.plan)

    trained = reuse_or_compute(work.job, work.train_key, compute).view(Trained)
    return Candidate(work.plan, work.ingested, work.prepared, trained, evaluated)
