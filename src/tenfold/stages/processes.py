"""Running small jobs side by side in forks of this process.

On a small table a fit is mostly Python, so threads would only take turns. A fork costs 20 ms, where
a new interpreter would spend seconds on imports.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from joblib import cpu_count

from tenfold.config.settings import ProjectSettings
from tenfold.errors import TenfoldError
from tenfold.stages.threads import single_threaded

T = TypeVar("T")
R = TypeVar("R")
_MOST_PROCESSES = 8
_pools: list[ProcessPoolExecutor] = []


@contextmanager
def forked_workers(settings: ProjectSettings) -> Iterator[None]:
    """For a command: after its imports, and before it starts a thread."""
    count = min(settings.workers or cpu_count(), _MOST_PROCESSES)
    if count == 1 or settings.dask or not _is_safe_to_fork():
        yield
        return
    with ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _tie_to_parent) as pool:
        pool.submit(int)  # it forks them all for its first job
        _pools.append(pool)
        try:
            yield
        finally:
            _pools.clear()


def side_by_side(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """As `map`, on the forked workers if there are any. The last item is taken to be longest."""
    if not _pools:
        yield from map(function, items)
        return
    futures = []
    try:
        futures += [_pools[0].submit(_call, function, item) for item in reversed(items)]
        for future in reversed(futures):
            yield future.result()
    except BrokenExecutor:
        _pools.clear()  # other data sets go on without them
        raise TenfoldError(
            "A worker process was killed, as when memory runs out.",
            "Try fewer `workers` in tenfold.toml.",
        ) from None
    finally:
        for future in futures:
            future.cancel()


def _is_safe_to_fork() -> bool:
    others = (thread for thread in threading.enumerate() if thread is not threading.main_thread())
    # These two only wait, so they hold no lock. Great Expectations starts tqdm's monitor.
    idle = (thread.name == "lifeline" or type(thread).__name__ == "TMonitor" for thread in others)
    return sys.platform == "linux" and hasattr(os, "fork") and all(idle)


def _call(function: Callable[[T], R], item: T) -> R:
    with single_threaded():
        return function(item)


def _tie_to_parent() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback
    threading.Thread(target=end_with_parent, daemon=True).start()
