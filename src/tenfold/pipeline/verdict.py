"""Putting a run's winners before the gate, and the switch of models."""

from dataclasses import dataclass

from tenfold.config.job import Job
from tenfold.errors import StoreError
from tenfold.pipeline.progress import CheckedData, Selection
from tenfold.problems.code import code_digest
from tenfold.problems.results import Prepared
from tenfold.problems.tabular.model import BLEND
from tenfold.registry.current import make_current, named_as_current, read_registry
from tenfold.registry.gate import Challenger, Decision, decide
from tenfold.registry.records import Run, history_of
from tenfold.serving.trial import try_out
from tenfold.stages.keys import fingerprint
from tenfold.store.files import hash_value


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    identity: str  # of the training data and the winning models
    judged_against: str | None  # the run that is current


def judge(job: Job, data: CheckedData, selection: Selection) -> Verdict:
    history, leaderboard = history_of(job), selection.selected.leaderboard
    by_name = {each.plan.name: each for each in selection.candidates}
    rows = data.ingested.digest, data.validated.manifest.files.get("quarantine.parquet")
    plans = [by_name[winner.model].plan for winner in leaderboard.winners]
    # A blend is the mean of its folds' models. Any other is the same whatever the folds.
    prepared, settings = selection.candidates[0].prepared, job.settings
    blended = any(plan.estimator == BLEND for plan in plans)
    folds = blended and prepared.manifest.files[f"{Prepared.folds}.parquet"]
    code, repeats = code_digest(job), settings.recommend.repeats
    others = settings.decision, settings.evaluate.group, code, folds, repeats
    identity = hash_value(rows, job.settings.prepare, plans, *filter(None, others))
    kind, run = data.ingested.about.kind, history.next_id(fingerprint(job, data.stored.digest))
    challenger = Challenger(kind, identity, leaderboard.winners, leaderboard.scores, by_name, run)
    registry = read_registry(history)
    return Verdict(decide(history, registry, challenger, job.settings), identity, registry.current)


def switch_models(job: Job, run: Run, verdict: Verdict) -> None:
    history = history_of(job)
    anchors = {winner.role: run.id for winner in run.summary.winners} | verdict.decision.anchors
    try:
        try_out(job.project, history, run)
        make_current(history, read_registry(history), run.id, anchors)
    except (OSError, StoreError):
        if named_as_current(history) != run.id:
            history.record_path(run.id).unlink()  # it says "promoted"
            raise
