"""Alerting once for each run that failed or was held, and again until it arrives."""

from contextlib import suppress

from tenfold.config.job import Job
from tenfold.pipeline.result import Result
from tenfold.registry.alerts import send_alert
from tenfold.stages.keys import job_folder
from tenfold.store.files import write_atomically

_HEADLINES = {
    "error": "stopped with an error",
    "failed_checks": "failed its checks",
    "held": "was held by the gate",
}


def notify(job: Job, result: Result) -> None:
    if result.status == "ok":
        return
    receipt = job_folder(job) / ".alerted"
    if result.run and receipt.is_file() and receipt.read_bytes() == result.run.encode():
        return
    # Sample values stay out: an alert leaves the machine.
    failures = [
        f"{failed.check}: {failed.column or 'the table'}"
        for failed in result.failed_checks
        if failed.severity == "error"
    ]
    lines = [
        f"Tenfold: the run of {result.name} {_HEADLINES[result.status]} ({result.status}).",
        *result.reasons,
        *failures,
        *([f"Report: {result.report}"] if result.report else []),
    ]
    if send_alert(job.project, "\n".join(lines)) and result.run:
        with suppress(OSError):  # on a full disk, the alert is simply sent again
            write_atomically(receipt, result.run.encode())
