"""The gate in whole runs, on stored models."""

import shutil

import pandas as pd
import pytest
from workbench import customers, with_shuffled

LINEAR = "evaluate = { folds = 3, training = false }\nmodels.logistic = {}\n"
BLEND = "evaluate = { training = false }\nmodels.blend = {}\n"


def test_a_hold_leaves_the_current_model_and_says_so_again(bench):
    bench.configure(LINEAR)
    good = bench.feed(customers(400))
    held = bench.feed(with_shuffled(customers(400)), expect=3)
    assert (held["status"], bench.current()) == ("held", good["run"])
    again = bench.cli("run")
    assert again.status == 3
    assert held["reasons"][0] in again.err
    assert bench.feed(customers(500, seed=2))["run"] == bench.current()


def test_the_first_model_is_current_even_if_it_is_the_baseline(bench):
    bench.configure()
    bench.write("data.csv", pd.DataFrame({"x": [1, 2] * 20, "label": ["a"] * 30 + ["b"] * 10}))
    reply = bench.cli("run")
    assert reply.status == 0
    assert "Nothing beat the baseline" in reply.err
    assert set(bench.cli("predict", "d", "data.csv").table["prediction"]) == {"a"}


def test_a_floor_holds_a_model(bench):
    bench.configure(LINEAR + "floor = { accuracy = 0.99 }")
    assert "misses your floor of 0.99" in bench.feed(customers(), expect=3).why
    bench.configure(LINEAR + "floor = { accuracy = 0.7, log_loss = 0.6 }")
    assert bench.run()["run"] == bench.current()


def test_a_new_target_has_a_way_forward(bench):
    bench.configure(LINEAR)
    bench.feed(customers())
    bench.configure(LINEAR, target="plan")
    held = bench.run(expect=3)
    assert f"tenfold promote d {held['run']}" in held.why
    assert bench.cli("promote", "d", held["run"]).status == 0
    assert bench.run()["run"] == held["run"]


def test_changed_settings_are_promoted_or_called_deliberate(bench):
    bench.configure(LINEAR)
    bench.feed(customers().assign(refund=lambda frame: (frame["label"] == "leave") * 5))
    bench.configure(LINEAR + 'decision = { class = "leave", recall = 0.99 }')
    assert bench.run()["run"] == bench.current()
    bench.configure(LINEAR + 'prepare.ignore = ["refund"]')
    assert "deliberate change of settings (`prepare.ignore`)" in bench.run(expect=3).why


def test_a_column_may_go_if_allowed_and_worth_little(bench):
    bench.configure(LINEAR + 'allow_changes = ["age", "spend"]')
    bench.feed(customers(400))
    assert bench.feed(customers(400).drop(columns="age"))["run"] == bench.current()
    assert "clearly worse" in bench.feed(customers(400).drop(columns=["age", "spend"]), 3).why


def test_a_damaged_stage_of_the_current_model_holds_the_run(bench):
    bench.configure(LINEAR)
    first = bench.feed(customers())
    bench.file(first, "evaluate", "predictions", "logistic").write_bytes(b"")
    assert "cannot be compared" in bench.feed(customers(seed=1), expect=3).why


def test_a_floor_that_only_honest_folds_miss_says_so(bench):
    people = with_shuffled(customers(60)).assign(patient=range(60))
    frame = pd.concat([people] * 5).assign(visits=customers(300)["visits"].to_numpy())
    rest = "models.extra_trees.params.n_estimators = 10\nevaluate.folds = 3\n"
    rest += 'evaluate.metric = "accuracy"\n'
    bench.configure(rest + 'floor.accuracy = 0.8\nevaluate.method = "stratified"')
    bench.feed(frame)
    bench.configure(rest + "floor.accuracy = 0.8")
    assert "only through the new folds" in bench.run(expect=3).why
    bench.configure(rest)
    assert bench.run()["run"] == bench.current()


def test_copies_do_not_inflate_the_score(bench, cases):
    shutil.copytree(cases / "copied-rows-inflate-score", bench.root, dirs_exist_ok=True)
    bench.configure("models.extra_trees.params.n_estimators = 10")
    assert bench.feed((bench.root / "noise.csv").read_text()).score("extra_trees") < 0.75


def test_new_rows_are_not_taken_as_relabelled(bench, cases):
    bench.configure("models.c45 = {}", target="late")
    for name in ("first.csv", "second.csv"):
        run = bench.feed((cases / "new-rows-taken-as-relabelled" / name).read_text())
    assert run["run"] == bench.current()


@pytest.fixture
def real(real_data):
    return lambda name: (real_data / "retraining" / f"{name}.csv").read_text()


def test_the_seasons_of_real_flights_are_promoted(bench, real):
    bench.configure(BLEND, target="late")
    for month in (1, 2, 3):
        run = bench.feed(real(f"flights-{month}"))
        assert run["run"] == bench.current()
    assert run["winners"][0]["model"] == "blend"


def test_a_column_zeroed_after_the_fact_is_held_by_name(bench, real):
    bench.configure("evaluate.folds = 3\nmodels.c45 = {}", target="churn")
    bench.feed(real("churn-old"))
    assert "'account_length' suddenly gives" in bench.feed(real("churn-leaky"), expect=3).why
