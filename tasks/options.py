"""What every task has in common."""

import errno
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import Task
from prefect.cache_policies import NO_CACHE

from tenfold.errors import TransientError
from tenfold.runtime.run_logs import forwarding_logs

P = ParamSpec("P")
R = TypeVar("R")
_PASSING_FAULTS = {errno.EIO, errno.EAGAIN, errno.EBUSY, errno.ESTALE, errno.ETIMEDOUT}


def _is_transient(task: Any, task_run: Any, state: Any) -> bool:
    error = state.data
    passing = isinstance(error, OSError) and error.errno in _PASSING_FAULTS
    return passing or isinstance(error, TransientError)


def stage_task(run_name: str, retries: int = 2) -> Callable[[Callable[P, R]], Task[..., R]]:
    """Prefect's cache misses changes to files and to called code, and pickles results, so stages
    are reused by their content keys instead.

    The parameters go untyped, since Prefect's hints do not allow for a future in their place.
    """

    def as_task(function: Callable[P, R]) -> Task[..., R]:
        @wraps(function)
        def logged(*arguments: P.args, **options: P.kwargs) -> R:
            with forwarding_logs():
                return function(*arguments, **options)

        return Task(
            logged,
            task_run_name=run_name,
            cache_policy=NO_CACHE,
            persist_result=False,
            retries=retries,
            retry_delay_seconds=[1, 5],
            retry_condition_fn=_is_transient,
        )

    return as_task
