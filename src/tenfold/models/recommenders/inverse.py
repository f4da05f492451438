"""Inverting a symmetric positive definite matrix in place, and storing half of it."""

import ctypes

import numpy as np

from tenfold.errors import DataError
from tenfold.models.recommenders.kernels import Array


def packed_inverse(matrix: Array) -> Array:
    """The inverse's lower triangle, row by row. `matrix` is overwritten."""
    # SciPy's Python wrappers of LAPACK hold the GIL, which would make folds wait for each other.
    from numba.extending import get_cython_function_address

    size, status = ctypes.c_int(len(matrix)), ctypes.c_int(0)
    signature = ctypes.CFUNCTYPE(None, ctypes.c_char_p, *[ctypes.c_void_p] * 4)
    for name in ("dpotrf", "dpotri"):
        routine = signature(get_cython_function_address("scipy.linalg.cython_lapack", name))
        # Fortran's upper triangle is C's lower one.
        routine(
            b"U", ctypes.byref(size), matrix.ctypes.data, ctypes.byref(size), ctypes.byref(status)
        )
        if status.value:
            raise DataError("EASE's matrix cannot be inverted.", "Raise `l2`.")
    return matrix[np.tri(len(matrix), dtype=bool)]


def unpack(triangle: Array) -> Array:
    size = int(np.sqrt(2 * len(triangle)))
    matrix, lower = np.empty((size, size)), np.tri(size, dtype=bool)
    matrix[lower] = matrix.T[lower] = triangle
    return matrix
