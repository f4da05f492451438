"""A killed process cannot tell Prefect that its flow run has ended, so another one does."""

import time
from collections.abc import Container
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import TaskRunFilter
from prefect.client.schemas.objects import State
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from tenfold.runtime import presence
from tenfold.runtime.state import StateFolder

_RECORDING_SECONDS = 1.5  # the project's server stores task runs in batches, a second apart


def close_abandoned_runs(
    client: SyncPrefectClient,
    state: StateFolder,
    spared: Container[UUID] = (),
    recording_seconds: float = _RECORDING_SECONDS,
) -> None:
    for mark in presence.marks(state.running):
        if UUID(mark.name) not in spared and not presence.is_alive(mark):
            killed: State[Any] = Crashed(message="Its process was killed.")
            close_run(client, UUID(mark.name), killed, recording_seconds)
            presence.remove(mark)


def has_reported_its_end(client: SyncPrefectClient, flow_run_id: UUID) -> bool:
    try:
        state = client.read_flow_run(flow_run_id).state
    except ObjectNotFound:
        return True
    return state is not None and (state.is_completed() or state.is_failed())


def close_run(
    client: SyncPrefectClient,
    flow_run_id: UUID,
    end: State[Any],
    recording_seconds: float = _RECORDING_SECONDS,
) -> None:
    """Gives the state `end` to a flow run that has not finished, and to its unfinished tasks."""
    if has_reported_its_end(client, flow_run_id):
        return
    flow_run = client.read_flow_run(flow_run_id)
    if not (flow_run.state and flow_run.state.is_final()):
        client.set_flow_run_state(flow_run_id, end, force=True)
    if flow_run.start_time:
        time.sleep(recording_seconds)
    unfinished = TaskRunFilter.model_validate(
        {
            "flow_run_id": {"any_": [flow_run_id]},
            "state": {"type": {"any_": ["PENDING", "RUNNING", "SCHEDULED"]}},
        }
    )
    for task_run in client.read_task_runs(task_run_filter=unfinished):
        client.set_task_run_state(task_run.id, end.fresh_copy(), force=True)
