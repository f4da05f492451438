"""Stored models in use: their explanations, text, and what they need of the store."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from modelling import build, build_file
from workbench import customers

from tenfold.errors import ConfigError
from tenfold.problems.classification.bayes_fitting import as_tables
from tenfold.problems.design import ModelPlan
from tenfold.problems.tabular.estimator import fit_encoded
from tenfold.problems.tabular.model import BAYES, Training
from tenfold.problems.tabular.sample import load_sample
from tenfold.stages import prepare


@pytest.fixture(scope="module")
def defaults(tmp_path_factory):
    return build(tmp_path_factory.mktemp("defaults"), customers(400), "evaluate.folds = 3")


def test_the_blend_wins_by_log_loss(defaults):
    assert list(defaults.candidates) == ["majority", "bernoulli_nb", "c45", "blend"]
    assert (defaults.winner.model, defaults.winner.metric) == ("blend", "log_loss")


def test_default_models_are_parquet_and_need_no_training_row(defaults, tmp_path):
    for candidate in defaults.candidates.values():
        assert all(name.endswith(".parquet") for name in candidate.trained.manifest.files)
    features = defaults.prepared.path / "features.parquet"
    features.rename(tmp_path / "aside")
    try:
        for name in defaults.candidates:
            found = defaults.predictor(name).predict(customers(400))["p_stay"]
            assert found.tolist() == defaults.tested(name, "train")["p_stay"].tolist()
    finally:
        (tmp_path / "aside").rename(features)


def test_loading_a_model_imports_no_scikit_learn():
    script = "import sys, tenfold.problems.tabular.predictor; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_threads_get_the_same_rows_alone_as_in_a_batch(defaults):
    predictor, new = defaults.predictor(), customers(24, seed=3).set_axis(range(48, 0, -2))
    with ThreadPoolExecutor(4) as pool:
        singles = list(pool.map(lambda row: predictor.predict(new[row : row + 1]), range(24)))
    pd.testing.assert_frame_equal(pd.concat(singles), predictor.predict(new), check_exact=True)
    assert list(predictor.predict(new[:0], explain=True))[-1] == "explanation"


def test_importances_effects_and_reasons_follow_the_truth(defaults):
    importances = pd.Series(defaults.predictor().importances)
    assert set(importances.nlargest(2).index) == {"spend", "visits"}
    assert importances["age"] < 0.03
    effects = defaults.selected.table("effects").query("`class` == 'stay'")
    slopes = effects.groupby("feature")["value"].agg(lambda v: v.iloc[-1] - v.iloc[0])
    assert slopes["spend"] > 0.5 > -0.5 > slopes["visits"]
    row = pd.DataFrame({"spend": [-2.5], "visits": [-0.9], "age": [40.0], "plan": ["basic"]})
    [line] = defaults.predictor().predict(row, explain=True)["explanation"]
    assert line.startswith("probability of leave owed to: spend=-2.5 (+0.")
    assert "visits=-0.9 (-0." in line


@pytest.mark.parametrize("params", [{}, {"binarize": 0.5, "alpha": 3.0}, {"fit_prior": False}])
def test_naive_bayes_as_tables_is_scikit_learns(tmp_path, params):
    random, frame = np.random.default_rng(0), customers(300)
    frame["town"], frame["member"] = random.zipf(1.3, 300).clip(max=80), frame["age"] > 40
    frame["town"] = "t" + frame["town"].astype(str)
    frame = frame.mask(random.random(frame.shape) < 0.1)
    sample = load_sample(build(tmp_path, frame, "models.majority = {}").prepared)
    plan, half = ModelPlan("nb", BAYES, ["classifier"], 0), slice(150)
    rows = Training(sample.schema, sample.inputs.take(half), sample.target.take(half), plan, params)
    model = fit_encoded(rows)
    assert as_tables(model).predict(sample.inputs) == pytest.approx(model.predict(sample.inputs))


def test_free_text_serves_every_default_model(tmp_path):
    random = np.random.default_rng(0)
    words = {"offer": ["win", "prize", "free", "claim"], "chat": ["lunch", "later", "call", "home"]}
    labels = random.choice(list(words), 60)
    notes = [" ".join([*random.choice(words[label], 5), "now", "today"]) for label in labels]
    models = build(tmp_path, pd.DataFrame({"note": notes, "label": labels}), "evaluate.folds = 2")
    new = pd.DataFrame({"note": ["Claim a FREE prize, win now", "lunch at home, call later", None]})
    for name in ("bernoulli_nb", "c45", "blend"):
        found = models.predictor(name).predict(new, explain=True)
        assert found["prediction"][:2].tolist() == ["offer", "chat"]
        assert "note" in found["explanation"][0]
    assert re.search(r"offer owed to: note=…(Claim|FREE|prize,|win)… \(\+", found["explanation"][0])


def test_spam_is_told_from_its_words(real_data, tmp_path):
    (tmp_path / "sms.csv").write_bytes((real_data / "sms-spam.csv").read_bytes())
    target = pd.read_csv(tmp_path / "sms.csv").nunique().idxmin()
    models = build_file(tmp_path, "sms.csv", target=target, folds=2, models=["blend"])
    assert models.score("blend") >= 0.98


def test_accuracy_decides_where_log_loss_cannot_judge_a_model(tmp_path):
    frame, certain = customers(), 'models.m.estimator = "sklearn.svm.SVC"\nevaluate.folds = 2\n'
    winner = build(tmp_path, frame, certain).winner
    assert (winner.model, winner.metric) == ("m", "accuracy")
    winner = build(tmp_path, frame, certain + 'evaluate.metric = "log_loss"').winner
    assert winner.model == "majority"


@pytest.mark.parametrize(
    ("rows", "model"),
    [
        (10_100, 'estimator = "boosting", params = { max_iter = 20 }'),
        (300, 'estimator = "boosting", params = { early_stopping = true, scoring = "accuracy" }'),
        (300, 'estimator = "boosting", params = { categorical_features = [2] }'),
        (300, 'estimator = "sklearn.semi_supervised.LabelSpreading"'),
    ],
)
def test_awkward_estimators_work_or_say_why_not(tmp_path, rows, model):
    frame = customers(rows)
    if rows > 10_000:
        frame.loc[:1, "label"] = "rare"
    frame.loc[5, "spend"] = 1e4
    settings = f"evaluate = {{ folds = 2, training = false }}\nmodels.m = {{ {model} }}"
    if "categorical" in model or "scoring" in model:
        with pytest.raises(ConfigError, match="The model m cannot be"):
            build(tmp_path, frame, settings)
    else:
        found = build(tmp_path, frame, settings).predictor("m").predict(frame.assign(age=1e3))
        assert found.filter(like="p_").sum(axis=1).tolist() == pytest.approx([1] * rows)


def test_too_large_a_table_is_sampled_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(prepare, "_MOST_ROWS", 100)
    frame = customers()
    models = build(tmp_path, frame, "models.logistic = {}\nevaluate.folds = 2")
    assert "sample of 100 of its 300 rows" in models.prepared.design.notes[0]
    tested = models.tested("logistic")
    assert tested["actual"].tolist() == frame["label"][tested["row"]].tolist()
    assert (len(tested), set(tested["line"] - tested["row"])) == (100, {2})
