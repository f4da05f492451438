import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from workbench import customers, with_shuffled

from tenfold.evaluation.splits import Splitter

NB = "models.bernoulli_nb = {}\n"


@given(st.sampled_from(["stratified", "weka", "random", "grouped", "time"]), st.integers(0, 9_999))
def test_no_fold_is_empty_or_leaks(method, seed):
    random = np.random.default_rng(seed)
    rows = random.integers(6, 60)
    order = np.r_[0:3, random.geometric(0.3, rows - 3)]
    splitter = Splitter(method, random.integers(random.integers(1, 9), size=rows), order)
    folds = int(random.integers(2, splitter.most_folds() + 1))
    assigned = splitter.assign(folds, seed)
    assert set(assigned) - {-1} == set(range(folds))
    for fold in range(folds):
        train, test = splitter.sides(assigned, fold)
        assert train.any()
        assert not (train & test).any()
        if method == "grouped":
            assert not set(order[train]) & set(order[test])
        if method == "time":
            assert order[train].max() < order[test].min()


def test_repeats_test_each_row_again_in_other_folds(bench):
    bench.configure(NB + "evaluate = { folds = 4, repeats = 3 }")
    run = bench.feed(customers(120))
    tested = bench.stored(run, "evaluate", "predictions", "bernoulli_nb").query("protocol == 'cv'")
    assert set(tested["row"].value_counts()) == {3}
    assert tested.groupby("fold")["row"].agg(frozenset).nunique() == 12
    counts = run.score("bernoulli_nb", "correct") + run.score("bernoulli_nb", "incorrect")
    assert counts == pytest.approx(120)
    low, value, high = (run.score("bernoulli_nb", field=f) for f in ("low", "value", "high"))
    assert low < value < high


def test_grouped_folds_do_not_reward_recognising_a_patient(bench):
    patients = with_shuffled(customers(60)).assign(patient=range(60))
    bench.write("data.csv", pd.concat([patients] * 5))
    bench.configure('models.c45 = {}\nevaluate = { group = "patient", holdout = 0.3 }')
    run = bench.run()
    assert run.score("c45", protocol="train") > 0.9
    assert max(run.score("c45"), run.score("c45", protocol="holdout")) < 0.75
    assert "patient" not in bench.stored(run, "preprocess", "features")


def test_time_ordered_folds_train_on_the_past(bench):
    days = pd.Timestamp("2020-01-13") + pd.to_timedelta(np.arange(120)[::-1], "D")
    bench.configure(NB + 'evaluate = { time = "day", folds = 3 }')
    run = bench.feed(customers(120).assign(day=days))
    tested = bench.stored(run, "evaluate", "predictions", "bernoulli_nb").query("protocol == 'cv'")
    assert tested.groupby("fold")["row"].max().tolist() == [89, 59, 29]


def test_tuning_on_shuffled_labels_stays_at_chance(bench):
    bench.configure(
        "evaluate.folds = 5\n"
        "models.c45.grid = { min_leaf = [1, 2, 5, 20], confidence = [0.05, 0.5] }\n"
        'models.near = { estimator = "sklearn.neighbors.KNeighborsClassifier", '
        "grid = { n_neighbors = [1, 3, 9] } }"
    )
    run = bench.feed(with_shuffled(customers(400)))
    assert [run.score("c45"), run.score("near")] == pytest.approx([0.5, 0.5], abs=0.07)
    assert not run["winners"][0]["beats_baseline"]


def test_tuning_finds_the_better_setting_in_each_fold(bench):
    bench.configure("evaluate.folds = 3\nmodels.c45.grid = { min_leaf = [500, 5] }")
    run = bench.feed(customers())
    chosen = bench.stored(run, "evaluate", "tuning", "c45")["params"].map(json.loads)
    assert chosen.tolist() == [{"min_leaf": 5}] * 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('evaluate.group = "plna"', "Did you mean 'plan'"),
        ('evaluate.method = "grouped"', "needs `group`"),
        ('evaluate = { group = "plan", folds = 4 }', "only 3 groups"),
        ("evaluate = { repeats = 2, shuffle = false }", "needs shuffled"),
        ("evaluate.holdout = 0.9999", "leaves no rows"),
        ("models.c54 = {}", "Did you mean 'c45'"),
        ('models.m.estimator = "os.system"', "no classifier called"),
        ('models.m.estimator = "sklearn.svm.SVR"', "not a classifier"),
        ("models.c45.params = { min_leafs = 1 }", "Did you mean 'min_leaf'"),
        ("models.logistic.params = { C = -1 }", "cannot be fitted"),
    ],
)
def test_an_impossible_protocol_or_model_is_a_clear_error(bench, settings, message):
    bench.configure(settings)
    assert message in bench.feed(customers(60), expect=2).why
