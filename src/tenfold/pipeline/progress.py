"""What a run has made so far, as tasks hand it on."""

from dataclasses import dataclass

from tenfold.problems.results import Candidate, Selected
from tenfold.quality.results import ReferencedKeys, Validated
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Stage


@dataclass(frozen=True)
class CheckedData:
    """The input, as stored, read and checked."""

    stored: Stage
    ingested: Ingested
    reference: Validated | None  # of the last accepted data, for drift
    validated: Validated
    checked_at: float
    keys: ReferencedKeys | None = None  # of other data sets, for `references` checks

    @property
    def passed(self) -> bool:
        return self.validated.passed


@dataclass(frozen=True)
class Selection:
    """Every model of a run, and their leaderboard."""

    candidates: list[Candidate]
    selected: Selected


def labelled_stages(data: CheckedData | None, selection: Selection | None) -> dict[str, Stage]:
    """By the labels that a run's record has for them, in the order of their making."""
    stages: dict[str, Stage] = {}
    if data:
        stages |= {"input": data.stored, "ingest": data.ingested}
        stages |= {"drift_reference": data.reference} if data.reference else {}
        stages |= {"references": data.keys} if data.keys else {}
        stages["validate"] = data.validated
    if selection:
        stages["preprocess"] = selection.candidates[0].prepared
        stages |= {f"evaluate/{each.plan.name}": each.evaluated for each in selection.candidates}
        stages |= {f"train/{each.plan.name}": each.trained for each in selection.candidates}
        stages["select"] = selection.selected
    return stages
