import asyncio
import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from workbench import customers

import tenfold

STAGES = ["ingest", "validate", "preprocess", "train", "evaluate", "report"]
MODELS = "models.bernoulli_nb = {}\nmodels.c45 = {}\n"


@pytest.fixture
def first(bench):
    bench.configure(MODELS)
    return bench.feed(customers())


def test_every_stage_is_parquet_and_the_input_is_untouched(bench, first):
    assert first.computed == STAGES
    for stage in STAGES[:-1]:
        files = list((bench.root / first["stages"][stage]["path"]).rglob("*.parquet"))
        assert any(len(pd.read_parquet(file)) for file in files)
    assert (
        (bench.root / first["report"]).read_text(encoding="utf-8").lower().startswith("<!doctype")
    )
    assert (bench.root / "data.csv").read_text() == customers().to_csv(index=False)
    assert len(pd.read_parquet(bench.root / "data/processed/d/latest/data.parquet")) == 300


def test_a_run_with_nothing_to_do_loads_no_library(bench, first):
    script = (
        "import sys; from tenfold.cli import main; main(['run', '--json']);"
        "sys.exit(bool({'pandas', 'numpy', 'prefect'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=bench.root, capture_output=True)
    assert done.returncode == 0
    [again] = json.loads(done.stdout)["datasets"]
    assert (again["run"], again["metrics"]) == (first["run"], first["metrics"])
    assert all(stage["reused"] for stage in again["stages"].values())


def test_an_edit_counts_even_with_the_same_size_and_time(bench, first):
    path = bench.root / "data.csv"
    before = path.stat()
    path.write_text(path.read_text().replace("basic", "basis"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    run = bench.run()
    assert run.computed == STAGES
    assert run["stages"]["ingest"]["why"] == ["the data changed"]


@pytest.mark.parametrize(
    ("settings", "stages"),
    [
        (MODELS + 'schedule.every = "1h"', []),
        (MODELS + "checks = [{ min_rows = 10 }]", ["validate", "report"]),
        (MODELS + "evaluate.folds = 4", STAGES[2:]),
        (MODELS.replace("c45 = {}", "c45.params.min_leaf = 9"), STAGES[3:]),
    ],
)
def test_a_setting_recomputes_only_what_depends_on_it(bench, first, settings, stages):
    bench.configure(settings)
    run = bench.run()
    assert run.computed == stages
    if "min_leaf" in settings:
        assert run["stages"]["train"]["computed"] == ["c45"]


@pytest.mark.parametrize("stage", STAGES[:-1])
@pytest.mark.parametrize("harm", ["delete", "damage"])
def test_only_a_harmed_stage_is_computed_again(bench, first, stage, harm):
    folder = bench.root / first["stages"][stage]["path"]
    if harm == "delete":
        shutil.rmtree(folder)
    else:
        file = min(folder.rglob("*.parquet"))
        file.write_bytes(file.read_bytes()[:-1] + b"x")
    run = bench.run()
    assert run.computed == [stage, "report"]
    assert run["metrics"] == first["metrics"]


def test_force_and_the_python_entry_point(bench, first):
    async def as_in_a_notebook():
        return tenfold.run("d", bench.root, force=True)

    result = asyncio.run(as_in_a_notebook())
    assert not any(stage.reused for stage in result.stages.values())
    assert result.score("c45", "accuracy") == first.score("c45")
    with pytest.raises(tenfold.TenfoldError, match="no data set"):
        tenfold.run("nowhere", bench.root)


def test_folds_that_run_as_tasks_of_their_own_give_the_same_scores(bench, first, monkeypatch):
    monkeypatch.setattr("tenfold.stages.evaluate._ROWS_WORTH_SPREADING", 1)
    shutil.rmtree(bench.root / "data/processed")
    assert bench.run()["metrics"] == first["metrics"]
