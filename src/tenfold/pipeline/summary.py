"""What a run's stages add up to."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.errors import StoreError
from tenfold.evaluation.scores import Winner
from tenfold.pipeline.progress import CheckedData, Selection
from tenfold.quality.results import Validated
from tenfold.registry.current import current_run
from tenfold.registry.records import FailedCheck, InUse, Summary, history_of
from tenfold.stages.keys import effective_settings
from tenfold.stages.snapshot import input_name
from tenfold.stages.versions import all_versions
from tenfold.store.stages import Stage

if TYPE_CHECKING:
    from tenfold.pipeline.verdict import Verdict


def summarise_data(job: Job, run_id: str, data: CheckedData | None) -> Summary:
    summary = Summary(
        dataset=job.name,
        id=run_id,
        command=job.command,
        status="ok" if data and data.passed else "failed_checks",
        reasons=[],
        file=input_name(job),
        settings=effective_settings(job),
        versions=all_versions(),
        experiment=not job.promote,
        in_use=_in_use(job),
    )
    if data is None:
        return summary
    about, failing = data.ingested.about, data.validated.path / f"{Validated.failing_rows}.parquet"
    blames_rows = any(finding.samples for finding in data.validated.about.findings)
    return replace(
        summary,
        input_hash=_input_hash(data.stored),
        data=replace(about, credit=job.settings.credit or about.credit),
        failed_checks=msgspec.convert(data.validated.manifest.facts["findings"], list[FailedCheck]),
        failing_rows=job.project.relative(failing) if blames_rows else None,
        against=data.reference.about.name if data.reference else None,
        notes=about.notes,
    )


def with_models(summary: Summary, selection: Selection, verdict: Verdict) -> Summary:
    design, leaderboard = selection.candidates[0].prepared.design, selection.selected.leaderboard
    plans = [each.plan for each in selection.candidates]
    summary = replace(
        summary,
        status="ok" if verdict.decision.promote or summary.experiment else "held",
        method=design.method,
        folds=design.folds,
        leak=design.leak,
        live=verdict.decision.live,
        hold=None if summary.experiment else verdict.decision.hold,
        notes=[*summary.notes, *design.notes, *(plan.note for plan in plans if plan.note)],
        models=plans,
        scores=leaderboard.scores,
        winners=leaderboard.winners,
    )
    return replace(summary, reasons=_reasons(summary, verdict))


def _in_use(job: Job) -> InUse | None:
    try:
        run = current_run(history_of(job))
    except StoreError:
        return None
    return InUse(run.id, run.summary.winners)


def _reasons(summary: Summary, verdict: Verdict) -> list[str]:
    decision, command = verdict.decision, f"`tenfold promote {summary.dataset} {summary.id}`"
    caveats = [_caveat(winner) for winner in summary.winners if not winner.beats_baseline]
    if summary.experiment:
        opinion = "pass it" if decision.promote else "hold it"
        return [
            f"It was not promoted, as asked. The gate would {opinion}.",
            *(decision.objections or decision.evidence),
            *caveats,
            f"To use it, run {command}.",
        ]
    if hold := decision.hold:
        return [*hold.seen, *decision.evidence, hold.stays, hold.if_intended, hold.if_not]
    return decision.evidence + caveats


def _caveat(winner: Winner) -> str:
    if winner.model == winner.baseline:
        return f"Nothing beat the baseline, so the best {winner.role} is {winner.baseline} itself."
    return f"The {winner.role}, {winner.model}, is not clearly better than the baseline."


def _input_hash(stored: Stage) -> str:
    hashes = list(stored.manifest.files.values()) or [stored.digest]
    return hashes[0] if len(hashes) == 1 else hashlib.sha256(" ".join(hashes).encode()).hexdigest()
