"""Inverting a symmetric positive definite matrix in place, and storing half of it."""

import ctypes

import numpy as np

from tenfold.errors import DataError
from tenfold.models.recommenders.kernels import Array

_BAND = 256  # rows that are mirrored at once, to stay within the processor's cache


def packed_inverse(matrix: Array) -> Array:
    """The inverse's lower triangle, row by row. `matrix` is overwritten."""
    # SciPy's Python wrappers of LAPACK hold the GIL, which would make folds wait for each other.
    from numba.extending import get_cython_function_address

    size, status = ctypes.c_int(len(matrix)), ctypes.c_int(0)
    signature = ctypes.CFUNCTYPE(None, ctypes.c_char_p, *[ctypes.c_void_p] * 4)
    prefix = "s" if matrix.dtype == np.float32 else "d"
    for name in (f"{prefix}potrf", f"{prefix}potri"):
        routine = signature(get_cython_function_address("scipy.linalg.cython_lapack", name))
        # Fortran's upper triangle is C's lower one.
        routine(
            b"U", ctypes.byref(size), matrix.ctypes.data, ctypes.byref(size), ctypes.byref(status)
        )
        if status.value:
            raise DataError("EASE's matrix cannot be inverted.", "Raise `l2`.")
    return np.concatenate([row[: place + 1] for place, row in enumerate(matrix)])


def unpack(triangle: Array) -> Array:
    size = int(np.sqrt(2 * len(triangle)))
    matrix = np.zeros((size, size), triangle.dtype)
    for place, row in enumerate(matrix):
        start = place * (place + 1) // 2
        row[: place + 1] = triangle[start : start + place + 1]
    for first in range(0, size, _BAND):
        band = slice(first, first + _BAND)
        matrix[:first, band] = matrix[band, :first].T
        matrix[band, band] += np.tril(matrix[band, band], -1).T
    return matrix
