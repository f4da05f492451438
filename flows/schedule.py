"""Running the retraining flow on each data set's schedule."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from uuid import UUID

import httpx
from prefect import get_client
from prefect.exceptions import ObjectNotFound

from tenfold.config.project import CONFIG_NAME, Project, open_project
from tenfold.errors import ConfigError, TenfoldError, describe_error
from tenfold.flows.training import RunFailedError, retrain
from tenfold.pipeline.result import Result
from tenfold.registry.alerts import send_alert
from tenfold.runtime.connection import Connection, team_address
from tenfold.runtime.crashes import close_abandoned_runs
from tenfold.runtime.deployments import Deployments, schedules_of
from tenfold.runtime.dispatch import Dispatcher
from tenfold.runtime.flow_runs import check_server, run_pending
from tenfold.runtime.state import StateFolder

log = logging.getLogger(__name__)
Timetable = dict[str, list[datetime]]
_POLL_SECONDS = 1
_SECONDS_OF_TROUBLE_BEFORE_AN_ALERT = 60


def keep_schedules(
    project: Project, server: Connection, run_module: str, announce: Callable[[Timetable], None]
) -> None:
    """Runs until it is interrupted, or the project's own server dies."""
    check_server()
    with get_client(sync_client=True) as client:
        deployments = Deployments(client, retrain, project)
        dispatcher = Dispatcher(client, run_module, project)
        settings, applied = _LiveSettings(project), None
        trouble = _Trouble(_SECONDS_OF_TROUBLE_BEFORE_AN_ALERT)
        try:
            while not server.has_died():
                project = settings.current()
                try:
                    if (schedules := schedules_of(project)) != applied:
                        deployments.apply(project)
                        announce({name: deployments.next_times(name) for name in schedules})
                        applied = schedules
                    dispatcher.watch(project)
                    close_abandoned_runs(client, StateFolder(project.state_folder))
                    dispatcher.start(project, deployments.due())
                    trouble.clear()
                except (httpx.HTTPError, ObjectNotFound, OSError) as error:
                    trouble.report(project, f"Scheduled runs cannot start: {_cause(error)}")
                time.sleep(_POLL_SECONDS)
        finally:
            with suppress(httpx.HTTPError, ObjectNotFound):
                dispatcher.stop()
                if team_address():
                    deployments.pause()


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return describe_error(error)
    return f"Prefect's server does not answer properly ({type(error).__name__})."


class _Trouble:
    """Tells of a lasting problem once."""

    def __init__(self, grace_seconds: float) -> None:
        self._grace_seconds = grace_seconds
        self.clear()

    def clear(self) -> None:
        self._alert_at: float | None = None

    def report(self, project: Project, text: str) -> None:
        now = time.monotonic()
        if self._alert_at is None:
            log.warning("%s", text)
            self._alert_at = now + self._grace_seconds
        if now >= self._alert_at:
            delivered = send_alert(project, f"Tenfold: {text}")
            self._alert_at = float("inf") if delivered else now + self._grace_seconds


class _LiveSettings:
    """Follows edits to `tenfold.toml`. While it has a mistake, the last good schedules hold."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._trouble = _Trouble(_SECONDS_OF_TROUBLE_BEFORE_AN_ALERT)

    def current(self) -> Project:
        root = self._project.root
        try:
            if not (root / CONFIG_NAME).is_file():  # as for a moment when some editors save
                raise ConfigError(f"{CONFIG_NAME} is missing.")
            edited = open_project(root)
            schedules_of(edited)
        except (TenfoldError, OSError) as error:
            self._trouble.report(self._project, describe_error(error))
        else:
            self._trouble.clear()
            self._project = edited
        return self._project


def run_scheduled(project: Project, name: str, flow_run_id: UUID) -> Result:
    with get_client(sync_client=True) as client:
        flow_run = client.read_flow_run(flow_run_id)
    # The server may ask for `force` and the like, but not for another file or project.
    parameters = flow_run.parameters | {"name": name, "project": str(project.root)}
    try:
        return run_pending(project, retrain, flow_run, parameters)
    except RunFailedError as failure:
        return failure.result
