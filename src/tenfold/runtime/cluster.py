"""Running tasks on a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from distributed import Client, WorkerPlugin
from distributed.exceptions import WorkerStartTimeoutError
from prefect.settings import get_current_settings
from prefect_dask import DaskTaskRunner

from tenfold.errors import TenfoldError
from tenfold.runtime.local_cluster import local_cluster
from tenfold.runtime.prefect_internals import deliver_events, go_direct_to_loopback
from tenfold.runtime.telemetry import silence_telemetry
from tenfold.stages.threads import one_blas_thread

log = logging.getLogger(__name__)
_SECONDS_TO_WAIT_FOR_A_WORKER = 120


class _WorkerSetup(WorkerPlugin):
    """Reaches the workers that join or restart later too."""

    name = "tenfold"

    def setup(self, worker: Any) -> None:
        silence_telemetry()
        go_direct_to_loopback()
        one_blas_thread().__enter__()  # for good, since another run may be using the worker


@contextmanager
def dask_runner(address: str, workers: int) -> Iterator[DaskTaskRunner]:
    with ExitStack() as stack:
        if address == "local":
            cluster = local_cluster(workers, get_current_settings().home)
            address, security = stack.enter_context(cluster)
            runner = DaskTaskRunner(address=address, client_kwargs={"security": security})
        else:
            runner = DaskTaskRunner(address=address)
        client = _prepared_client(stack.enter_context(runner), address)
        try:
            yield runner
        finally:
            # A worker sends its events to the server that it first met, until it is drained.
            client.run(deliver_events, on_error="ignore")


def _prepared_client(runner: DaskTaskRunner, address: str) -> Client:
    log.debug("connecting to Dask")
    try:
        client = runner.client
        client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT_FOR_A_WORKER)
    except WorkerStartTimeoutError:
        raise TenfoldError(
            f"The Dask scheduler at {address} has no workers.", "Start one with `dask worker`."
        ) from None
    except (OSError, ValueError) as error:
        raise TenfoldError(
            f"The Dask scheduler at {address} cannot be reached: {error}",
            'Start it, or set `dask = "local"` in tenfold.toml.',
        ) from None
    client.register_plugin(_WorkerSetup())
    client.run(deliver_events, on_error="ignore")  # after a run that was killed
    return client
