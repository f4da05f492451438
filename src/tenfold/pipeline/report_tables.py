"""The report stage: every table that a report is built from, small and in one folder."""

import msgspec
import pandas as pd

from tenfold.config.job import Job
from tenfold.pipeline.judging import Standings
from tenfold.pipeline.keys import reuse_or_compute, slot
from tenfold.problems.protocol import Contender, problem_for
from tenfold.registry.records import Summary
from tenfold.store.stages import Output, Stage

_FROM_VALIDATION = ("checks", "profile", "distribution", "drift")


def store_report_tables(
    job: Job,
    summary: Summary,
    validated: Stage | None,
    contenders: list[Contender],
    standings: Standings | None,
) -> Stage:
    def compute() -> Output:
        tables = {"summary": pd.DataFrame({"json": [msgspec.json.encode(summary).decode()]})}
        if validated:
            tables |= {
                name: validated.table(name) for name in _FROM_VALIDATION if validated.has(name)
            }
        if standings and summary.data:
            chosen = {winner.role: winner.model for winner in standings.winners}
            tables |= standings.tables
            tables |= problem_for(summary.data.kind).describe(contenders, chosen).tables
        return Output(tables)

    data = validated and validated.digest, [each.evaluated.digest for each in contenders]
    return reuse_or_compute(job, slot(job, "report", data=data, summary=summary), compute)
