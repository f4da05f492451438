"""One Prefect deployment for each schedule."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, cast
from uuid import UUID
from zoneinfo import ZoneInfo

from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.states import Failed, Scheduled
from prefect.types.entrypoint import EntrypointType

from tenfold.config.project import Project
from tenfold.config.settings import Schedule
from tenfold.runtime.scheduler.schedules import (
    ScheduledJob,
    fault_in,
    prefect_schedule,
    schedules_of,
)
from tenfold.runtime.state import team_address
from tenfold.store.files import hash_value

_CATCH_UP = "catch-up"  # the tag of a run that stands for those missed while `serve` is stopped


@dataclass(frozen=True)
class Deployment:
    id: UUID
    schedule: Schedule
    fault: str | None  # why it has no schedule on the server


def is_on_schedule(run: FlowRun) -> bool:
    """As against a run that someone started by hand."""
    return run.auto_scheduled or _CATCH_UP in run.tags


class Deployments:
    def __init__(
        self, client: SyncPrefectClient, flows: Mapping[str, Flow[..., Any]], project: Project
    ) -> None:
        self._client, self._flows, self._root = client, flows, project.root
        self.applied: dict[ScheduledJob, Deployment] = {}
        # A team's server has other projects, whose data sets may have the same names.
        own_name = f"tenfold-{hash_value(str(project.root))[:8]}"
        self._tag = own_name if team_address() else "tenfold"
        self._suffix = f" ({own_name})" if team_address() else ""

    def apply(self, project: Project) -> None:
        """Makes the server agree with the settings, also after something was deleted there."""
        ours = DeploymentFilter.model_validate({"tags": {"all_": [self._tag]}})
        found = {each.id: each for each in self._client.read_deployments(deployment_filter=ours)}
        wanted = schedules_of(project)
        self.applied = {job: each for job, each in self.applied.items() if job in wanted}
        for job, schedule in wanted.items():
            known = self.applied.get(job)
            intact = known and known.id in found and (known.fault or found[known.id].schedules)
            if not (known and intact and known.schedule == schedule):
                self.applied[job] = self._deploy(job, schedule)
        for identifier in found.keys() - {each.id for each in self.applied.values()}:
            self._client.delete_deployment(identifier)

    def _deploy(self, job: ScheduledJob, schedule: Schedule) -> Deployment:
        fault = fault_in(job, schedule)
        deployment = RunnerDeployment.from_flow(
            self._flows[job.command],
            name=job.name + self._suffix,
            schedules=[] if fault else [prefect_schedule(job, schedule)],
            description=fault,
            paused=False,
            parameters={"name": job.name, "project": str(self._root)},
            tags=[self._tag],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        identifier, now = cast(UUID, deployment.apply()), datetime.now(UTC)
        for run in self._waiting(identifier, after=now, tags={"all_": [_CATCH_UP]}):
            self._client.delete_flow_run(run.id)  # nothing was missed
        if fault:
            self._client.create_flow_run_from_deployment(identifier, state=Failed(message=fault))
        else:
            # The server's scheduler would get to it in a few seconds, and look only 100 days ahead.
            ahead = {"end_time": (now + timedelta(weeks=1_600)).isoformat()}
            self._client.request(
                "POST", "/deployments/{id}/schedule", path_params={"id": identifier}, json=ahead
            )
        return Deployment(identifier, schedule, fault)

    def due(self) -> dict[ScheduledJob, list[FlowRun]]:
        """The runs whose time has come, oldest first. Asking marks the deployments as ready."""
        jobs = {each.id: job for job, each in self.applied.items()}
        due: dict[ScheduledJob, list[FlowRun]] = {}
        if jobs:
            now = datetime.now(UTC)
            for run in self._client.get_scheduled_flow_runs_for_deployments(list(jobs), now):
                due.setdefault(jobs[cast(UUID, run.deployment_id)], []).append(cast(FlowRun, run))
        return due

    def next_times(self, job: ScheduledJob, count: int = 3) -> list[datetime]:
        deployment = self.applied[job]
        if deployment.fault:
            return []
        runs = self._waiting(deployment.id, after=datetime.now(UTC))[:count]
        zone = ZoneInfo(deployment.schedule.timezone)
        times = (run.next_scheduled_start_time for run in runs)
        return [datetime.fromtimestamp(time.timestamp(), zone) for time in times if time]

    def pause(self) -> None:
        """A team's server runs on without us, and would gather late runs.

        Pausing deletes every run that it has scheduled, so the first is put back as our own.
        """
        for deployment in self.applied.values():
            first = next((run for run in self._waiting(deployment.id) if run.auto_scheduled), None)
            self._client.pause_deployment(deployment.id)
            if first:
                state: State[Any] = Scheduled(scheduled_time=first.next_scheduled_start_time)
                self._client.create_flow_run_from_deployment(
                    deployment.id, state=state, tags=[_CATCH_UP]
                )

    def _waiting(
        self, deployment: UUID, after: datetime | None = None, **more: Any
    ) -> list[FlowRun]:
        waiting = {
            "deployment_id": {"any_": [deployment]},
            "state": {"type": {"any_": ["SCHEDULED"]}},
            "next_scheduled_start_time": {"after_": after},
        }
        return self._client.read_flow_runs(
            flow_run_filter=FlowRunFilter.model_validate(waiting | more),
            sort=FlowRunSort.NEXT_SCHEDULED_START_TIME_ASC,
            limit=20,
        )
