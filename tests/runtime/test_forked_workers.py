import subprocess
import sys

import pytest
from processes import eventually, working_in

SCRIPT = """
import os, signal, threading
from tenfold.config.settings import ProjectSettings
from tenfold.errors import TenfoldError
from tenfold.stages.processes import forked_workers, side_by_side

main = os.getpid()

def job(item):
    if item == "die":
        signal.raise_signal(signal.SIGKILL)
    return int(item), os.getpid() != main

def show(*items):
    try:
        print(list(side_by_side(job, items)), flush=True)
    except (TenfoldError, ValueError) as error:
        print(type(error).__name__, flush=True)

with forked_workers(ProjectSettings(workers=2)):
    show(1, 2, 3), show(1, "x"), show(1, "die"), show(1)
busy = threading.Timer(60, int)
busy.start()
with forked_workers(ProjectSettings(workers=2)):
    show(2)
busy.cancel(), busy.join()
with forked_workers(ProjectSettings(workers=2)):
    show(3)
    signal.raise_signal(signal.SIGKILL)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_jobs_keep_their_order_and_errors_and_no_worker_outlives_a_kill(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == [
        "[(1, True), (2, True), (3, True)]",
        "ValueError",
        "TenfoldError",
        "[(1, False)]",  # after a worker's death
        "[(2, False)]",  # beside a thread
        "[(3, True)]",
    ], done.stderr
    eventually(lambda: not working_in(tmp_path), 10)
