"""One Prefect deployment for each data set with a schedule."""

from datetime import UTC, datetime, timedelta
from typing import Any, cast
from uuid import UUID
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.schedules import CronSchedule, IntervalSchedule
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.types.entrypoint import EntrypointType

from tenfold.config.project import CONFIG_NAME, Project
from tenfold.config.settings import Schedule
from tenfold.config.values import seconds
from tenfold.errors import ConfigError
from tenfold.runtime.connection import team_address
from tenfold.store.files import hash_value

# Without an anchor, an interval would start afresh at every restart. This one is a Monday.
_ANCHOR = datetime(2024, 1, 1)


class Deployments:
    def __init__(self, client: SyncPrefectClient, flow: Flow[..., Any], project: Project) -> None:
        self._client, self._flow, self._root = client, flow, project.root
        self._applied: dict[str, Schedule] = {}
        self._ids: dict[str, UUID] = {}
        # A team's server has other projects, whose data sets may have the same names.
        own_name = f"tenfold-{hash_value(str(project.root))[:8]}"
        self._tag = own_name if team_address() else "tenfold"
        self._suffix = f" ({own_name})" if team_address() else ""

    def apply(self, project: Project) -> None:
        """Makes the server's deployments agree with the settings."""
        wanted = schedules_of(project)
        for name, schedule in wanted.items():
            if self._applied.get(name) != schedule:
                self._ids[name] = self._deploy(name, schedule)
                self._applied[name] = schedule
        for name in self._ids.keys() - wanted.keys():
            del self._ids[name], self._applied[name]
        ours = DeploymentFilter.model_validate({"tags": {"all_": [self._tag]}})
        for deployment in self._client.read_deployments(deployment_filter=ours):
            if deployment.id not in self._ids.values():
                self._client.delete_deployment(deployment.id)

    def _deploy(self, name: str, schedule: Schedule) -> UUID:
        deployment = RunnerDeployment.from_flow(
            self._flow,
            name=name + self._suffix,
            schedules=[_prefect_schedule(name, schedule)],
            paused=False,
            parameters={"name": name, "project": str(self._root)},
            tags=[self._tag],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        identifier = cast(UUID, deployment.apply())
        # The server's scheduler would get to it in a few seconds, and look only 100 days ahead.
        ahead = {"end_time": (datetime.now(UTC) + timedelta(weeks=1_600)).isoformat()}
        self._client.request(
            "POST", "/deployments/{id}/schedule", path_params={"id": identifier}, json=ahead
        )
        return identifier

    def due(self) -> dict[str, list[FlowRun]]:
        """The runs whose time has come, oldest first. Asking marks the deployments as ready."""
        names = {identifier: name for name, identifier in self._ids.items()}
        due: dict[str, list[FlowRun]] = {}
        if names:
            now = datetime.now(UTC)
            for run in self._client.get_scheduled_flow_runs_for_deployments(list(names), now):
                due.setdefault(names[cast(UUID, run.deployment_id)], []).append(cast(FlowRun, run))
        return due

    def next_times(self, name: str, count: int = 3) -> list[datetime]:
        coming = FlowRunFilter.model_validate(
            {
                "deployment_id": {"any_": [self._ids[name]]},
                "next_scheduled_start_time": {"after_": datetime.now(UTC)},
            }
        )
        runs = self._client.read_flow_runs(
            flow_run_filter=coming, sort=FlowRunSort.NEXT_SCHEDULED_START_TIME_ASC, limit=count
        )
        zone = ZoneInfo(self._applied[name].timezone)
        times = (run.next_scheduled_start_time for run in runs)
        return [datetime.fromtimestamp(time.timestamp(), zone) for time in times if time]

    def pause(self) -> None:
        """A team's server runs on without us, and would gather late runs."""
        for identifier in self._ids.values():
            self._client.pause_deployment(identifier)


def schedules_of(project: Project) -> dict[str, Schedule]:
    """Raises `ConfigError` for a schedule that Prefect would not take."""
    datasets = project.settings.datasets
    schedules = {name: data.schedule for name, data in datasets.items() if data.schedule}
    for name, schedule in schedules.items():
        _prefect_schedule(name, schedule)
    return schedules


def _prefect_schedule(name: str, schedule: Schedule) -> CronSchedule | IntervalSchedule:
    place = f"{CONFIG_NAME}: the schedule of {name}"
    try:
        zone = ZoneInfo(schedule.timezone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ConfigError(
            f"{place} has an unknown time zone, {schedule.timezone!r}.",
            'Use a name such as "Europe/Berlin".',
        ) from None
    if schedule.every:
        if not 1 <= seconds(schedule.every) <= seconds("520w"):
            raise ConfigError(f"{place} must have an interval between 1s and 520w.")
        interval = timedelta(seconds=seconds(schedule.every))
        anchor = _ANCHOR.replace(tzinfo=zone)
        return IntervalSchedule(interval=interval, anchor_date=anchor, timezone=schedule.timezone)
    try:
        return CronSchedule(cron=schedule.cron or "", timezone=schedule.timezone)
    except ValueError:
        raise ConfigError(
            f"{place} has an invalid cron line, {schedule.cron!r}.",
            'Give minute, hour, day, month and weekday, as in "0 3 * * *".',
        ) from None
