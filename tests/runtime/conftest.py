import os
import shutil
from pathlib import Path

import pytest
from prefect.client.base import PrefectHttpxSyncClient
from processes import eventually, recorded, serving, working_in
from webhook import webhook
from workbench import Workbench, customers

import tenfold


class Served(Workbench):
    """A project under `tenfold serve`. Tests share it, so each has data sets of its own."""

    def __init__(self, host, capsys):
        super().__init__(host["root"], capsys)
        self.host, self.environment = host, host["environment"]
        self.secret = (self.root / ".tenfold/secret").read_text().strip()
        auth = tuple(self.secret.split(":"))
        # Prefect's own, which tries again while SQLite is busy, and raises on an error.
        self.api = PrefectHttpxSyncClient(base_url=host["api"], auth=auth, trust_env=False)

    def declare(self, **datasets):
        entries = [f'[alerts]\nwebhook = "{self.host["hook"].address}"']
        for name, extra in datasets.items():
            if not (self.root / f"{name}.csv").exists():
                self.write(f"{name}.csv", customers(600)[:400])
            entries.append(f'[datasets.{name}]\npath = "{name}.csv"\ntarget = "label"')
            entries.append(f'settle = "0s"\nmodels.c45 = {{}}\nevaluate.folds = 3\n{extra}')
        self.replace("tenfold.toml", "\n".join(entries))

    def replace(self, name, content):
        self.write("next", content).replace(self.root / name)

    def deployment(self, name):
        query = "SELECT id FROM deployment WHERE name = ?"
        return eventually(lambda: recorded(self.root, query, name))[0][0]

    def quick_run(self, deployment, **parameters):
        path = f"/deployments/{self.deployment(deployment)}/create_flow_run"
        body = {"parameters": parameters, "state": {"type": "SCHEDULED"}}
        return self.api.post(path, json=body).json()["id"]

    def reaches(self, flow_run, kind):
        """Waits for that type of state, and returns its message."""

        def state():
            now = self.api.get(f"/flow_runs/{flow_run}").json()["state"]
            assert now["type"] in (kind, "SCHEDULED", "PENDING", "RUNNING", "CANCELLING"), now
            return now["type"] == kind and now

        return eventually(state)["message"]

    def runs(self, name):
        return [run for run in self.cli("runs", "--json").json["runs"] if run["name"] == name]

    def alerts(self, name):
        return [text for text in self.host["hook"].received if f" {name} " in text]

    def index(self):
        path = self.root / "reports/index.html"
        return path.read_text() if path.exists() else ""


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    """It runs a copy of Tenfold, which a test may upgrade. The path is too long for a socket."""
    base = tmp_path_factory.mktemp("host")
    root, package = base / ("project-" * 12), base / "site" / "tenfold"
    shutil.copytree(Path(tenfold.__file__).parent, package)
    environment = {"PYTHONPATH": os.pathsep.join([str(package.parent), str(Path(__file__).parent)])}
    root.mkdir()
    (root / "tenfold.toml").write_text(
        '[datasets.yearly]\npath = "yearly.csv"\n'
        'schedule = { cron = "0 3 1 1 *", timezone = "Europe/Berlin" }\n'
        '[datasets.never]\npath = "never.csv"\nschedule.cron = "0 3 31 4,6 *"\n'
    )
    with webhook() as hook, serving(root, **environment) as announced:
        yield announced | {
            "root": root,
            "package": package,
            "hook": hook,
            "environment": environment,
        }
    eventually(lambda: not working_in(root), 10)


@pytest.fixture
def served(host, capsys):
    project = Served(host, capsys)
    with project.api:
        yield project
        project.declare()
