"""Starting the flow runs that are due, each in a process of its own.

Prefect's runner would start a process even for an unchanged input, make up every missed run, and
leave its children behind when killed. It also runs whatever code a deployment names.
"""

import logging
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, State
from prefect.client.schemas.responses import SetStateStatus
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Completed, Crashed, Failed, Pending

from tenfold.config.job import make_job
from tenfold.config.project import Project
from tenfold.pipeline.unchanged import unchanged_result
from tenfold.registry.alerts import send_alert
from tenfold.runtime import presence
from tenfold.runtime.children import start_child, stop_child
from tenfold.runtime.crashes import close_run
from tenfold.runtime.state import StateFolder

log = logging.getLogger(__name__)
_MOST_AT_ONCE = 2  # each uses every core, but a long run must not hold up all the others


@dataclass
class _Child:
    flow_run_id: UUID
    process: subprocess.Popen[bytes]


class Dispatcher:
    """`module` runs one flow run. It takes the project's folder, a data set and the run's id."""

    def __init__(self, client: SyncPrefectClient, module: str, project: Project) -> None:
        self._client, self._module = client, module
        self._running = StateFolder(project.state_folder).running
        self._children: dict[str, _Child] = {}
        self._alerted: set[str] = set()

    def start(self, project: Project, due: dict[str, list[FlowRun]]) -> None:
        for name, runs in due.items():
            run = self._without_missed(runs)[0]
            if name not in self._children and len(self._children) < _MOST_AT_ONCE:
                self._start(project, name, run)

    def _without_missed(self, runs: list[FlowRun]) -> list[FlowRun]:
        """The newest scheduled run stands for the earlier ones. Runs started by hand all stay."""
        missed = [run for run in runs if run.auto_scheduled][:-1]
        for run in missed:
            self._client.delete_flow_run(run.id)
        return [run for run in runs if run not in missed]

    def _start(self, project: Project, name: str, run: FlowRun) -> None:
        if run.auto_scheduled and (same := unchanged_result(make_job(project, name))):
            end = Completed if same.status == "ok" else Failed
            message = f"Nothing has changed since run {same.run} ({same.status})."
            self._client.set_flow_run_state(run.id, end(name="Unchanged", message=message), True)
            return
        if self._client.set_flow_run_state(run.id, Pending()).status == SetStateStatus.ACCEPT:
            arguments = str(project.root), name, str(run.id)
            child = start_child(self._module, *arguments, folder=Path.cwd(), environment=os.environ)
            self._children[name] = _Child(run.id, child)

    def watch(self, project: Project) -> None:
        """Deals with the runs that have ended, or that someone has cancelled."""
        for name, child in list(self._children.items()):
            status = child.process.poll()
            if status == 0:
                self._alerted.discard(name)
                self._end(name, Crashed(message="Its process did not report the end."))
            elif status is not None:
                how = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
                self._report_crash(project, name, how)
                self._end(name, Crashed(message=f"Its process {how}."))
            elif self._is_cancelled(child.flow_run_id):
                log.info("%s: cancelled", name)
                self._end(name, Cancelled())

    def _report_crash(self, project: Project, name: str, how: str) -> None:
        text = f"The scheduled run of {name} crashed: its process {how}."
        log.error("%s", text)
        if name not in self._alerted and send_alert(project, f"Tenfold: {text}"):
            self._alerted.add(name)  # once for a row of crashes

    def _is_cancelled(self, flow_run_id: UUID) -> bool:
        try:
            state = self._client.read_flow_run(flow_run_id).state
        except ObjectNotFound:
            return True
        return state is not None and (state.is_cancelling() or state.is_cancelled())

    def _end(self, name: str, end: State[Any]) -> None:
        child = self._children[name]
        stop_child(child.process)
        close_run(self._client, child.flow_run_id, end)
        presence.remove(self._running / str(child.flow_run_id))
        del self._children[name]

    def stop(self) -> None:
        for child in self._children.values():  # all of them first, in case the server is gone
            stop_child(child.process)
        for name in list(self._children):
            self._end(name, Cancelled(message="`tenfold serve` was stopped."))
