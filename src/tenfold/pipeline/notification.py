"""Alerting once for each run that needs somebody, and again until the alert arrives."""

from contextlib import suppress
from pathlib import Path

from tenfold.config.job import Job
from tenfold.config.project import Project
from tenfold.pipeline.result import Result
from tenfold.registry.alerts import send_alert
from tenfold.registry.records import FailedCheck
from tenfold.stages.keys import job_folder
from tenfold.store.files import write_atomically

_HEADLINES = {
    "ok": "found that the model in use fell short of its promise",
    "error": "stopped with an error",
    "failed_checks": "failed its checks",
    "held": "was held by the gate",
}


def notify(job: Job, result: Result) -> None:
    falls_short = result.live is not None and result.live.short and job.promote
    if result.status == "ok" and not falls_short:
        return
    lines = [f"Tenfold: the run of {result.name} {_HEADLINES[result.status]} ({result.status})."]
    if result.live and falls_short:
        lines.append(result.live.sentence)
    lines += [*result.reasons, *([f"Report: {result.report}"] if result.report else [])]
    alert_once(job.project, job_folder(job), result.run, lines, result.failed_checks)


def alert_once(
    project: Project, folder: Path, record: str | None, lines: list[str], failed: list[FailedCheck]
) -> None:
    """`folder` keeps a receipt with the id of the `record` that the last alert was about."""
    receipt = folder / ".alerted"
    if record and receipt.is_file() and receipt.read_bytes() == record.encode():
        return
    # Sample values stay out: an alert leaves the machine.
    errors = [f"{f.check}: {f.column or 'the table'}" for f in failed if f.severity == "error"]
    if send_alert(project, "\n".join([*lines, *errors])) and record:
        with suppress(OSError):  # on a full disk, the alert is simply sent again
            write_atomically(receipt, record.encode())
