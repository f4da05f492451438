"""Running a flow so that its run is closed even if this process is killed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from uuid import UUID

import httpx
from prefect import Flow, get_client
from prefect.client.schemas.objects import FlowRun, State
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings
from prefect.states import Completed, Failed, Pending

from tenfold.config.project import Project
from tenfold.errors import TenfoldError
from tenfold.runtime import presence
from tenfold.runtime.crashes import close_abandoned_runs
from tenfold.runtime.prefect_internals import run_flow
from tenfold.runtime.state import StateFolder, team_address

R = TypeVar("R")


def run_new(project: Project, flow: Flow[..., R], name: str, parameters: dict[str, Any]) -> R:
    with explaining_server_errors(project), get_client(sync_client=True) as client:
        close_abandoned_runs(client, StateFolder(project.state_folder))
        flow_run = client.create_flow_run(flow, name, parameters, state=Pending())
    return run_pending(project, flow, flow_run, parameters)


def run_pending(
    project: Project, flow: Flow[..., R], flow_run: FlowRun, parameters: dict[str, Any]
) -> R:
    mark = StateFolder(project.state_folder).running / str(flow_run.id)
    with explaining_server_errors(project):
        with presence.present(mark):
            result = run_flow(flow, flow_run, parameters)
        return result()


def end_as_unchanged(project: Project, flow_run_id: UUID, last: str, status: str) -> None:
    """For a flow run that would only repeat the `last` one."""
    message = f"Nothing has changed since {last} ({status})."
    end: State[Any] = (Completed if status == "ok" else Failed)(name="Unchanged", message=message)
    with explaining_server_errors(project), get_client(sync_client=True) as client:
        client.set_flow_run_state(flow_run_id, end, force=True)


@contextmanager
def explaining_server_errors(project: Project) -> Iterator[None]:
    """Prefect would say the same in a traceback, or give only a status."""
    try:
        yield
    except (httpx.HTTPError, ObjectNotFound) as error:
        raise _explained(error, StateFolder(project.state_folder)) from None


def _explained(error: Exception, state: StateFolder) -> TenfoldError:
    address = httpx.URL(get_current_settings().api.url or "").copy_with(userinfo=b"")
    server = f"The Prefect server at {address}"
    if not team_address():
        state.check_space()
        # Without its port, which differs each time, so that the same failure is told once.
        return TenfoldError("The project's Prefect server has failed.", f"See {state.log}.")
    if isinstance(error, httpx.TransportError):
        fix = "Start it, or unset PREFECT_API_URL to use the project's own."
        return TenfoldError(f"{server} cannot be reached: {error}", fix)
    status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else 404
    fix = "See its log." if status >= 500 else "PREFECT_API_URL should end in /api."
    if status in (401, 403):
        fix = "Set PREFECT_API_AUTH_STRING, or PREFECT_API_KEY."
    return TenfoldError(f"{server} answered with status {status}.", fix)
