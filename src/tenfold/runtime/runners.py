"""Where tasks run: on threads, or on Dask."""

from contextlib import AbstractContextManager
from typing import Any

from joblib import cpu_count
from prefect.task_runners import ThreadPoolTaskRunner

from tenfold.config.settings import ProjectSettings


def task_runner(settings: ProjectSettings) -> AbstractContextManager[Any]:
    """A context manager with `submit(task, parameters)`."""
    workers = settings.workers or cpu_count()  # which heeds affinity and a container's quota
    if settings.dask:
        from prefect_dask import DaskTaskRunner

        return DaskTaskRunner(address=None if settings.dask == "local" else settings.dask)
    return ThreadPoolTaskRunner(max_workers=workers)
