"""Simulated months of retraining, on synthetic data."""

import numpy as np
import pandas as pd
import pytest
from workbench import customers, with_shuffled

from tenfold.problems.comparison import Comparison
from tenfold.registry.gate import Decision, weigh

QUICK = "evaluate = { folds = 5, training = false }\n"
LINEAR = QUICK + "models.logistic = {}\n"
# It is always right on its own training rows, so any unfair comparison favours the current model.
MEMORISER = QUICK + "models.extra_trees.params.n_estimators = 15\n"

ORDINARY = {
    "appended": lambda night: customers(3_000)[: 600 + 40 * night],
    "a moving window": lambda night: customers(3_000)[100 * night : 600 + 100 * night],
    "a fresh sample": lambda night: customers(600, seed=night),
    "reordered, with a column recomputed": lambda night: (
        customers(600).eval(f"age = age + {night} / 365").sample(frac=1, random_state=night)
    ),
    "two columns recomputed": lambda night: (
        customers(600).eval(f"age = age + {night} / 365").eval(f"spend = spend + {night} / 999")
    ),
}


@pytest.mark.parametrize("change", ORDINARY)
def test_ordinary_new_data_is_promoted(bench, change):
    bench.configure(MEMORISER)
    for night in range(5):
        assert bench.feed(ORDINARY[change](night))["run"] == bench.current()


CORRUPTED = {
    "all labels shuffled": lambda frame: with_shuffled(frame),
    "a third shuffled": lambda frame: with_shuffled(frame, share=1 / 3),
    "labels swapped": lambda frame: frame.replace({"stay": "leave", "leave": "stay"}),
    "new rows, labels swapped": lambda _: customers(600, 1).replace(
        {"stay": "leave", "leave": "stay"}
    ),
    "a feature shuffled": lambda frame: with_shuffled(frame, "spend"),
}


@pytest.mark.parametrize("change", CORRUPTED)
def test_corrupted_data_is_held(bench, change):
    bench.configure(LINEAR)
    good = bench.feed(customers(600))
    held = bench.feed(CORRUPTED[change](customers(600)), expect=3)
    assert (held["status"], bench.current()) == ("held", good["run"])
    again = bench.cli("run")
    assert again.status == 3
    assert held["reasons"][0] in again.err
    assert bench.feed(customers(700, seed=2))["run"] == bench.current()


def test_small_losses_cannot_ratchet_the_model_down(bench):
    bench.configure(LINEAR)
    frame, scores = customers(1_000), []
    noise = np.random.default_rng(5).normal(size=len(frame))
    for night in range(12):
        bench.write("data.csv", frame.assign(spend=frame["spend"] + 0.1 * night * noise))
        [run] = bench.cli("run", "--json").json["datasets"]
        scores.append((run["status"], run["winners"][0]["score"]))
    promoted = [score for status, score in scores if status == "ok"]
    assert len(promoted) > 1
    assert scores[-1][1] < promoted[0] - 0.07
    assert min(promoted) > promoted[0] - 0.045


def test_equal_models_are_rarely_held_and_a_slow_decline_is_stopped():
    random = np.random.default_rng(0)

    def month(loss_each_night):
        skill, current, anchor, held = {"0": 0.85}, "0", "0", 0
        for night in map(str, range(1, 31)):
            skill[night] = skill[current] - loss_each_night

            def compare_with(run, night=night):
                gap = skill[night] - skill[run]
                chances = [0.08 - gap / 2, 0.84, 0.08 + gap / 2]
                new, old = random.choice([-1.0, 0.0, 1.0], (2, 2_000), p=chances)
                return Comparison(new, old, np.empty(0), 0, "accuracy")

            decision = Decision()
            weigh("classifier", current, anchor, compare_with, decision)
            held += not decision.promote
            if decision.promote:
                current, anchor = night, decision.anchors.get("classifier", night)
        return held, skill[current]

    assert np.mean([month(0)[0] for _ in range(20)]) < 0.02 * 30
    # Unchecked, 30 nights would end at 0.70.
    assert np.mean([month(0.005)[1] for _ in range(20)]) > 0.80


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
    assert set(bench.cli("predict", "d", "data.csv").table["prediction"]) <= {
        "basic",
        "plus",
        "pro",
    }
