"""Keeping numeric libraries to one thread each, while folds run side by side.

That avoids oversubscription, and a threaded BLAS gives other last bits than one thread does.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
import sklearn  # noqa: F401  (and scikit-learn's OpenMP)
from threadpoolctl import ThreadpoolController

_lock, _blas_limit, _holders = threading.Lock(), ExitStack(), set[object]()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    return _controller().limit(limits=1, user_api="blas")


@contextmanager
def single_threaded() -> Iterator[None]:
    """OpenMP's limit is the calling thread's. BLAS's is the process's, so the last one lifts it."""
    token = object()
    with _lock:
        if not _holders:
            _blas_limit.enter_context(one_blas_thread())
        _holders.add(token)
    try:
        with _controller().select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _holders.remove(token)
            if not _holders:
                _blas_limit.close()
