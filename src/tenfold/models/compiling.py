"""Decorators for Numba kernels that release the GIL, allocate nothing and are cached on disk."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.extending import register_jitable

# Without the runtime, passing an array costs no reference count, and compiling is quicker.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls. It may use subroutines from its own folder."""
    # Numba's cache misses a change to a callee in another file, but is filed under this name.
    function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)).parent)
    try:
        return njit(cache=True, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that only kernels call."""
    return register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:12]
