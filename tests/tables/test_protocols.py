import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from modelling import build
from workbench import customers, with_shuffled

from tenfold.errors import TenfoldError
from tenfold.evaluation.splits import Splitter

NB = "models.bernoulli_nb = {}\n"


@given(st.sampled_from(["stratified", "weka", "random", "grouped", "time"]), st.integers(0, 9_999))
def test_no_fold_is_empty_or_leaks(method, seed):
    random = np.random.default_rng(seed)
    rows = random.integers(6, 60)
    order = np.r_[0:3, random.geometric(0.3, rows - 3)]
    kept_apart = {"grouped": {"groups": order}, "time": {"times": order}}.get(method, {})
    splitter = Splitter(method, random.integers(random.integers(1, 9), size=rows), **kept_apart)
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


def test_repeats_test_each_row_again_in_other_folds(tmp_path):
    models = build(
        tmp_path, customers(120), "models.blend = {}\nevaluate = { folds = 2, repeats = 2 }"
    )
    tested = models.tested("blend")
    assert set(tested["row"].value_counts()) == {2}
    assert tested.groupby("fold")["row"].agg(frozenset).nunique() == 4
    assert models.score("blend", "correct") + models.score("blend", "incorrect") == pytest.approx(
        120
    )
    low, value, high = (models.score("blend", field=f) for f in ("low", "value", "high"))
    assert low < value < high


def test_grouped_folds_do_not_reward_recognising_a_patient(tmp_path):
    patients = with_shuffled(customers(60)).assign(patient=range(60))
    settings = 'models.c45 = {}\nevaluate = { group = "patient", holdout = 0.3, folds = 5 }'
    models = build(tmp_path, pd.concat([patients] * 5), settings)
    assert models.score("c45", protocol="train") > 0.9
    assert max(models.score("c45"), models.score("c45", protocol="holdout")) < 0.75
    assert "patient" not in models.prepared.features


def test_time_ordered_folds_train_on_the_past_and_the_model_on_everything(tmp_path):
    days = pd.Timestamp("2020-01-13") + pd.to_timedelta(np.arange(120)[::-1], "D")
    frame = customers(120).assign(day=days)
    frame.loc[:29, "label"] = "new"
    models = build(tmp_path, frame, 'models.blend = {}\nevaluate = { time = "day", folds = 3 }')
    assert models.tested("blend").groupby("fold")["row"].max().tolist() == [89, 59, 29]
    assert models.predictor("blend").predict(frame[:10])["p_new"].mean() > 0.4


def test_the_hold_out_rows_have_no_say_in_the_choice_of_a_model(tmp_path):
    settings = (
        NB + 'models.logistic = {}\nevaluate = { method = "random", folds = 2, holdout = 0.8 }'
    )
    frame = customers(400, noise=0)
    held = build(tmp_path, frame, settings).prepared.folds["holdout"]
    # Only naive Bayes can learn these labels, so it leads over all rows.
    frame.loc[held, "label"] = np.where(frame["age"].between(35, 65), "stay", "leave")[held]
    models = build(tmp_path, frame, settings)
    assert models.score("bernoulli_nb", "log_loss") < models.score("logistic", "log_loss")
    assert models.winner.model == "logistic"


def test_tuning_on_shuffled_labels_stays_at_chance(tmp_path):
    settings = (
        "evaluate.folds = 3\n"
        "models.c45.grid = { min_leaf = [1, 20], confidence = [0.05, 0.5] }\n"
        'models.near = { estimator = "sklearn.neighbors.KNeighborsClassifier", '
        "grid = { n_neighbors = [1, 9] } }"
    )
    models = build(tmp_path, with_shuffled(customers(400)), settings)
    assert [models.score("c45"), models.score("near")] == pytest.approx([0.5, 0.5], abs=0.07)
    assert not models.winner.beats_baseline


def test_tuning_finds_the_better_setting_in_each_fold(tmp_path):
    settings = "evaluate.folds = 3\nmodels.c45.grid = { min_leaf = [500, 5] }"
    tuning = build(tmp_path, customers(), settings).candidates["c45"].evaluated.table("tuning")
    assert tuning["params"].map(json.loads).tolist() == [{"min_leaf": 5}] * 4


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
def test_an_impossible_protocol_or_model_is_a_clear_error(tmp_path, settings, message):
    with pytest.raises(TenfoldError, match=message):
        build(tmp_path, customers(60), settings)
