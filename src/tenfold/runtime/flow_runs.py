"""Running a flow so that its run is closed even if this process is killed."""

from typing import Any, TypeVar, cast

import httpx
from prefect import Flow, get_client
from prefect.client.schemas.objects import FlowRun, State
from prefect.flow_engine import run_flow
from prefect.settings import get_current_settings
from prefect.states import Pending

from tenfold.config.project import Project
from tenfold.errors import TenfoldError
from tenfold.runtime import presence
from tenfold.runtime.crashes import close_abandoned_runs
from tenfold.runtime.state import StateFolder

R = TypeVar("R")


def run_new(project: Project, flow: Flow[..., R], name: str, parameters: dict[str, Any]) -> R:
    check_server()
    with get_client(sync_client=True) as client:
        close_abandoned_runs(client, StateFolder(project.state_folder))
        flow_run = client.create_flow_run(flow, name, parameters, state=Pending())
    return run_pending(project, flow, flow_run, parameters)


def run_pending(
    project: Project, flow: Flow[..., R], flow_run: FlowRun, parameters: dict[str, Any]
) -> R:
    with presence.present(StateFolder(project.state_folder).running / str(flow_run.id)):
        end = cast(State[R], run_flow(flow, flow_run, parameters, return_type="state"))
    # Under a notebook's event loop, Prefect would otherwise answer with a coroutine.
    return cast(R, end.result(_sync=True))  # type: ignore[call-overload]


def check_server() -> None:
    """Prefect would say the same in a traceback."""
    address = httpx.URL(get_current_settings().api.url or "").copy_with(userinfo=b"")
    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        raise TenfoldError(
            f"The Prefect server at {address} answered with status {status}.",
            "Set PREFECT_API_AUTH_STRING, or PREFECT_API_KEY."
            if status in (401, 403)
            else "PREFECT_API_URL should end in /api.",
        ) from None
    except httpx.HTTPError as error:
        raise TenfoldError(
            f"The Prefect server at {address} cannot be reached: {error}",
            "Start it, or unset PREFECT_API_URL to use the project's own.",
        ) from None
