"""Handing a command to the warm parent. It imports almost nothing, as that is the point."""

import json
import os
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tenfold.runtime.warm import protocol

_SECONDS_TO_START = 5


def run_warm(folder: Path, entry: str, arguments: Sequence[str]) -> int | None:
    """Has `module:function` called with the arguments in a warm child, as if in this process.

    Returns its exit status, or None if it did not start and must run here.
    """
    if not protocol.CAN_FORK:
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            if not _started(connection, folder, entry, arguments):
                return None
        except OSError:
            return None
        _forward_signals(connection)
        with connection.makefile("rb") as reply:
            line = reply.readline()
    status = int(line) if line else -signal.SIGKILL
    if status < 0:  # end as the child did
        with suppress(OSError):  # SIGKILL has no handler
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status


def _started(connection: socket.socket, folder: Path, entry: str, arguments: Sequence[str]) -> bool:
    # The project is found as `open_project` finds it, which would take too long to import.
    folder = folder.resolve(strict=True)
    root = next((each for each in (folder, *folder.parents) if _is_project(each)), None)
    if root is None or None in (sys.stdin, sys.stdout, sys.stderr):
        return False
    connection.settimeout(_SECONDS_TO_START)
    with protocol.socket_address(root / ".tenfold") as address:
        connection.connect(address)
    if not protocol.peer_is_us(connection):  # nobody else may see our environment
        return False
    inherited = _inherited_descriptors()
    here = os.open(".", os.O_PATH)
    try:
        socket.send_fds(connection, [b"\n"], [here, *inherited])
    finally:
        os.close(here)
    connection.sendall(json.dumps(_request(entry, arguments, inherited)).encode() + b"\n")
    answer = connection.recv(1)
    connection.settimeout(None)
    return answer == protocol.STARTED


def _is_project(folder: Path) -> bool:
    return (folder / "tenfold.toml").is_file()


def _inherited_descriptors() -> list[int]:
    """Beside the three streams, a shell may have opened more, as for `<(zcat rows.gz)`."""
    descriptors = []
    for entry in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # the listing's own is closed by now
            if os.get_inheritable(int(entry.name)):
                descriptors.append(int(entry.name))
    return descriptors


def _request(entry: str, arguments: Sequence[str], descriptors: list[int]) -> dict[str, object]:
    os.umask(mask := os.umask(0o077))
    streams = sys.stdin, sys.stdout, sys.stderr
    return {
        "traits": protocol.fixed_traits(),
        "entry": entry,
        "arguments": arguments,
        "argv": sys.argv,
        "script_folder": sys.path[0],
        "environment": dict(os.environ),
        "descriptors": descriptors,
        "encodings": [(stream.encoding, stream.errors) for stream in streams],
        "unbuffered": getattr(sys.stdout, "write_through", False),
        "writes_bytecode": not sys.dont_write_bytecode,
        "umask": mask,
        "niceness": os.nice(0),
    }


def _forward_signals(connection: socket.socket) -> None:
    def forward(number: int, _frame: object = None) -> None:
        with suppress(OSError):  # the child has just ended
            connection.send(bytes([number]))

    def suspend(_number: int, _frame: object) -> None:
        forward(signal.SIGSTOP)
        signal.raise_signal(signal.SIGSTOP)
        forward(signal.SIGCONT)

    handlers = dict.fromkeys((signal.SIGINT, signal.SIGTERM, signal.SIGHUP), forward)
    for number, handler in [*handlers.items(), (signal.SIGTSTP, suspend)]:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under `nohup`
            signal.signal(number, handler)
