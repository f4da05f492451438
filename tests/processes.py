"""Tenfold as real processes, and a look into its Prefect server."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import psutil


def surroundings(**environment):
    """With its own server, unless `environment` names one."""
    inherited = {name: value for name, value in os.environ.items() if "PREFECT_API" not in name}
    return inherited | environment


def start(root, *words, **environment):
    with (root / "stderr.log").open("a") as errors:
        return subprocess.Popen(
            [sys.executable, "-m", "tenfold", *map(str, words)],
            cwd=root,
            env=surroundings(**environment),
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )


def finish(process):
    output, _ = process.communicate(timeout=180)
    return process.returncode, output


@contextmanager
def serving(root, **environment):
    """Yields what `serve` announces, and its `process`."""
    process = start(root, "serve", "--port", 0, "--json", **environment)
    try:
        lines = []
        while lines[-1:] != ["}\n"]:
            lines.append(process.stdout.readline())
            assert lines[-1], (root / "stderr.log").read_text()
        yield json.loads("".join(lines)) | {"process": process}
    finally:
        process.terminate()
        finish(process)


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value


def working_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] * process.cwd().startswith(str(folder))
    return found


def recorded(root, query, *values):
    with closing(sqlite3.connect(root / ".tenfold" / "prefect.db")) as database:
        return database.execute(query, values).fetchall()
