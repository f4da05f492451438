"""Running a kernel over rows: compiled and on threads, or interpreted if there is little to do.

Loading Numba takes longer than one user's query takes in the interpreter. Both give the same bits.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from tenfold.models.recommenders.kernels import HELPERS, Array

T = TypeVar("T")
Kernel = Callable[..., None]
_STEPS_WORTH_A_THREAD = 2_000_000
_PARTS_A_THREAD = 8


class _Compiler:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.compiled: dict[Kernel, Kernel] = {}
        self.patience = 600_000.0  # the steps that are interpreted in the time Numba takes to load

    def choose(self, kernel: Kernel, steps: float) -> Kernel:
        with self.lock:
            if kernel not in self.compiled:
                self.patience -= steps
                if self.patience >= 0:
                    return kernel
                self.compiled[kernel] = self._compile(kernel)
            return self.compiled[kernel]

    def _compile(self, kernel: Kernel) -> Any:
        from numba import njit
        from numba.extending import register_jitable

        if not self.compiled:
            for helper in HELPERS:
                register_jitable(error_model="numpy")(helper)
        try:
            return njit(kernel, nogil=True, error_model="numpy", cache=True)
        except RuntimeError:  # neither the install nor the user's cache folder can be written
            return njit(kernel, nogil=True, error_model="numpy")


compiler = _Compiler()


def over_rows(
    kernel: Kernel, steps: Array, n_jobs: int | None, part: Callable[[Kernel, int, int], T]
) -> list[T]:
    """Calls `part(kernel, first, stop)` on ranges that cover the rows. `steps` is each's cost."""
    done = np.cumsum(steps + 1.0)
    total = done[-1] if len(done) else 0.0
    chosen = compiler.choose(kernel, total)
    threads = min(_threads(n_jobs), int(total // _STEPS_WORTH_A_THREAD))
    if threads <= 1:
        return [part(chosen, 0, len(steps))]
    shares = np.linspace(0, total, threads * _PARTS_A_THREAD, endpoint=False)
    ends = [*np.unique(np.searchsorted(done, shares)).tolist(), len(steps)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda span: part(chosen, *span), pairwise(ends)))


def _threads(n_jobs: int | None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if n_jobs is None or n_jobs < 0:
        return (cores or 1) + 1 + (n_jobs or -1)
    return n_jobs
