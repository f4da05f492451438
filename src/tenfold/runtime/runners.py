"""Where tasks run: on threads, or on Dask."""

from contextlib import AbstractContextManager
from importlib.util import find_spec
from typing import Any

from joblib import cpu_count
from prefect.task_runners import ThreadPoolTaskRunner

from tenfold.config.settings import ProjectSettings
from tenfold.errors import ConfigError


def task_runner(settings: ProjectSettings) -> AbstractContextManager[Any]:
    """A context manager with `submit(task, parameters)`."""
    workers = settings.workers or cpu_count()  # which heeds affinity and a container's quota
    if not settings.dask:
        return ThreadPoolTaskRunner(max_workers=workers)
    if find_spec("prefect_dask") is None:
        raise ConfigError(
            "tenfold.toml sets `dask`, which needs an extra.", "Install tenfold[dask]."
        )
    from tenfold.runtime.cluster import dask_runner

    return dask_runner(settings.dask, workers)
