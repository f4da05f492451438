"""The models compared, for each role."""

from tenfold.problems.inference import LEVEL
from tenfold.registry.records import Winner
from tenfold.reporting import wording as w
from tenfold.reporting.blocks import Block, Table
from tenfold.reporting.stored import StoredRun


def is_clear(p_value: float | None) -> bool:
    return p_value is not None and p_value < 1 - LEVEL


def blocks(run: StoredRun) -> list[Block]:
    return [_standings(run, winner) for winner in run.summary.winners]


def _standings(run: StoredRun, winner: Winner) -> Table:
    plans = [plan for plan in run.summary.models if winner.role in plan.roles]
    rows = [
        [s.model, w.number(w.metric_value(s.metric, s.value)), w.number(w.interval(s))]
        for s in (run.score(plan.name, winner.metric) for plan in plans)
    ]
    return Table(["Model", w.capital(w.metric_name(winner.metric)), "95% interval"], rows)
