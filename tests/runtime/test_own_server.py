import json
import random
import resource
import socket
import subprocess
import sys
import time

import pytest
from processes import eventually, finish, recorded, start, surroundings, working_in
from workbench import customers

from tenfold.store.locks import locked

QUICK = "models.c45 = {}\nevaluate.folds = 3"
STATES = "SELECT state_type FROM flow_run UNION SELECT state_type FROM task_run"


def test_every_task_is_recorded_whatever_the_surroundings(bench):
    bench.configure(QUICK)
    bench.write("data.csv", customers())
    with socket.socket() as closed:  # bound but not listening, so it refuses every connection
        closed.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{closed.getsockname()[1]}"
        bench.write(".env", f"PREFECT_API_URL=http://{nowhere}/api\n")
        proxies = {"http_proxy": f"http://{nowhere}", "all_proxy": f"socks5://{nowhere}"}
        process = start(bench.root, "run", "--quiet", **proxies, no_proxy="fd00::/8")
        assert (*finish(process), (bench.root / "stderr.log").read_text()) == (0, "", "")
    assert not working_in(bench.root)
    assert recorded(bench.root, STATES) == [("COMPLETED",)]
    tasks = {name for (name,) in recorded(bench.root, "SELECT name FROM task_run")}
    names = {f"{stage} {model}" for stage in ("train", "evaluate") for model in ("c45", "majority")}
    assert tasks >= names | {"ingest", "validate", "select", "gate", "report", "promote"}
    secret = bench.root / ".tenfold" / "secret"
    assert secret.stat().st_mode & 0o077 == 0
    password = secret.read_bytes().strip().partition(b":")[2]
    files = [path for path in bench.root.rglob("*") if path.is_file()]
    assert [path for path in files if password in path.read_bytes()] == [secret]


def test_a_killed_command_leaves_no_server_and_no_run_open(bench):
    bench.configure(QUICK)
    bench.write("data.csv", customers())
    with locked(bench.root / "data/processed/d"):  # which holds the run up
        process = start(bench.root, "check")
        eventually(lambda: "waiting" in (bench.root / "stderr.log").read_text())
        process.kill()
        finish(process)
    eventually(lambda: not working_in(bench.root), 30)
    assert recorded(bench.root, STATES) == [("CRASHED",)]


def test_several_first_runs_of_a_data_set_make_one(served):
    served.declare(twice="", once="")
    names = "twice", "twice", "once"
    processes = [start(served.root, "run", name, "--json", **served.environment) for name in names]
    replies = [finish(process) for process in processes]
    assert [status for status, _ in replies] == [0, 0, 0]
    assert {json.loads(output)["datasets"][0]["run"][:4] for _, output in replies} == {"0001"}
    assert served.cli("verify", "twice").status == 0


def test_a_kill_at_any_moment_harms_nothing(served):
    served.declare(hit="")
    served.write("probe.csv", customers(5))
    chance, first = random.Random(0), served.run("hit")
    for night, moment in enumerate(("validate", "train", "report")):
        answer = served.cli("predict", "hit", "probe.csv").out
        served.write("hit.csv", customers(600)[: 450 + 50 * night])
        stages = served.root / "data/processed/hit" / moment
        known = set(stages.glob("[0-9a-f]*"))
        process = start(served.root, "run", **served.environment)
        eventually(lambda: set(stages.glob("[0-9a-f]*")) - known)  # noqa: B023
        time.sleep(chance.uniform(0, 0.02))
        process.kill()
        finish(process)
        with locked(stages.parent):  # its child has ended
            switched = [run["current"] for run in served.runs("hit")][night + 1 :] == [True]
        assert switched or served.cli("predict", "hit", "probe.csv").out == answer
        resumed = served.run("hit")
        assert [run["run"] for run in served.runs("hit") if run["current"]] == [resumed["run"]]
        assert "ingest" not in resumed.computed
    assert served.cli("verify", "hit", "--run", first["run"]).status == 0
    eventually(lambda: ("RUNNING",) not in recorded(served.root, STATES), 30)


def test_a_file_that_is_being_written_is_not_trained_on(bench):
    bench.configure(QUICK + '\nsettle = "0.1s"')
    lines = customers().to_csv(index=False).splitlines(keepends=True)
    bench.write("rest.csv", "".join(lines[100:]))
    running = bench.root / "data/processed/d/.running"
    with bench.write("data.csv", "".join(lines[:100])).open("a") as file:
        slowly = f"until [ -e '{running}' ]; do sleep 0.05; done; sleep 0.5; cat rest.csv"
        writer = subprocess.Popen(["sh", "-c", slowly], stdout=file, cwd=bench.root)
    with writer:
        assert bench.run(command="check")["rows"] == 300


def test_a_passing_fault_is_retried_and_failed_checks_are_not(served, monkeypatch):
    from tenfold import tasks
    from tenfold.stages import ingest, validate

    calls, read, check = [], ingest.ingest, validate.validate

    def flaky(*arguments, **options):
        calls.append("read")
        if len(calls) == 1:
            raise OSError(5, "Input/output error")
        return read(*arguments, **options)

    monkeypatch.setattr(tasks.ingest, "retry_delay_seconds", [0, 0])
    monkeypatch.setattr(ingest, "ingest", flaky)
    monkeypatch.setattr(
        validate, "validate", lambda *a, **k: calls.append("check") or check(*a, **k)
    )
    served.declare(flaky="checks = [{ min_rows = 999 }]")
    served.run("flaky", expect=1)
    assert calls == ["read", "read", "check"]


def test_a_server_that_cannot_write_says_so(tmp_path):
    script = """
import resource, sys
from prefect import flow
from tenfold.config.project import open_project
from tenfold.errors import TenfoldError
from tenfold.runtime.connection import connect
from tenfold.runtime.flow_runs import run_new

with connect(open_project(), own_process=True) as server:
    server.ready()
    for process in (0, server._server.process.pid):
        resource.prlimit(process, resource.RLIMIT_FSIZE, (999, 999))
    try:
        run_new(open_project(), flow(lambda: 1), "d", {})
    except TenfoldError as error:
        print(error)
"""
    if not hasattr(resource, "prlimit"):
        pytest.skip("a limit on files' size stands in for a full disk, and needs Linux")
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=surroundings(), capture_output=True
    )
    assert done.stdout.startswith(b"File too large: "), done.stderr


def test_quiet_prints_only_when_something_is_wrong(bench):
    bench.configure("checks = [{ min_rows = 100 }]")
    bench.write("data.csv", customers())
    assert vars(bench.cli("check", "--quiet")) == {"status": 0, "out": "", "err": ""}
    bench.write("data.csv", customers(50))
    bench.cli("check")
    assert bench.cli("-q", "check") == bench.cli("check")
    assert "failed_checks" in bench.cli("-q", "check").out
    assert "nothing" in bench.cli("runs", "nothing", "-q").err
