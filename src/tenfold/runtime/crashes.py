"""A killed process cannot tell Prefect that its flow run has ended, so another one does."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import State
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from tenfold.runtime import presence
from tenfold.runtime.state import StateFolder


def close_abandoned_runs(client: SyncPrefectClient, state: StateFolder) -> None:
    for mark in presence.marks(state.running):
        if not presence.is_alive(mark):
            close_run(client, UUID(mark.name), Crashed(message="Its process was killed."))
            presence.remove(mark)


def close_run(client: SyncPrefectClient, flow_run_id: UUID, end: State[Any]) -> None:
    """Gives the state `end` to whatever is unfinished of a flow run and its task runs."""
    this_run = FlowRunFilter(id={"any_": [flow_run_id]})
    unfinished = TaskRunFilter(state={"type": {"any_": ["PENDING", "RUNNING", "SCHEDULED"]}})
    for task_run in client.read_task_runs(flow_run_filter=this_run, task_run_filter=unfinished):
        client.set_task_run_state(task_run.id, end.fresh_copy(), force=True)
    with suppress(ObjectNotFound):
        now = client.read_flow_run(flow_run_id).state
        if not (now and now.is_final()):
            client.set_flow_run_state(flow_run_id, end, force=True)
