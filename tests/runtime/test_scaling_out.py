import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from prefect import get_client
from processes import eventually, serving, working_in
from servers import free_port, postgres_server
from workbench import Workbench, customers

import tenfold
from tenfold.config.project import open_project
from tenfold.flows.schedule import FLOWS
from tenfold.runtime.connection import connect
from tenfold.runtime.scheduler.deployments import Deployments, is_on_schedule

SETTINGS = "models.extra_trees.params.n_estimators = 20\nevaluate.folds = 3\n"


@contextmanager
def running(*command, log, **options):
    with log.open("a") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


def on_dask(bench, capsys, address):
    """A second project with the same data and settings."""
    spread = Workbench(bench.root.with_name("spread"), capsys)
    bench.configure(SETTINGS + 'prepare.function = "features:add"')
    for project in (bench, spread):
        project.write("features.py", "def add(f): return f.assign(gap=f.spend - f.visits)")
    bench.feed(customers())
    settings = (bench.root / "tenfold.toml").read_text()
    spread.write("tenfold.toml", f'dask = "{address}"\nworkers = 1\n{settings}')
    spread.write("data.csv", customers())
    return spread


def assert_same_bytes(*roots):
    here, there = (
        {path.relative_to(root): path.read_bytes() for path in root.rglob("*.parquet")}
        for root in roots
    )
    assert here.keys() == there.keys()
    assert [name for name in here if here[name] != there[name]] == []


def test_a_plain_script_gets_the_same_bytes_from_a_local_cluster(bench, capsys, prefect_server):
    spread = on_dask(bench, capsys, "local")
    script = spread.write("script.py", "import tenfold\nprint(tenfold.run('d').status)")
    done = subprocess.run(
        [sys.executable, script], cwd=spread.root, capture_output=True, text=True, timeout=180
    )
    assert (done.stdout, done.stderr) == ("ok\n", "")
    assert_same_bytes(bench.root, spread.root)
    eventually(lambda: not working_in(spread.root), 10)


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(
    bench, tmp_path, capsys, prefect_server
):
    port, log = free_port(), tmp_path / "dask.log"
    address, dask = f"tcp://127.0.0.1:{port}", (sys.executable, "-m", "dask")
    private = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    with ExitStack() as stack:
        stack.enter_context(running(*dask, "scheduler", "--port", port, *private, log=log))
        worker = *dask, "worker", address, "--nthreads", 1, "--no-nanny", *private
        workers = [stack.enter_context(running(*worker, log=log)) for _ in range(2)]
        spread = on_dask(bench, capsys, address)
        eventually(lambda: log.read_text().count("Registered to") == 2)
        run = stack.enter_context(ThreadPoolExecutor()).submit(tenfold.run, "d", spread.root)
        eventually(lambda: run.done() or list(spread.root.glob("data/processed/d/folds/*/cv-0")))
        assert not run.done(), run.result()
        workers[0].kill()
        assert run.result().status == "ok"
    assert_same_bytes(bench.root, spread.root)


@pytest.fixture
def postgres():
    with postgres_server() as server:
        yield server.url("postgresql+asyncpg")


def test_a_teams_server_on_postgresql_runs_flows_a_schedule_and_a_work_pool(
    bench, tmp_path, postgres, monkeypatch
):
    port, log, prefect = free_port(), tmp_path / "server.log", (sys.executable, "-m", "prefect")
    team = {"PREFECT_API_URL": f"http://127.0.0.1:{port}/api", "PREFECT_API_AUTH_STRING": "a:b"}
    env = (
        os.environ
        | team
        | {
            "PREFECT_HOME": str(tmp_path / "home"),
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": postgres,
            "PREFECT_SERVER_API_AUTH_STRING": "a:b",
            "PREFECT_SERVER_UI_ENABLED": "false",
        }
    )
    client = httpx.Client(base_url=team["PREFECT_API_URL"], auth=("a", "b"), trust_env=False)

    def completed(kind):
        with suppress(httpx.TransportError):
            found = client.post(f"/{kind}/filter").json()
            return [run["name"] for run in found if run["state_type"] == "COMPLETED"]

    def post(path, **body):
        return client.post(path, json=body).raise_for_status().json()

    bench.configure('models.c45 = {}\nevaluate.folds = 3\nschedule.every = "2s"')
    bench.write("data.csv", customers(600)[:400])
    server = *prefect, "server", "start", "--host", "127.0.0.1", "--port", port
    with client, running(*server, log=log, env=env, cwd=tmp_path):
        eventually(lambda: completed("flow_runs") == [])
        with serving(bench.root, **team):
            eventually(lambda: "promote" in completed("task_runs"))
        [deployment] = post("/deployments/filter")
        assert deployment["paused"]
        assert_a_missed_run_is_made_up(bench.root, team, monkeypatch)

        bench.write("data.csv", customers(600))
        manual = (Path(__file__).parents[2] / "docs/scaling-out.md").read_text("utf-8")
        [script] = [part.split("```")[0] for part in manual.split("```py\n")[1:]]
        script = script.replace('"/srv/churn"', json.dumps(str(bench.root)))
        post("/work_pools/", name="training", type="process")
        with connect(open_project(bench.root)) as connection:
            connection.ready()
            exec(script.replace('"churn"', '"d"'), {})
        nightly = client.get("/deployments/name/tenfold-retrain/nightly").json()["id"]
        post(f"/deployments/{nightly}/create_flow_run", state={"type": "SCHEDULED"})
        worker = *prefect, "worker", "start", "--pool", "training", "--run-once"
        done = subprocess.run(worker, cwd=bench.root, env=env, capture_output=True, text=True)
        assert bench.current().startswith("0002"), done.stdout + done.stderr
    assert not (bench.root / ".tenfold/prefect.db").exists()


def assert_a_missed_run_is_made_up(root, team, monkeypatch):
    """As the next `serve` would find it."""
    for name, value in team.items():
        monkeypatch.setenv(name, value)
    project = open_project(root)
    with connect(project) as connection:
        connection.ready()
        with get_client(sync_client=True) as client:
            time.sleep(2)  # across a due time
            deployments = Deployments(client, FLOWS, project)
            deployments.apply(project)
            [runs] = deployments.due().values()
            assert [is_on_schedule(run) for run in runs if not run.auto_scheduled] == [True]
            deployments.pause()
