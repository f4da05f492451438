import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest
import skops.io
from workbench import customers

import tenfold
from tenfold.store.documents import FORMAT_VERSION
from tenfold.store.files import hash_file

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.fixture
def runs(bench):
    bench.configure("models.bernoulli_nb = {}\nevaluate.folds = 3")
    return [bench.feed(customers(600)[: 300 + 50 * night]) for night in range(4)]


def test_rollback_promote_and_diff(bench, runs):
    ids = [run["run"] for run in runs]
    newest = bench.cli("predict", "d", "data.csv").out
    assert bench.cli("rollback", "d", "--json").json["current"] == ids[2]
    assert bench.cli("predict", "d", "data.csv").out != newest
    assert "went back" in bench.run(expect=3).why
    assert bench.cli("promote", "d", "4").status == 0
    assert bench.cli("predict", "d", "data.csv").out == newest
    changes = bench.cli("diff", "d", ids[0], ids[1], "--json").json["changes"]
    assert {"section": "data", "name": "rows", "before": 300, "after": 350} in changes
    assert "different data" in bench.cli("diff", "d", "1", "2").out
    assert "no run '9'" in bench.cli("promote", "d", "9").err


def test_prune_keeps_what_is_needed(bench, runs):
    bench.cli("promote", "d", runs[0]["run"])
    before = set(bench.root.rglob("*"))
    [planned] = bench.cli("prune", "--keep", 1, "--dry-run", "--json").json["datasets"]
    assert set(bench.root.rglob("*")) == before
    [done] = bench.cli("prune", "--keep", 1, "--json").json["datasets"]
    assert done == planned
    assert done["runs"] == [runs[1]["run"], runs[2]["run"]]
    assert not (bench.root / runs[1]["stages"]["train"]["path"]).exists()
    for run in (runs[0], runs[3]):
        assert bench.cli("verify", "d", "--run", run["run"]).status == 0
    assert bench.cli("predict", "d", "data.csv").status == 0
    assert bench.cli("rollback", "d", "--json").json["current"] == runs[3]["run"]


def test_predict_and_prune_during_runs(bench, runs):
    from tenfold.config.project import open_project
    from tenfold.registry.prune import prune
    from tenfold.registry.records import open_history

    probe, project = bench.write("probe.csv", customers(5)), open_project(bench.root)
    finished = []

    def repeat(job):
        results = []
        while not finished:
            results.append(job())
        return results

    with ThreadPoolExecutor() as pool:
        answers = pool.submit(repeat, lambda: len(tenfold.predict("d", probe, bench.root)))
        pruned = pool.submit(
            repeat, lambda: prune(project, open_history(project, "d"), 1, dry_run=False)
        )
        try:
            for rows in (500, 550, 600):
                bench.feed(customers(600)[:rows])
        finally:
            finished.append(True)
    assert set(answers.result()) == {5}
    assert any(each.runs for each in pruned.result())
    assert bench.cli("verify", "d").status == 0


def test_a_model_that_scikit_learn_cannot_load_is_fitted_again(bench, monkeypatch):
    bench.configure("models.logistic = {}")
    bench.feed(customers())
    answer = bench.cli("predict", "d", "data.csv").out
    monkeypatch.setattr(skops.io, "loads", Mock(side_effect=TypeError("takes 4 arguments")))
    reply = bench.cli("predict", "d", "data.csv")
    assert (reply.out, "fitted again" in reply.err) == (answer, True)


def test_a_model_that_names_an_untrusted_type_is_refused(bench):
    bench.configure("models.logistic = {}")
    folder = bench.file(bench.feed(customers()), "train", "typical", "logistic").parent
    skops.io.dump({"estimator": shutil.rmtree}, folder / "model.skops")
    assert "damaged" in bench.cli("predict", "d", "data.csv").err
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["files"]["model.skops"] = hash_file(folder / "model.skops")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    reply = bench.cli("predict", "d", "data.csv")
    assert reply.status == 2
    assert "untrusted type" in reply.err
    assert "shutil.rmtree" in reply.err


@pytest.mark.parametrize("documents", ["current.json", "runs/*.json", "**/manifest.json"])
def test_a_store_in_a_newer_format_is_refused_and_left_alone(bench, documents):
    bench.configure()
    bench.feed(customers())
    paths = list(bench.root.glob(f"data/processed/d/{documents}"))
    for path in paths:
        path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    for words in (["run"], ["run", "--force"], ["predict", "d", "data.csv"]):
        reply = bench.cli(*words)
        assert reply.status == 2
        assert "Upgrade Tenfold" in reply.err
    assert {json.loads(path.read_text())["format_version"] for path in paths} == {99}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_store_of_each_format_opens_whole(bench, version):
    with zipfile.ZipFile(FIXTURES / f"store-format-{version}.zip") as archive:
        archive.extractall(bench.root)
    for entry in json.loads((bench.root / "answers.json").read_text()):
        reply = bench.cli(*entry["command"])
        assert reply.status == 0, reply.err
        expected = entry["rows"]
        if "fitted again" in reply.err:  # another scikit-learn grows other random trees
            assert reply.table.shape == pd.DataFrame(expected).shape
        else:
            assert reply.table.round(6).to_dict("list") == expected
    listed = bench.cli("runs", "--json").json["runs"]
    assert {run["status"] for run in listed} == {"ok", "failed_checks"}
    for run in listed:
        assert bench.cli("report", run["name"], "--run", run["run"]).status == 0
    bench.write("data.csv", customers(220, seed=1))
    before = bench.cli("predict", "d", "new.csv").out
    assert bench.run("d")["live"]["rows"] == 220
    assert bench.cli("predict", "d", "new.csv").out != before
    assert bench.cli("rollback", "d").status == bench.cli("prune", "--keep", 1).status == 0
    assert bench.cli("predict", "d", "new.csv").out == before


def test_a_blend_with_other_folds_is_another_model(bench):
    bench.configure("models.blend = {}\nevaluate.folds = 3")
    first = bench.feed(customers())
    assert "are those of run" not in bench.run("--folds", 4).why
    assert bench.cli("rollback", "d", "--json").json["current"] == first["run"]


def test_a_forced_stage_that_comes_out_otherwise_leaves_the_current_model_alone(bench):
    code = "import numpy\nadd = lambda f: f.assign(gap=f.spend - numpy.loadtxt({!r}) * f.visits)\n"
    bench.write("features.py", code.format(str(bench.write("side.txt", "1"))))
    bench.configure('models.c45 = {}\nevaluate.folds = 2\nprepare.function = "features:add"')
    first = bench.feed(customers())
    features = bench.stored(first, "preprocess", "features")
    bench.write("side.txt", "2")
    forced = bench.run("--force", "--no-promote")
    assert not bench.stored(forced, "preprocess", "features").equals(features)
    assert bench.stored(first, "preprocess", "features").equals(features)
