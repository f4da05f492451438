"""A stage is keyed on the code and the libraries that it uses, and on no others."""

import shutil
from pathlib import Path

import grimp
import pytest
from workbench import customers

import tenfold
from tenfold.stages import versions

CACHED = [each for each in vars(versions).values() if hasattr(each, "cache_clear")]


def forget():
    for function in CACHED:
        function.cache_clear()


@pytest.fixture
def source(bench, tmp_path, monkeypatch):
    """A copy of the package, which the keys are taken from."""
    copy = tmp_path / "tenfold"
    skipped = shutil.ignore_patterns("__pycache__", "examples")
    shutil.copytree(Path(tenfold.__file__).parent, copy, ignore=skipped)
    monkeypatch.setattr(versions, "_PACKAGE", copy)
    forget()
    bench.configure("models.c45 = {}\nevaluate.folds = 2")
    bench.feed(customers())
    yield copy
    forget()


def test_an_edit_or_an_upgrade_recomputes_only_what_uses_it(bench, source, monkeypatch):
    for file, comment, computed in [
        ("reporting/templates/page.css", "/* a */", ["report"]),
        ("quality/drift.py", "# a", ["validate", "report"]),
    ]:
        with (source / file).open("a") as edited:
            edited.write(f"{comment}\n")
        forget()
        assert bench.run().computed == computed
    with (source / "models/c45/pruning.py").open("a") as edited:
        edited.write("# a\n")
    forget()
    computed = bench.run().computed
    assert {"train", "evaluate"} <= set(computed) <= {"preprocess", "train", "evaluate", "report"}
    for library, computed in [("matplotlib", []), ("great-expectations", ["validate"])]:
        real = versions.version
        monkeypatch.setattr(
            versions, "version", lambda n, r=real, of=library: r(n) + "1" * (n == of)
        )
        forget()
        assert bench.run().computed == [*computed, "report"]


def test_the_imports_found_are_those_that_a_parser_finds():
    graph = grimp.build_graph("tenfold", cache_dir=None)
    for stage in graph.find_children("tenfold.stages"):
        assert graph.find_upstream_modules(stage) - {"tenfold"} <= versions.imported_by(stage)


def test_a_changed_setting_is_not_called_changed_data(bench):
    bench.configure("models.c45 = {}\nevaluate.folds = 2")
    bench.feed(customers())
    said = bench.cli("run", "--ignore", "age").err
    assert ("its settings changed" in said, "the data changed" in said) == (True, False)


def test_an_experiment_is_kept_and_leaves_the_current_model_alone(bench):
    bench.configure("models.c45 = {}\nevaluate.folds = 3")
    first = bench.feed(customers())
    tried = bench.run("--no-promote", "--ignore", "spend", "--metric", "balanced_accuracy")
    assert (tried["winners"][0]["metric"], bench.current()) == ("balanced_accuracy", first["run"])
    assert "spend" not in bench.stored(tried, "preprocess", "features")
    assert bench.run()["run"] == bench.current() == first["run"]
    assert bench.cli("promote", "d", tried["run"], "--json").json["current"] == tried["run"]
