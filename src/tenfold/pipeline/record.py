"""Writing down how a run ended: its report, its record, and the views of it."""

from __future__ import annotations

import logging
import time
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import pandas as pd
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.pipeline.causes import causes
from tenfold.pipeline.pages import write_index, write_report
from tenfold.pipeline.progress import CheckedData, Selection, labelled_stages
from tenfold.pipeline.result import Outcome, Result, result_of
from tenfold.pipeline.summary import summarise_data, with_models
from tenfold.problems.results import Evaluated, Prepared, Selected
from tenfold.quality.clock import clock_state
from tenfold.quality.results import Validated
from tenfold.registry.diff import differences
from tenfold.registry.records import Run, Summary, history_of
from tenfold.stages.keys import fingerprint, reuse_or_compute, stage_key
from tenfold.store.ingested import Ingested
from tenfold.store.parquet import write_table
from tenfold.store.stages import Output, Stage
from tenfold.store.views import Writer, write_latest

if TYPE_CHECKING:
    from tenfold.pipeline.verdict import Verdict

log = logging.getLogger(__name__)
_FROM_VALIDATION = (
    Validated.checks,
    Validated.profile,
    Validated.distribution,
    Validated.drift,
    Validated.shifts,
)
_MOST_LATEST_CELLS = 50_000_000
_LATEST_TABLES = {
    "ingest": [Ingested.data],
    "validate": [Validated.checks, Validated.failing_rows],
    "preprocess": [Prepared.features],
    "select": [Selected.scores, Selected.metrics, Selected.comparisons],
}


def record_run(
    job: Job, data: CheckedData, selection: Selection | None, verdict: Verdict | None
) -> Outcome:
    log.debug("%s: writing the report", job.name)
    history, mark = history_of(job), fingerprint(job, data.stored.digest)
    summary = summarise_data(job, history.next_id(mark), data)
    if selection and verdict:
        summary = with_models(summary, selection, verdict)
    earlier = (run for run in history.newest_first() if run.summary.status != "error")
    previous = next((run for run in earlier if run.summary.command == job.command), None)
    if previous:
        changes = differences(previous.summary, summary)
        summary = replace(summary, previous=previous.id, changes=changes)
    run = _report(job, summary, mark, data.checked_at, data, selection)
    if verdict:
        run = replace(run, identity=verdict.identity, judged_against=verdict.judged_against)
    history.save(run)
    return Outcome(run, causes(job, history, previous, labelled_stages(data, selection)))


def record_error(job: Job, started: float, data: CheckedData | None, cause: str) -> Result:
    """Records the error if it can. The same error again adds no run."""
    history, reasons = (
        history_of(job),
        [job.settings.scrub(cause).replace(f"{job.project.root}/", "")],
    )
    try:
        mark = fingerprint(job, data.stored.digest if data else None)
        last = next(history.newest_first(), None)
        if last and (last.summary.reasons, last.fingerprint) == (reasons, mark):
            return replace(result_of(job.project, last), stages={})
        summary = summarise_data(job, history.next_id(mark), data)
        run = _report(job, replace(summary, status="error", reasons=reasons), mark, started, data)
        history.save(run)
    except Exception:  # a full disk, say: the first error is the one to report
        log.debug("The error could not be recorded.", exc_info=True)
        return Result(name=job.name, status="error", reasons=reasons)
    refresh_views(job, run)
    return result_of(job.project, run, causes(job, history, None, labelled_stages(data, None)))


def report_stage(
    job: Job, summary: Summary, data: CheckedData | None, selection: Selection | None
) -> Stage:
    """Every table that a report is built from, small and in one folder."""
    sources: list[tuple[Stage, list[str]]] = []
    if data:
        sources.append((data.validated, list(filter(data.validated.has, _FROM_VALIDATION))))
    if selection:
        sources.append((selection.selected, selection.selected.table_names()))

    def compute() -> Output:
        tables = {name: stage.table(name) for stage, names in sources for name in names}
        text = msgspec.json.encode(summary).decode()
        return Output({"summary": pd.DataFrame({"json": [text]})} | tables)

    digests = [stage.digest for stage, _ in sources]
    key = stage_key(job, "report", module=__name__, data=digests, summary=summary)
    return reuse_or_compute(job, key, compute)


def _report(
    job: Job,
    summary: Summary,
    mark: str,
    started: float,
    data: CheckedData | None,
    selection: Selection | None = None,
) -> Run:
    history = history_of(job)
    stages = labelled_stages(data, selection)
    stages["report"] = report_stage(job, summary, data, selection)
    times = summary.data.latest_times if summary.data else {}
    run = Run(
        summary=summary,
        started=started,
        seconds=time.time() - started,
        fingerprint=mark,
        stages={
            label: stage.path.relative_to(history.folder).as_posix()
            for label, stage in stages.items()
        },
        clock=clock_state(times, job.settings.checks, started),
        source=job.settings.label or None,
        configured=job.name in job.project.settings.datasets,
    )
    write_report(job.project, history, run)
    return run


def refresh_views(job: Job, run: Run) -> None:
    """The run is over and recorded, so a failure here only warns; the next run repairs it."""
    folder = history_of(job).folder
    tables: dict[str, Path] = {}
    for label, path in run.stages.items():
        tables |= {
            name: folder / path / f"{name}.parquet" for name in _LATEST_TABLES.get(label, ())
        }
        if label.startswith("evaluate/"):
            model = Path(path).name.rpartition("-")[0]
            tables[f"predictions-{model}"] = folder / path / f"{Evaluated.predictions}.parquet"
    try:
        write_index(job.project)
        if job.command == "run" and job.promote:
            stored = {name: path for name, path in tables.items() if path.is_file()}
            write_latest(folder, run.id, stored | _joined_parts(job, run))
    except OSError as error:
        log.warning("%s: the index or latest/ is out of date: %s", job.name, error.strerror)


def _joined_parts(job: Job, run: Run) -> dict[str, Writer]:
    """A table in parts has no one file to copy."""
    if "ingest" not in run.stages:
        return {}
    ingested = history_of(job).stage(run, "ingest", checked=False).view(Ingested)
    cells = ingested.about.rows * len(ingested.about.columns)
    if not ingested.in_parts or cells > _MOST_LATEST_CELLS:
        return {}
    return {Ingested.data: lambda path: write_table(path, ingested.data)}
