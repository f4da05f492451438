"""Running tasks on a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from distributed import Client, LocalCluster, WorkerPlugin
from distributed.exceptions import WorkerStartTimeoutError
from prefect_dask import DaskTaskRunner

from tenfold.errors import TenfoldError
from tenfold.runtime.client import deliver_events
from tenfold.runtime.state import LOOPBACK
from tenfold.runtime.telemetry import silence_telemetry
from tenfold.stages.threads import one_blas_thread

log = logging.getLogger(__name__)
_SECONDS_TO_WAIT_FOR_A_WORKER = 120


class _WorkerSetup(WorkerPlugin):
    """Reaches the workers that join or restart later too."""

    name = "tenfold"

    def setup(self, worker: Any) -> None:
        silence_telemetry()
        one_blas_thread().__enter__()  # for good, since another run may be using the worker


@contextmanager
def dask_runner(address: str, workers: int) -> Iterator[DaskTaskRunner]:
    with ExitStack() as stack:
        if address == "local":
            runner = DaskTaskRunner(cluster=stack.enter_context(_local_cluster(workers)))
        else:
            runner = DaskTaskRunner(address=address)
        client = _prepared_client(stack.enter_context(runner), address)
        try:
            yield runner
        finally:
            # A worker sends its events to the server that it first met, until it is drained.
            client.run(deliver_events, on_error="ignore")


def _local_cluster(workers: int) -> LocalCluster:
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host=LOOPBACK,
        security=True,  # throwaway certificates, or any user of the machine could send it code
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0", "dashboard": False},
        memory_limit=0,  # one large model may need more than an equal share
        silence_logs=logging.CRITICAL,
    )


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
