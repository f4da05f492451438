"""What a fork of the warm parent does: become the command, under a monitor."""

import fcntl
import importlib
import io
import json
import locale
import os
import pkgutil
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec
import numpy as np

from tenfold.runtime.prefect_internals import reload_settings
from tenfold.runtime.state import team_address
from tenfold.runtime.warm import protocol


class Request(msgspec.Struct):
    """A command's process, as `client.py` describes it."""

    traits: str
    entry: str
    arguments: list[str]
    argv: list[str]
    script_folder: str
    environment: dict[str, str]
    descriptors: list[int]
    encodings: list[tuple[str, str]]
    unbuffered: bool
    writes_bytecode: bool
    umask: int
    niceness: int


def run_command(connection: socket.socket, traits: str) -> int:
    """Forks again, and returns only in the child."""
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    taken = _open_descriptors() - {0, 1, 2, connection.fileno()}  # by libraries
    try:
        _, received, _, _ = socket.recv_fds(connection, 1, protocol.MOST_DESCRIPTORS)
        with connection.makefile("rb") as message:
            request = msgspec.convert(json.loads(message.readline()), Request)
        if request.traits != traits or taken & set(request.descriptors):
            os._exit(0)
        connection.sendall(protocol.STARTED)
    except (OSError, ValueError):  # it has gone, or is of another version
        os._exit(0)
    if child := os.fork():
        for descriptor in (1, 2, *received):  # or their readers would wait for us
            os.close(descriptor)
        _monitor(connection, child)
    connection.close()
    os.setpgid(0, 0)
    _take_descriptors(request, *received)
    _take_surroundings(request)
    return pkgutil.resolve_name(request.entry)(request.arguments)


def _monitor(connection: socket.socket, child: int) -> NoReturn:
    """A process of its own, so that it acts at once even while the child holds the GIL."""

    def relay_signals() -> None:
        with suppress(OSError):
            while number := connection.recv(1):
                os.killpg(child, number[0])
        with suppress(OSError):
            os.killpg(child, signal.SIGKILL)

    with suppress(OSError):
        os.setpgid(child, child)  # whichever of us comes first
    threading.Thread(target=relay_signals, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(OSError):
        connection.sendall(b"%d\n" % status)
    os._exit(0)


def _open_descriptors() -> set[int]:
    return {int(link.name) for link in list(Path("/proc/self/fd").iterdir()) if link.is_symlink()}


def _take_descriptors(request: Request, folder: int, *received: int) -> None:
    os.fchdir(folder)
    above_all = max(request.descriptors) + 1
    moved = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, above_all) for descriptor in received]
    for descriptor in (folder, *received):
        os.close(descriptor)
    for descriptor, number in zip(moved, request.descriptors, strict=True):
        os.dup2(descriptor, number)
        os.close(descriptor)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        raw = io.FileIO(number, "w" if number else "r", closefd=False)
        buffer = io.BufferedWriter(raw) if number else io.BufferedReader(raw)
        by_line = raw.isatty() or name == "stderr" or request.unbuffered
        stream = io.TextIOWrapper(buffer, *request.encodings[number], line_buffering=by_line)
        setattr(sys, name, stream)


def _take_surroundings(request: Request) -> None:
    os.environ.clear()
    os.environ.update(request.environment)
    os.umask(request.umask)
    with suppress(PermissionError):  # only root may be less nice than `serve` is
        os.setpriority(os.PRIO_PROCESS, 0, request.niceness)
    with suppress(locale.Error):
        locale.setlocale(locale.LC_CTYPE, "")
    sys.argv, sys.path[0] = request.argv, request.script_folder
    sys.dont_write_bytecode = not request.writes_bytecode
    importlib.invalidate_caches()
    tempfile.tempdir = None
    np.random.seed()  # `random` does this by itself after a fork
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    if team_address():
        reload_settings()
