"""Keeping numeric libraries to one thread each, while folds run side by side.

That avoids oversubscription, and a threaded BLAS gives other last bits than one thread does.
"""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
import sklearn  # noqa: F401  (and scikit-learn's OpenMP)
from threadpoolctl import ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS's limit is for the whole process, so it is set once around all the workers."""
    return _controller().limit(limits=1, user_api="blas")


def one_openmp_thread() -> AbstractContextManager[Any]:
    """OpenMP's limit is for the calling thread, so each worker sets its own."""
    return _controller().limit(limits=1, user_api="openmp")
