"""Keeping the schedules of `tenfold.toml` while it is edited, and the server comes and goes."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from prefect import Flow, get_client

from tenfold.config.project import CONFIG_NAME, Project, open_project
from tenfold.errors import ConfigError, TenfoldError, describe_error
from tenfold.pipeline.failures import record_failure
from tenfold.registry.alerts import send_alert
from tenfold.runtime.crashes import close_abandoned_runs
from tenfold.runtime.flow_runs import explaining_server_errors
from tenfold.runtime.scheduler.deployments import Deployment, Deployments
from tenfold.runtime.scheduler.dispatcher import Dispatcher, Launcher
from tenfold.runtime.scheduler.schedules import ScheduledJob, fault_in, schedules_of
from tenfold.runtime.state import StateFolder, team_address

log = logging.getLogger(__name__)
_POLL_SECONDS = 1
_SECONDS_BETWEEN_REPAIRS = 5
_SECONDS_OF_TROUBLE_BEFORE_AN_ALERT = 60


def refuse_if_nothing_can_run(project: Project) -> None:
    faults = {job: fault_in(job, schedule) for job, schedule in schedules_of(project).items()}
    if faults and all(faults.values()):
        for job, fault in faults.items():
            record_failure(project, job.name, str(fault), job.command)
        raise ConfigError("\n".join(map(str, faults.values())))


def keep_schedules(
    project: Project,
    flows: Mapping[str, Flow[..., Any]],
    launch: Launcher,
    announce: Callable[[Deployments], None],
    goes_on: Callable[[], bool],
) -> None:
    """`flows` has one for each command. `goes_on` is asked about once a second."""
    with get_client(sync_client=True) as client:
        with explaining_server_errors(project):
            client.hello()
        deployments, dispatcher = Deployments(client, flows, project), Dispatcher(client, launch)
        settings, trouble = _LiveSettings(project), _Trouble()
        announced: dict[ScheduledJob, Deployment] | None = None
        schedules, repair_at = None, 0.0
        try:
            while goes_on():
                project = settings.current()
                try:
                    with explaining_server_errors(project):
                        if schedules_of(project) != schedules or time.monotonic() >= repair_at:
                            deployments.apply(project)
                            schedules = schedules_of(project)
                            repair_at = time.monotonic() + _SECONDS_BETWEEN_REPAIRS
                        if deployments.applied != announced:
                            announce(deployments)
                            _report_new_faults(project, deployments.applied, announced or {})
                            announced = dict(deployments.applied)
                        dispatcher.watch()
                        state = StateFolder(project.state_folder)
                        close_abandoned_runs(client, state, spared=dispatcher.flow_run_ids)
                        dispatcher.start(project, deployments.due())
                    trouble.clear()
                except (TenfoldError, OSError) as error:
                    trouble.report(project, f"Scheduled runs cannot start: {describe_error(error)}")
                dispatcher.wait(_POLL_SECONDS)
        finally:
            dispatcher.stop()
            if team_address():
                with suppress(TenfoldError), explaining_server_errors(project):
                    deployments.pause()


def _report_new_faults(
    project: Project, now: dict[ScheduledJob, Deployment], before: dict[ScheduledJob, Deployment]
) -> None:
    for job, deployment in now.items():
        if deployment.fault and deployment != before.get(job):
            log.error("%s", deployment.fault)
            failure = project, job.name, deployment.fault, job.command
            # On a thread, since it waits for any run of that data set.
            threading.Thread(target=record_failure, args=failure, daemon=True).start()


class _Trouble:
    """Tells of a lasting problem once."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._alert_at: float | None = None

    def report(self, project: Project, text: str) -> None:
        now = time.monotonic()
        later = now + _SECONDS_OF_TROUBLE_BEFORE_AN_ALERT
        if self._alert_at is None:
            log.warning("%s", text)
            self._alert_at = later
        if now >= self._alert_at:
            self._alert_at = float("inf") if send_alert(project, f"Tenfold: {text}") else later


class _LiveSettings:
    """Follows edits to `tenfold.toml`. While it has a mistake, the last good schedules hold."""

    def __init__(self, project: Project) -> None:
        self._project, self._trouble = project, _Trouble()

    def current(self) -> Project:
        root = self._project.root
        try:
            if not (root / CONFIG_NAME).is_file():  # as for a moment when some editors save
                raise ConfigError(f"{CONFIG_NAME} is missing.")
            self._project = open_project(root)
            self._trouble.clear()
        except (TenfoldError, OSError) as error:
            self._trouble.report(self._project, describe_error(error))
        return self._project
