"""What a command and the warm parent share. It imports almost nothing."""

import locale
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import tenfold

# Python's own documentation holds a fork to be unsafe on macOS, and Windows has none.
CAN_FORK = sys.platform == "linux" and hasattr(os, "fork")
SOCKET_NAME = "warm.sock"
STARTED = b"+"
MOST_DESCRIPTORS = 253  # that Linux takes in one message
# Libraries read these when they are loaded, so a child cannot take on other values.
_READ_AT_START = (
    *("PYTHONHASHSEED", "PYTHONMALLOC", "LD_PRELOAD", "LD_LIBRARY_PATH", "TZ"),
    *("OMP_", "GOMP_", "OPENBLAS_", "MKL_", "NPY_", "NUMPY_", "SCIPY_", "SKLEARN_", "NUMBA_"),
    *("ARROW_", "PANDAS_", "MPL", "MATPLOTLIB", "PREFECT_", "OTEL_", "COVERAGE_"),
)


@contextmanager
def socket_address(state_folder: str | os.PathLike[str]) -> Iterator[str]:
    """A socket's path may have only 107 bytes, so this one goes through the open folder."""
    folder = os.open(state_folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET_NAME}"
    finally:
        os.close(folder)


def peer_is_us(connection: socket.socket) -> bool:
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    _process, user, _group = memoryview(credentials).cast("I")
    return user == os.geteuid()


def fixed_traits() -> str:
    """All that a fork keeps from its parent. A command that differs in any of it runs cold."""
    import resource

    limits = resource.RLIMIT_AS, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE, resource.RLIMIT_CPU
    namespaces = []
    for kind in ("mnt", "net", "user"):
        with suppress(OSError):
            namespaces.append(os.stat(f"/proc/self/ns/{kind}").st_ino)  # noqa: PTH116
    flags = sys.flags.optimize, sys.flags.dev_mode, sys.warnoptions
    encodings = sys.getfilesystemencoding(), locale.getpreferredencoding(False)
    traits = (
        (sys.prefix, sys.version, flags, [name.lower() for name in encodings], sys.path[1:]),
        (tenfold.__file__, tenfold.__version__),
        (os.getegid(), sorted({os.getegid(), *os.getgroups()}), namespaces),
        (sorted(os.sched_getaffinity(0)), [resource.getrlimit(limit) for limit in limits]),
        sorted(item for item in os.environ.items() if item[0].startswith(_READ_AT_START)),
    )
    return repr(traits)
