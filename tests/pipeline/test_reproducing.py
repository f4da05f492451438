import json
import os
import subprocess
import sys

import pytest
from workbench import Workbench, customers

from tenfold.store.parquet import read_table, write_table

SURROUNDINGS = [
    {"TZ": "UTC", "LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "1", "workers": "1"},
    {"TZ": "Asia/Kolkata", "LC_ALL": "C", "PYTHONHASHSEED": "2", "workers": "3"},
]


def test_two_projects_give_the_same_bytes(tmp_path, capsys, prefect_server):
    contents = []
    for place, surroundings in zip(("one", "another/déjà vu"), SURROUNDINGS, strict=True):
        bench = Workbench(tmp_path / place, capsys)
        bench.cli("init")
        threads = surroundings["workers"]
        bench.write(
            "tenfold.toml", f"workers = {threads}\n{(bench.root / 'tenfold.toml').read_text()}"
        )
        limits = dict.fromkeys(
            ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), threads
        )
        subprocess.run(
            [sys.executable, "-m", "tenfold", "run", "cleveland", "critics", "delicious"],
            cwd=bench.root,
            env=os.environ | surroundings | limits,
            check=True,
        )
        files = [*bench.root.glob("data/**/*.parquet"), *bench.root.glob("reports/*/*.html")]
        contents.append({file.relative_to(bench.root): file.read_bytes() for file in files})
    assert contents[0].keys() == contents[1].keys()
    assert len(contents[0]) > 100
    assert [name for name in contents[0] if contents[0][name] != contents[1][name]] == []


@pytest.fixture
def first(bench):
    bench.configure("models.c45 = {}\nmodels.logistic = {}\nevaluate.folds = 3")
    return bench.feed(customers())


def test_a_run_is_rebuilt_and_verified_without_its_raw_file(bench, first):
    second = bench.feed(customers(seed=1))
    page = bench.root / first["report"]
    original = page.read_bytes()
    page.unlink()
    (bench.root / "data.csv").unlink()
    assert bench.cli("report", "d", "--run", first["run"]).out.strip() == first["report"]
    assert page.read_bytes() == original
    for run in (first, second):
        reply = bench.cli("verify", "d", "--run", run["run"], "--json")
        assert (reply.status, reply.json["difference"], reply.json["versions"]) == (0, None, {})
        assert {"ingest", "train/c45", "evaluate/logistic", "report"} <= set(reply.json["equal"])


@pytest.mark.parametrize(
    ("stage", "model", "table", "column"),
    [
        ("ingest", "", "data", "age"),
        ("preprocess", "", "features", "spend"),
        ("evaluate", "c45", "predictions", "p_stay"),
    ],
)
def test_verify_names_an_altered_value(bench, first, stage, model, table, column):
    path = bench.file(first, stage, table, model)
    frame = read_table(path).copy()
    frame.loc[17, column] = 0.123
    write_table(path, frame)
    reply = bench.cli("verify", "d")
    assert reply.status == 1
    assert f"stage {stage}" in reply.out
    assert f"{table}.parquet, row 17, column '{column}'" in reply.out
    assert "stored 0.123" in reply.out


def test_verify_names_an_altered_record_and_a_changed_library(bench, first):
    path = bench.root / f"data/processed/d/runs/{first['run']}.json"
    record = json.loads(path.read_text())
    record["summary"]["winners"][0]["score"] = 0.999
    record["summary"]["versions"]["pandas"] = "0.1"
    path.write_text(json.dumps(record))
    reply = bench.cli("verify", "d")
    assert reply.status == 1
    assert "stored 0.999" in reply.out
    assert "pandas was 0.1" in reply.out


def test_verify_notices_an_altered_input(bench, first):
    [copy] = bench.root.glob("data/processed/d/input/*/files/data.csv")
    copy.write_text(copy.read_text() + "\n")
    reply = bench.cli("verify", "d", "--json")
    assert (reply.status, reply.json["difference"]["stage"]) == (1, "input")
