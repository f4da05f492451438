"""A damaged store never weakens the gate, and the commands that mend it still work."""

import pytest
from workbench import customers, with_shuffled

from tenfold.pipeline import verdict


@pytest.fixture
def runs(bench):
    """Two promoted runs, and a held one."""
    bench.configure("models.c45 = {}\nevaluate.folds = 5")
    frame = customers(600, noise=0.2)
    promoted = [bench.feed(frame[:rows])["run"] for rows in (500, 600)]
    return [*promoted, bench.feed(with_shuffled(frame), expect=3)["run"]]


def truncate(path):
    path.write_bytes(path.read_bytes()[:20])


@pytest.mark.parametrize("harm", [truncate, lambda path: path.unlink()])
def test_without_current_json_nothing_is_promoted_until_it_is_mended(bench, runs, harm):
    harm(bench.root / "data/processed/d/current.json")
    assert f"tenfold promote d {runs[1]}" in bench.run(expect=2).why
    assert "tenfold promote" in bench.cli("predict", "d", "data.csv").err
    assert "The store is damaged" in (bench.root / "reports/index.html").read_text()
    for words in (["runs"], ["report"], ["prune", "--keep", 1], ["check"]):
        assert bench.cli(*words).status == 0, words
    assert bench.cli("rollback", "d", "--json").json["current"] == runs[0]
    assert bench.cli("promote", "d", runs[1]).status == 0
    bench.run(expect=3)


def test_a_model_promoted_by_hand_is_not_forgotten(bench):
    bench.configure("models.c45 = {}\nevaluate.folds = 2\nfloor.accuracy = 1")
    bench.feed(customers(), expect=3)
    bench.cli("promote", "d", "1")
    (bench.root / "data/processed/d/current.json").unlink()
    bench.configure("models.c45 = {}\nevaluate.folds = 2")
    assert "tenfold promote" in bench.run(expect=2).why


def test_with_the_current_record_damaged_runs_are_held_and_rollback_works(bench, runs):
    truncate(bench.root / f"data/processed/d/runs/{runs[1]}.json")
    bench.feed(customers(620, noise=0.2), expect=3)
    assert runs[1] in bench.cli("runs").err
    for words in (["report"], ["prune", "--keep", 1]):
        assert bench.cli(*words).status == 0
    assert bench.cli("rollback", "d", "--json").json["current"] == runs[0]
    assert bench.cli("verify", "d", "--run", runs[0]).status == 0


def test_a_run_killed_before_the_switch_is_not_shown_as_promoted(bench, monkeypatch):
    bench.configure("models.c45 = {}\nevaluate.folds = 2")
    marker, left = bench.root / "data/processed/d/.running", []

    def killed(*_):
        left.append(marker.read_text())
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(verdict, "make_current", killed)
        bench.write("data.csv", customers())
        assert bench.cli("run").status == 130
    marker.write_text(left[0])
    resumed = bench.run()
    assert [run["run"] for run in bench.cli("runs", "--json").json["runs"]] == [resumed["run"]]
    assert bench.current() == resumed["run"]
