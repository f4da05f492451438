"""The train stage: one model, fitted on all rows."""

import logging

from msgspec.structs import replace

from tenfold.problems.code import code_root
from tenfold.problems.importer import code_table
from tenfold.problems.results import Candidate, Evaluated, Trained
from tenfold.stages.evaluate import ModelWork
from tenfold.stages.keys import reuse_or_compute
from tenfold.store.stages import Output

log = logging.getLogger(__name__)


def train(work: ModelWork, evaluated: Evaluated) -> Candidate:
    def compute() -> Output:
        log.debug("%s: training %s", work.job.name, work.plan.name)
        output = work.problem().train(work.prepared, work.plan, evaluated)
        code = {Trained.code: code_table(work.code)} if work.code else {}
        return replace(output, tables=output.tables | code)

    trained = reuse_or_compute(work.job, work.train_key, compute).view(Trained)
    root = code_root(work.job.project)
    return Candidate(work.plan, work.ingested, work.prepared, trained, evaluated, root)
