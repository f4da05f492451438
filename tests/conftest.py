import os
import shutil
from pathlib import Path

# Before NumPy loads. Test processes fill every core, so a threaded BLAS would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from prefect_server import shared_server
from workbench import Workbench

os.environ.update(
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    GX_ANALYTICS_ENABLED="false",
)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which may not be redistributed with the project."""
    folder = os.environ.get("TENFOLD_TEST_DATA")
    if not folder:
        pytest.skip("TENFOLD_TEST_DATA does not name the folder of public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parent / "fixtures" / "cases"


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    """The environment variables that point Tenfold at a real server."""
    with shared_server(tmp_path_factory.mktemp("server")) as environment:
        yield environment


@pytest.fixture
def bench(tmp_path, capsys, monkeypatch, request):
    """It uses a real Prefect server if the test asks for `prefect_server`, and otherwise none."""
    if "prefect_server" in request.fixturenames:
        for name, value in request.getfixturevalue("prefect_server").items():
            monkeypatch.setenv(name, value)
    else:
        from no_server import bypass_prefect

        bypass_prefect(monkeypatch)
    return Workbench(tmp_path / "project", capsys)


@pytest.fixture(scope="session")
def weka_jars():
    if not (os.environ.get("TENFOLD_WEKA") and shutil.which("java")):
        pytest.skip("there is no Java, or TENFOLD_WEKA does not name the folder of Weka's jars")
    return os.environ["TENFOLD_WEKA"]


@pytest.fixture
def browser():
    """Chromium, which can reach nothing but the loopback address."""
    if not (path := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=flags)
        yield chromium
        chromium.close()
