import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from processes import eventually, finish, serving, start
from workbench import Workbench, customers

SETTINGS = "models.c45 = {}\nmodels.extra_trees.params.n_estimators = 40\nevaluate.folds = 6\n"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(*command, log, **options):
    with log.open("a") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)


@pytest.mark.parametrize("cluster", ["local", "a scheduler that loses a worker"])
def test_dask_gives_the_same_bytes(bench, tmp_path, capsys, prefect_server, cluster):
    bench.configure(SETTINGS)
    bench.feed(customers())
    spread, address, workers = Workbench(tmp_path / "spread", capsys), "local", []
    with ExitStack() as stack:
        if cluster != "local":
            port, log = free_port(), tmp_path / "dask.log"
            address, dask = f"tcp://127.0.0.1:{port}", (sys.executable, "-m", "dask")
            private = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            stack.enter_context(running(*dask, "scheduler", "--port", port, *private, log=log))
            worker = *dask, "worker", address, "--nthreads", 1, "--no-nanny", *private
            workers = [stack.enter_context(running(*worker, log=log)) for _ in range(2)]
            eventually(lambda: log.read_text().count("Registered to") == 2)
        settings = (bench.root / "tenfold.toml").read_text()
        spread.write("tenfold.toml", f'dask = "{address}"\nworkers = 2\n{settings}')
        spread.write("data.csv", customers())
        process = start(spread.root, "run", **prefect_server)
        if workers:
            eventually(lambda: list(spread.root.glob("data/processed/d/folds/extra*/cv-0")))
            workers[0].kill()
            assert process.poll() is None
        assert finish(process)[0] == 0, (spread.root / "stderr.log").read_text()
    here, there = (
        {path.relative_to(root): path.read_bytes() for path in root.rglob("*.parquet")}
        for root in (bench.root, spread.root)
    )
    assert here.keys() == there.keys()
    assert [name for name in here if here[name] != there[name]] == []


@pytest.fixture
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        pytest.skip("Debian's postgresql package is not installed")
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, **owner)
        data, port = Path(folder, "data"), free_port()
        initdb = [
            programs / "initdb",
            "-U",
            "prefect",
            "-E",
            "UTF8",
            "--no-sync",
            "-A",
            "trust",
            data,
        ]
        subprocess.run(initdb, check=True, capture_output=True, cwd=folder, **owner)
        server = programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"
        with running(*server, log=Path(folder, "log"), cwd=folder, **owner):
            eventually(lambda: "ready to accept" in Path(folder, "log").read_text())
            yield f"postgresql+asyncpg://prefect@127.0.0.1:{port}/postgres"


def test_a_teams_server_on_postgresql_runs_flows_a_schedule_and_a_work_pool(
    bench, tmp_path, postgres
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

    bench.configure('models.c45 = {}\nsettle = "0s"\nschedule.every = "3s"')
    bench.write("data.csv", customers(600)[:400])
    server = *prefect, "server", "start", "--host", "127.0.0.1", "--port", port
    with client, running(*server, log=log, env=env, cwd=tmp_path):
        eventually(lambda: completed("flow_runs") == [])
        assert finish(start(bench.root, "run", **team))[0] == 0
        eventually(lambda: len(completed("task_runs")) == 8)
        bench.write("data.csv", customers(600)[:500])
        with serving(bench.root, **team):
            eventually(lambda: bench.current().startswith("0002"))
        bench.write("data.csv", customers(600))
        manual = (Path(__file__).parents[2] / "docs/scaling-out.md").read_text("utf-8")
        [script] = [part.split("```")[0] for part in manual.split("```py\n")[1:]]
        bench.write(
            "deploy.py",
            script.replace('"/srv/churn"', json.dumps(str(bench.root))).replace('"churn"', '"d"'),
        )
        for words in (
            [*prefect, "work-pool", "create", "training", "--type", "process"],
            [sys.executable, "deploy.py"],
            [*prefect, "deployment", "run", "tenfold-retrain/nightly"],
            [*prefect, "worker", "start", "--pool", "training", "--run-once"],
        ):
            done = subprocess.run(words, cwd=bench.root, env=env, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
        assert bench.current().startswith("0003"), done.stdout + done.stderr
    assert not (bench.root / ".tenfold/prefect.db").exists()
