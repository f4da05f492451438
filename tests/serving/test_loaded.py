"""DataFrames in and out, and the model in memory."""

import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from workbench import customers, tastes

import tenfold

QUICK = {"target": "label", "models": ["c45"], "folds": 3}


def test_a_frame_is_stored_like_any_input(bench):
    frame = customers()
    result = tenfold.run("churn", bench.root, data=frame, **QUICK)
    assert tenfold.run("churn", bench.root, data=frame.copy(), **QUICK).unchanged
    assert bench.cli("verify", "churn").status == 0
    assert (
        tenfold.check("churn", bench.root, data=frame.drop(columns="age")).status == "failed_checks"
    )
    rows = frame.iloc[[7, 3, 3]]
    from_file = tenfold.predict("churn", bench.write("new.csv", rows), bench.root)
    pd.testing.assert_frame_equal(
        tenfold.predict("churn", rows, bench.root), from_file.set_axis(rows.index)
    )
    assert f"run {result.run}: ok" in result._repr_html_()


def test_a_results_html_keeps_users_text_as_text(bench):
    frame = customers().assign(**{"<img src=x>": 1})
    html = tenfold.run("churn", bench.root, data=frame, **QUICK)._repr_html_()
    assert ("&lt;img src=x&gt;" in html, "<img" in html, "<html" in html) == (True, False, False)


def test_a_loaded_model_follows_switches_and_threads_see_only_whole_models(bench):
    bench.configure("models.c45 = {}\nevaluate.folds = 3")
    probe, answers, runs = customers(40, seed=5), [], []
    for rows in (300, 600):
        runs.append(bench.feed(customers(600)[:rows])["run"])
        answers.append(tenfold.predict("d", probe, bench.root))
    assert not answers[0].equals(answers[1])
    model, pinned, finished = (
        tenfold.load("d", bench.root),
        tenfold.load("d", bench.root, run=2),
        [],
    )

    def ask():
        seen = set()
        while not finished:
            answer = model.predict(probe)
            seen.add([each.equals(answer) for each in answers].index(True))
        return seen

    with ThreadPoolExecutor(3) as pool:
        askers = [pool.submit(ask) for _ in range(3)]
        try:
            for words, now in (
                (["rollback", "d"], 0),
                (["promote", "d", 2], 1),
                (["rollback", "d"], 0),
            ):
                assert bench.cli(*words).status == 0
                time.sleep(0.25)
                assert model.run == runs[now]
                assert model.predict(probe).equals(answers[now])
        finally:
            finished.append(True)
    assert set().union(*(asker.result() for asker in askers)) == {0, 1}
    (bench.root / "data/processed").rename(bench.root / "away")
    time.sleep(0.25)
    assert model.predict(probe).equals(answers[0])
    assert pinned.predict(probe).equals(answers[1])


def test_a_loaded_model_checks_only_the_schema_unless_asked(bench):
    bench.configure("models.logistic = {}\nevaluate.folds = 3")
    bench.feed(customers())
    model, rows = tenfold.load("d", bench.root), customers(100, seed=3)
    blank = rows.assign(spend=float("nan"))
    assert len(model.predict(blank)) == len(tenfold.predict("d", blank, bench.root, check=False))
    for predict in (
        lambda: model.predict(blank, check=True),
        lambda: tenfold.predict("d", blank, bench.root),
    ):
        with pytest.raises(tenfold.ChecksFailedError, match="spend"):
            predict()
    with pytest.raises(tenfold.TenfoldError, match="visits"):
        model.predict(rows.drop(columns="visits"))
    with pytest.raises(tenfold.TenfoldError, match="is a table"):
        model.recommend(["1"])


def test_a_loaded_recommender_gives_the_commands_lists(bench):
    tenfold.run("films", bench.root, data=tastes(60, 40), models=["item_knn"], folds=2)
    lists = tenfold.load("films", bench.root).recommend(["3"], n=4)
    printed = bench.cli("recommend", "films", "--user", 3, "-n", 4).table
    assert lists["item"].astype(int).tolist() == printed["item"].tolist()


def test_a_model_that_cannot_predict_is_not_promoted(bench, monkeypatch):
    from tenfold.problems.tabular.predictor import Predictor

    bench.configure("models.c45 = {}\nevaluate.folds = 3")
    first = bench.feed(customers())
    bench.write("data.csv", customers(320))
    tried = bench.run("--no-promote")
    monkeypatch.setattr(Predictor, "predict", lambda *_, **__: 1 / 0)
    assert "cannot be loaded and used" in bench.run(expect=2).why
    assert bench.cli("promote", "d", tried["run"]).status == 2
    assert bench.current() == first["run"]
