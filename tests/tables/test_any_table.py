"""Every model takes an untidy table with no options, and scores new rows."""

import numpy as np
import pandas as pd
import pytest
from modelling import build
from workbench import customers

from tenfold.config.modelling import ModelSettings
from tenfold.config.settings import DatasetSettings
from tenfold.evaluation.protocols import Role
from tenfold.problems.classification.problem import CLASSIFIERS
from tenfold.problems.design import Design
from tenfold.problems.tabular.problem import plan

OTHERS = [
    "sklearn.svm.SVC",
    "sklearn.naive_bayes.MultinomialNB",
    "sklearn.ensemble.AdaBoostClassifier",
]
SMALL = {
    "boosting": "max_iter = 10",
    "extra_trees": "n_estimators = 15",
    "sklearn.ensemble.AdaBoostClassifier": "n_estimators = 8",
}


def untidy(rows=400):
    random, frame = np.random.default_rng(1), customers(rows)
    frame.insert(0, "customer_id", random.permutation(rows) + 1_000)
    frame["email"] = [f"user{n}@example.org" for n in range(rows)]
    frame["joined"] = pd.Timestamp("2021-03-14") + pd.to_timedelta(
        random.integers(900, size=rows), "D"
    )
    frame["town"] = [f"town {n}" for n in random.integers(90, size=rows)]
    frame["member"] = random.choice(["true", "false"], rows)
    frame["nothing"], frame["same"] = np.nan, 1
    frame["once"] = [1.5] + [np.nan] * (rows - 1)
    for name in ("spend", "plan", "joined", "member", "town", "label"):
        frame[name] = frame[name].mask(random.random(rows) < 0.04)
    return frame


@pytest.mark.parametrize("model", [*sorted(CLASSIFIERS.keys() - {"majority"}), *OTHERS])
def test_each_model_learns_and_is_stored_whole(tmp_path, model):
    params = f"params = {{ {SMALL.get(model, '')} }}"
    settings = f'evaluate.folds = 2\nmodels.m = {{ estimator = "{model}", {params} }}'
    models = build(tmp_path, untidy(), settings)
    assert models.score("m") > 0.68
    features = models.prepared.features
    assert not {"customer_id", "email", "nothing"} & set(features)
    assert {"joined_day", "joined_weekday", "town"} <= set(features)

    predictor, rows = models.predictor("m"), models.candidates["m"].ingested.data
    found = predictor.predict(rows)
    fitted = models.tested("m", "train")
    assert found["p_stay"][fitted["row"]].to_numpy() == pytest.approx(fitted["p_stay"].to_numpy())
    assert (
        predictor.predict(rows[:40], True)["explanation"].str.contains("spend|visits").mean() > 0.9
    )


def test_predict_finds_columns_in_any_order_and_letter_case(bench):
    frame = untidy()
    bench.configure("evaluate.folds = 2\nmodels.logistic = {}")
    run = bench.feed(frame)
    bench.write("new.csv", frame.drop(columns="label").iloc[:, ::-1].rename(columns=str.upper))
    found = bench.cli("predict", "d", "new.csv").table
    fitted = bench.stored(run, "evaluate", "predictions", "logistic").query("protocol == 'train'")
    assert found["p_stay"][fitted["row"]].to_numpy() == pytest.approx(fitted["p_stay"].to_numpy())
    assert found["customer_id"].tolist() == frame["customer_id"].tolist()


def test_naive_bayes_explanations_add_up_to_its_odds(tmp_path):
    models = build(tmp_path, customers(), "evaluate.folds = 2\nmodels.bernoulli_nb = {}")
    found = models.predictor().predict(customers(), explain=True)
    parts = found["explanation"].str.extractall(r"\(([+-]\d+\.\d+)\)")[0].astype(float)
    assert set(parts.groupby(level=0).size()) == {1 + 4}
    odds = np.abs(np.log(found["p_stay"] / found["p_leave"]))
    assert parts.groupby(level=0).sum().to_numpy() == pytest.approx(odds.to_numpy(), abs=0.003)


def test_predict_spells_numbers_and_dates_as_the_training_file_did(bench):
    sizes = enumerate([1, 2, 3, 4, 5, 25] * 3)
    rows = "".join(f"{7 * index}\t{n}.000,5\t{n}/01/2024\t{n > 2}\n" for index, n in sizes)
    bench.configure("models.c45 = {}\nevaluate.folds = 2")
    bench.feed(f"\tamount\tday\tlabel\n{rows}")
    bench.write("new.csv", "amount\tday\n4.500\t05/01/2024\n")
    assert bench.cli("predict", "d", "new.csv").table["prediction"].tolist() == [True]


def test_predict_says_what_is_wrong_with_a_file(bench):
    bench.configure()
    bench.feed(customers())
    bench.write("lacking.csv", customers(3).rename(columns={"spend": "spent"}))
    bench.write("words.csv", "spend,visits,age,plan\n1,1,30,pro\nlots,1,30,pro\n")
    for file, message in (
        ("lacking.csv", "'spend'"),
        ("words.csv", "line 3"),
        ("no.csv", "no.csv"),
    ):
        reply = bench.cli("predict", "d", file)
        assert (reply.status, reply.out) == (2, "")
        assert message in reply.err
    assert "is an input" in bench.cli("predict", "d", "data.csv", "-o", "data.csv").err


def test_predictions_are_text_in_a_spreadsheet_and_verbatim_elsewhere(bench):
    bench.configure()
    bench.feed(customers().replace({"stay": "=1+1", "leave": "-"}))
    assert set(bench.cli("predict", "d", "data.csv").table["prediction"]) == {"'=1+1", "-"}
    rows = bench.cli("predict", "d", "data.csv", "--json").json["predictions"]
    assert {row["prediction"] for row in rows} == {"=1+1", "-"}
    assert bench.cli("predict", "d", "data.csv", "-o", "out.parquet").status == 0
    assert set(pd.read_parquet(bench.root / "out.parquet")["prediction"]) == {"=1+1", "-"}


def test_a_table_needs_a_target(bench):
    bench.write("data.csv", customers(30))
    assert "--target" in bench.run("data.csv", expect=2).why
    assert bench.run("data.csv", "--target", "label", "--model", "c45")["name"] == "data"


def test_a_large_table_gets_a_smaller_forest_and_says_so():
    roles, details = [Role("classifier", "log_loss", "majority")], {"features": 20, "classes": 2}
    design = Design(1_000_000, [], roles, 1 / 9, "", details=details)
    forest = plan(design, DatasetSettings(path="f", models={"extra_trees": ModelSettings()}))[-1]
    assert (forest.params["n_estimators"], forest.params["max_samples"]) == (100, 20_000)
    assert "scaled down" in forest.note
    own = {"extra_trees": ModelSettings(params={"n_estimators": 250})}
    assert plan(design, DatasetSettings(path="f", models=own))[-1].params == {"n_estimators": 250}
