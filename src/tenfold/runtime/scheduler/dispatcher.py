"""Starting the flow runs that are due, each in a process of its own.

Prefect's runner would make up every missed run, and leave its children behind when killed. It also
runs whatever code a deployment names.
"""

import subprocess
import threading
from collections.abc import Callable
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import SetStateStatus
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Failed, Pending

from tenfold.config.project import Project
from tenfold.runtime.scheduler.deployments import is_on_schedule
from tenfold.runtime.scheduler.run_process import RunProcess
from tenfold.runtime.scheduler.schedules import ScheduledJob

# Starts the process of a flow run, and pipes its error output. The flag is `is_on_schedule`.
Launcher = Callable[[ScheduledJob, UUID, bool], subprocess.Popen[bytes]]
_MOST_AT_ONCE = 2  # of each command: a run uses every core, but must not hold up all the others
_SECONDS_TO_CLOSE_A_RUN = 10


class Dispatcher:
    def __init__(self, client: SyncPrefectClient, launch: Launcher) -> None:
        self._client, self._launch = client, launch
        self._running: dict[ScheduledJob, RunProcess] = {}
        self._one_has_ended = threading.Event()

    @property
    def flow_run_ids(self) -> set[UUID]:
        return {process.flow_run_id for process in self._running.values()}

    def start(self, project: Project, due: dict[ScheduledJob, list[FlowRun]]) -> None:
        for job, runs in due.items():
            run = self._without_missed(runs)[0]
            alike = sum(other.command == job.command for other in self._running)
            if refusal := _refusal(project, job, run):
                self._client.set_flow_run_state(run.id, Failed(message=refusal), force=True)
            elif job not in self._running and alike < _MOST_AT_ONCE:
                self._start(project, job, run)

    def _without_missed(self, runs: list[FlowRun]) -> list[FlowRun]:
        """The newest scheduled run stands for the earlier ones. Runs started by hand all stay."""
        missed = list(filter(is_on_schedule, runs))[:-1]
        for run in missed:
            self._client.delete_flow_run(run.id)
        return [run for run in runs if run not in missed]

    def _start(self, project: Project, job: ScheduledJob, run: FlowRun) -> None:
        if self._client.set_flow_run_state(run.id, Pending()).status != SetStateStatus.ACCEPT:
            return
        try:
            process = self._launch(job, run.id, is_on_schedule(run))
        except OSError as error:
            self._client.set_flow_run_state(run.id, Failed(message=str(error)), force=True)
            raise
        on_end = self._one_has_ended.set
        self._running[job] = RunProcess(self._client, project, job, run.id, process, on_end)
        self._running[job].start()

    def watch(self) -> None:
        """Forgets the runs that have ended, and stops those that someone has cancelled."""
        self._running = {job: each for job, each in self._running.items() if not each.has_ended}
        for process in self._running.values():
            if self._is_cancelled(process.flow_run_id):
                process.cancel(Cancelled())

    def wait(self, seconds: float) -> None:
        """Returns early when a run ends, so that the next one starts at once."""
        self._one_has_ended.wait(seconds)
        self._one_has_ended.clear()

    def _is_cancelled(self, flow_run_id: UUID) -> bool:
        try:
            state = self._client.read_flow_run(flow_run_id).state
        except ObjectNotFound:
            return True
        return state is not None and (state.is_cancelling() or state.is_cancelled())

    def stop(self) -> None:
        for process in self._running.values():
            process.cancel(Cancelled(message="`tenfold serve` was stopped."))
        for process in self._running.values():
            process.join(_SECONDS_TO_CLOSE_A_RUN)


def _refusal(project: Project, job: ScheduledJob, run: FlowRun) -> str | None:
    """The server may ask for `force` and the like, but not for another file or project."""
    for key, own in (("name", job.name), ("project", str(project.root))):
        if run.parameters.get(key, own) != own:
            return f"Refused: in this deployment, `{key}` must stay {own!r}."
    return None
