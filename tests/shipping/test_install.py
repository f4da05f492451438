"""Tenfold works when it is installed outside the checkout.

Each new environment borrows this one's dependencies, so that the tests need no network.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent.parent
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def call(*words, cwd, env=ENVIRONMENT):
    done = subprocess.run(list(map(str, words)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    copy, dist = tmp_path_factory.mktemp("copy"), tmp_path_factory.mktemp("dist")
    for name in call("git", "ls-files", "-z", cwd=ROOT).strip("\0").split("\0"):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "--force", "."], [*identity, "commit", "-m", "Copy"]):
        call("git", *words, cwd=copy)
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, cwd=copy)
    [wheel], [sdist] = dist.glob("*.whl"), dist.glob("*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{copy.as_uri()}"}


def install(source, installer, folder):
    venv.create(folder)
    python = folder / "bin" / "python"
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    words = {
        "pip": ["pip", "--python", python, "install", "--ignore-installed"],
        "uv": ["uv", "pip", "install", "--python", python, "--no-cache"],
    }[installer]
    call(sys.executable, "-m", *words, "--no-deps", "--no-build-isolation", source, cwd=folder)
    assert call(python, "-c", "import tenfold; print(tenfold.__file__)", cwd=folder).startswith(
        str(packages)
    )
    return folder / "bin" / "tenfold"


def test_the_wheel_holds_the_tree_and_nothing_else(sources):
    with zipfile.ZipFile(sources["wheel"]) as wheel:
        names = set(wheel.namelist())
    homes = {"src/tenfold": "tenfold", "flows": "tenfold/flows", "tasks": "tenfold/tasks"}
    homes["data/raw"] = "tenfold/examples"
    expected = {
        home + name.removeprefix(folder)
        for folder, home in homes.items()
        for name in call("git", "ls-files", folder, cwd=ROOT).splitlines()
        if not (ROOT / name).is_symlink() and "raw/movielens" not in name
    }
    assert {name for name in names if ".dist-info/" not in name} == expected
    assert {"py.typed", "LICENSE", "NOTICE.md"} <= {Path(name).name for name in names}


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_an_install_starts_and_runs_a_project(sources, prefect_server, tmp_path, kind, installer):
    tenfold = install(sources[kind], installer, tmp_path / "environment")
    call(tenfold, "init", "project", cwd=tmp_path)
    words = ["run", "zoo", "--model", "bernoulli_nb", "--json"]
    reply = call(tenfold, *words, cwd=tmp_path / "project", env=ENVIRONMENT | prefect_server)
    assert json.loads(reply)["datasets"][0]["winners"][0]["beats_baseline"]


def test_a_read_only_install_runs_with_its_own_server(sources, tmp_path):
    tenfold = install(sources["wheel"], "pip", tmp_path / "environment")
    call("chmod", "-R", "a-w", "environment", cwd=tmp_path)
    # Root writes anywhere unless it gives up that power.
    powerless = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    env = {k: v for k, v in ENVIRONMENT.items() if not k.startswith(("PREFECT_API", "NUMBA_CACHE"))}
    env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    try:
        call(*powerless, tenfold, "init", "project", cwd=tmp_path, env=env)
        call(*powerless, tenfold, "run", "cleveland", "critics", cwd=tmp_path / "project", env=env)
        assert list((tmp_path / "cache").rglob("*.nbi"))
        assert not list((tmp_path / "environment").rglob("*.nbi"))
    finally:
        call("chmod", "-R", "u+w", "environment", cwd=tmp_path)
