"""Ending a run: the gate, the report, the record, and last of all the switch of models."""

import logging

from msgspec.structs import replace

from tenfold.errors import describe_error
from tenfold.pipeline.judging import Standings, rank_models
from tenfold.pipeline.ledger import Ledger
from tenfold.pipeline.pages import write_index, write_report
from tenfold.pipeline.report_tables import store_report_tables
from tenfold.pipeline.result import Result, result_of
from tenfold.pipeline.stored_reading import kind_of
from tenfold.registry.current import make_current, read_registry
from tenfold.registry.gate import Candidate, Decision, decide
from tenfold.registry.records import Run, Summary, Winner
from tenfold.store.files import hash_value
from tenfold.store.views import write_latest

log = logging.getLogger(__name__)
_LATEST_TABLES = {
    "ingest": ["data"],
    "validate": ["checks", "failing_rows"],
    "preprocess": ["features"],
    "report": ["scores", "metrics", "comparisons"],
}


def conclude(ledger: Ledger) -> Result:
    log.debug("%s: writing the report", ledger.job.name)
    causes = ledger.causes()
    if ledger.plans:
        run = _conclude_training(ledger)
    else:
        run = _report(ledger, ledger.summary("ok" if ledger.passed else "failed_checks", []))
        ledger.history.save(run)
    _refresh_views(ledger, run)
    return result_of(ledger.job.project, run, causes)


def conclude_with_error(ledger: Ledger, error: BaseException) -> Result:
    """Records the error if it can. The same error again adds no run."""
    job = ledger.job
    reasons = [describe_error(error).replace(f"{job.project.root}/", "")]
    try:
        last = next(ledger.history.newest_first(), None)
        if last and (last.summary.reasons, last.fingerprint) == (reasons, ledger.fingerprint()):
            return replace(result_of(job.project, last), stages={})
        causes = ledger.causes()
        run = _report(ledger, ledger.summary("error", reasons))
        ledger.history.save(run)
    except Exception:  # a full disk, say: the first error is the one to report
        log.debug("The error could not be recorded.", exc_info=True)
        return Result(name=job.name, status="error", reasons=reasons)
    _refresh_views(ledger, run)
    return result_of(job.project, run, causes)


def _conclude_training(ledger: Ledger) -> Run:
    history, contenders = ledger.history, ledger.contenders()
    standings = rank_models(contenders)
    by_name = {each.plan.name: each for each in contenders}
    # The folds are left out: other folds of the same rows give the same model.
    files = ledger.stages["validate"].manifest.files
    data = ledger.stages["ingest"].digest, files.get("quarantine.parquet")
    plans = [by_name[winner.model].plan for winner in standings.winners]
    identity = hash_value(data, ledger.job.settings.prepare, plans)
    kind = kind_of(ledger.stages["ingest"])
    candidate = Candidate(kind, identity, standings.winners, standings.scores, by_name)
    registry = read_registry(history)
    decision = decide(history, registry, candidate, ledger.job.settings.floor)

    summary = ledger.summary("ok" if decision.promote else "held", [])
    summary = replace(summary, scores=standings.scores, winners=standings.winners)
    summary = replace(summary, reasons=_reasons(summary, decision))
    run = replace(
        _report(ledger, summary, standings), identity=identity, judged_against=registry.current
    )
    history.save(run)
    if decision.promote:
        anchors = {winner.role: run.id for winner in standings.winners} | decision.anchors
        try:
            make_current(history, registry, run.id, anchors)
        except OSError:
            if read_registry(history).current != run.id:
                history.record_path(run.id).unlink()  # it says "promoted"
                raise
    return run


def _reasons(summary: Summary, decision: Decision) -> list[str]:
    if decision.promote:
        return decision.evidence + [_caveat(w) for w in summary.winners if not w.beats_baseline]
    command = f"tenfold promote {summary.dataset} {summary.id}"
    return [*decision.objections, f"If the change is intended, run `{command}`."]


def _caveat(winner: Winner) -> str:
    if winner.model == winner.baseline:
        return (
            f"Nothing beat the baseline, so the current {winner.role} is {winner.baseline} itself."
        )
    return f"The {winner.role}, {winner.model}, is not clearly better than the baseline."


def _report(ledger: Ledger, summary: Summary, standings: Standings | None = None) -> Run:
    summary = ledger.with_changes(summary)
    validated = ledger.stages.get("validate")
    contenders = ledger.contenders() if standings else []
    ledger.add("report", store_report_tables(ledger.job, summary, validated, contenders, standings))
    run = ledger.record(summary)
    write_report(ledger.job.project, ledger.history, run)
    return run


def _refresh_views(ledger: Ledger, run: Run) -> None:
    """The run is over and recorded, so a failure here only warns; the next run repairs it."""
    tables = {
        name: ledger.stages[label].path / f"{name}.parquet"
        for label, names in _LATEST_TABLES.items()
        for name in names
        if label in ledger.stages and ledger.stages[label].has(name)
    }
    for label, stage in ledger.stages.items():
        if label.startswith("evaluate/") and stage.has("predictions"):
            tables[f"predictions-{stage.path.name.rpartition('-')[0]}"] = (
                stage.path / "predictions.parquet"
            )
    try:
        write_index(ledger.job.project)
        if ledger.job.command == "run":
            write_latest(ledger.history.folder, run.id, tables)
    except OSError as error:
        log.warning("%s: the index or latest/ is out of date: %s", ledger.job.name, error.strerror)
