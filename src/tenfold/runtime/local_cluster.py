"""A Dask cluster on this machine, in a process of its own.

A worker begins by importing the main module of the process that starts it, which in ours would be
the user's script.
"""

import json
import logging
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import LocalCluster, Security

from tenfold.errors import TenfoldError
from tenfold.runtime.children import Lifeline, start_child, stop_child
from tenfold.runtime.state import LOOPBACK

_CREDENTIALS = ("tls_ca_file", "tls_client_cert", "tls_client_key")


@contextmanager
def local_cluster(workers: int, prefect_home: Path) -> Iterator[tuple[str, Security]]:
    """Yields the scheduler's address, and what a client needs to be let in."""
    environment = os.environ | {"PREFECT_HOME": str(prefect_home)}
    if not os.environ.get("TENFOLD_DEBUG"):  # the workers share our terminal
        environment["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"
    process = start_child(
        __name__, str(workers), folder=Path.cwd(), environment=environment, output=subprocess.PIPE
    )
    try:
        assert process.stdout
        if not (line := process.stdout.readline()):
            raise TenfoldError("The local Dask cluster did not start.")
        address, credentials = json.loads(line)
        yield address, Security(require_encryption=True, **credentials)
    finally:
        stop_child(process)


def main(lifeline: Lifeline, workers: str) -> int:
    with os.fdopen(os.dup(1), "w") as pipe:
        os.dup2(2, 1)  # nobody would read what the workers print
        cluster = LocalCluster(
            n_workers=int(workers),
            threads_per_worker=1,
            host=LOOPBACK,
            security=True,  # throwaway certificates, or any user of the machine could send it code
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0", "dashboard": False},
            memory_limit=0,  # one large model may need more than an equal share
            silence_logs=logging.CRITICAL,
        )
        credentials = {name: getattr(cluster.security, name) for name in _CREDENTIALS}
        print(json.dumps([cluster.scheduler_address, credentials]), file=pipe)
    lifeline.on_release = cluster.close
    lifeline.wait()
    return 0
