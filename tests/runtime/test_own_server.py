import asyncio
import json
import random
import socket
import time

import pytest
from processes import eventually, finish, recorded, start, working_in
from workbench import Workbench, customers

QUICK = "models.c45 = {}\nevaluate.folds = 5"


def test_every_task_is_recorded_whatever_the_surroundings(bench):
    bench.configure(QUICK)
    bench.write("data.csv", customers())
    with socket.socket() as closed:  # bound but not listening, so it refuses every connection
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        bench.write(".env", f"PREFECT_API_URL={nowhere}/api\n")
        process = start(bench.root, "run", HTTP_PROXY=nowhere, NO_PROXY="", no_proxy="")
        assert finish(process)[0] == 0
    assert not working_in(bench.root)
    assert recorded(bench.root, "SELECT state_type FROM flow_run") == [("COMPLETED",)]
    tasks = dict(recorded(bench.root, "SELECT name, state_type FROM task_run"))
    names = {f"{stage} {model}" for stage in ("train", "evaluate") for model in ("c45", "majority")}
    assert tasks == dict.fromkeys(
        names | {"ingest", "validate", "preprocess", "report"}, "COMPLETED"
    )
    secret = bench.root / ".tenfold" / "secret"
    assert secret.stat().st_mode & 0o077 == 0
    password = secret.read_bytes().strip().partition(b":")[2]
    files = [path for path in bench.root.rglob("*") if path.is_file()]
    assert [path for path in files if password in path.read_bytes()] == [secret]


def test_several_first_runs_at_once(bench):
    entry = f'[datasets.{{}}]\npath = "data.csv"\ntarget = "label"\n{QUICK}\n'.replace(
        "{}", "NAME", 1
    )
    bench.write("tenfold.toml", entry.replace("NAME", "d") + entry.replace("NAME", "e"))
    bench.write("data.csv", customers())
    processes = [start(bench.root, "run", name, "--json") for name in "dde"]
    replies = [finish(process) for process in processes]
    assert [status for status, _ in replies] == [0, 0, 0], (bench.root / "stderr.log").read_text()
    assert {json.loads(output)["datasets"][0]["run"][:4] for _, output in replies} == {"0001"}
    assert recorded(bench.root, "SELECT DISTINCT state_type FROM flow_run") == [("COMPLETED",)]
    assert bench.cli("verify", "d").status == 0


@pytest.mark.parametrize("moments", [("start", "validate"), ("train", "report")])
def test_a_kill_at_any_moment_harms_nothing(bench, moments):
    bench.configure("models.extra_trees.params.n_estimators = 60\nevaluate.folds = 5")
    bench.write("probe.csv", customers(5))
    first, chance = bench.feed(customers(600)[:400]), random.Random(0)
    for night, moment in enumerate(moments):
        before, answer = bench.current(), bench.cli("predict", "d", "probe.csv").out
        bench.write("data.csv", customers(600)[: 450 + 50 * night])
        stages = bench.root / "data/processed/d" / moment
        known = set(stages.glob("[0-9a-f]*"))
        process = start(bench.root, "run")
        if moment != "start":
            eventually(lambda: set(stages.glob("[0-9a-f]*")) - known)  # noqa: B023
        time.sleep(chance.uniform(0, 1.5 if moment == "start" else 0.05))
        process.kill()
        finish(process)
        eventually(lambda: not working_in(bench.root), 30)
        if moment != "start":
            states = "SELECT state_type FROM flow_run UNION SELECT state_type FROM task_run"
            assert ("RUNNING",) not in recorded(bench.root, states)
        assert bench.current() != before or bench.cli("predict", "d", "probe.csv").out == answer
        resumed = bench.run()
        assert bench.current() == resumed["run"]
        assert ("ingest" in resumed.computed) == (moment == "start")
    assert bench.cli("verify", "d", "--run", first["run"]).status == 0


def test_a_file_that_is_being_written_is_not_trained_on(bench):
    bench.configure(QUICK + '\nsettle = "0.3s"')
    lines = customers().to_csv(index=False).splitlines(keepends=True)
    with (bench.root / "data.csv").open("w") as file:
        file.writelines(lines[:100])
        file.flush()
        process = start(bench.root, "check", "--json")
        eventually((bench.root / "data/processed/d/.running").exists)
        time.sleep(1)
        file.writelines(lines[100:])
    assert json.loads(finish(process)[1])["datasets"][0]["rows"] == 300


def test_a_passing_fault_is_retried_and_failed_checks_are_not(bench, monkeypatch):
    from tenfold.stages import ingest, validate

    calls, read, check = [], ingest.read_source, validate.run_checks

    def flaky(*arguments, **options):
        calls.append("read")
        if len(calls) == 1:
            raise OSError(5, "Input/output error")
        return read(*arguments, **options)

    monkeypatch.setattr(ingest, "read_source", flaky)
    monkeypatch.setattr(
        validate, "run_checks", lambda *a, **k: calls.append("check") or check(*a, **k)
    )
    bench.configure("checks = [{ min_rows = 999 }]")
    bench.feed(customers(), expect=1)
    assert calls == ["read", "read", "check"]


