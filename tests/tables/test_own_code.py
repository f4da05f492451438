"""`prepare.function` and `models.X.estimator`."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from modelling import build
from workbench import customers

from tenfold.errors import ConfigError, StoreError
from tenfold.problems.code import read_code
from tenfold.problems.tabular.predictor import load

FUNCTION = 'prepare.function = "features:add"\nevaluate.folds = 2\n'
MINE = 'models.mine.estimator = "mine:build"\nevaluate.folds = 2\n'
GAP = """\
from helpers.maths import gap

def add(frame):
    assert "label" not in frame
    return frame.assign(gap=gap(frame), pro=frame["plan"] + "!").drop(columns=["spend", "visits"])
"""
PIPELINE = """\
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

def build(C=1.0):
    gap = FunctionTransformer(lambda rows: (rows["spend"] - rows["visits"]).to_frame())
    columns = make_column_transformer((OneHotEncoder(), ["plan"]), (gap, ["spend", "visits"]))
    return make_pipeline(columns, LogisticRegression(C=C))
"""
BAGGING = """\
from sklearn.ensemble import BaggingClassifier
from sklearn.naive_bayes import GaussianNB

def build():
    class Local(GaussianNB):
        pass

    return BaggingClassifier(Local(), n_estimators=2, n_jobs=2)
"""
RULE = """\
import numpy as np

class Rule:
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return (X["spend"] - X["visits"] + (X["plan"] == "pro") > 0.3).astype(int)

def build():
    return Rule()
"""


def write(root, **modules):
    for name, text in modules.items():
        path = root / f"{name.replace('__', '/')}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def gap(sign):
    return f"def gap(frame):\n    return frame['spend'] {sign} frame['visits']\n"


def test_a_stored_model_keeps_the_code_that_it_was_trained_with(tmp_path):
    frame = customers().assign(customer_id=np.arange(300), later=1.0)
    settings = FUNCTION + 'prepare.ignore = ["later"]\nmodels.logistic = {}'
    write(tmp_path, features=GAP, helpers__maths=gap("-"))
    first = build(tmp_path, frame, settings)
    assert first.score("logistic") > 0.8
    assert first.predictor().needed == ["spend", "visits", "age", "plan"]
    before = first.predictor().predict(frame)

    write(tmp_path, helpers__maths=gap("+"))
    assert build(tmp_path, frame, settings).score("logistic") < 0.7
    (tmp_path / "features.py").unlink()
    pd.testing.assert_frame_equal(first.predictor().predict(frame), before)
    pd.testing.assert_frame_equal(first.predictor().predict(frame[7:8]), before[7:8])
    assert not {"features", "helpers"} & sys.modules.keys()


def test_editing_an_estimator_recomputes_only_its_model(tmp_path):
    write(tmp_path, mine=PIPELINE, unused="")
    build(tmp_path, customers(), MINE)
    write(tmp_path, unused="x = 1")
    assert build(tmp_path, customers(), MINE).selected.reused
    write(tmp_path, mine=PIPELINE.replace("1.0", "0.5"))
    again = build(tmp_path, customers(), MINE)
    assert again.prepared.reused
    reused = {name: each.evaluated.reused for name, each in again.candidates.items()}
    assert reused == {"majority": True, "mine": False}


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        (PIPELINE, MINE + "models.mine.grid = { C = [1e-6, 1.0] }"),
        (RULE, MINE),
        (BAGGING, MINE),
        ("from sklearn.svm import SVC\nbuild = SVC()", MINE),
        (
            "",
            MINE.replace("mine:build", "lightgbm.LGBMClassifier")
            + "models.mine.params.verbose = -1",
        ),
    ],
)
def test_any_estimator_learns_and_is_stored_whole(tmp_path, source, settings):
    write(tmp_path, mine=source)
    frame = customers().assign(age=lambda rows: rows["age"] / 50)
    models = build(tmp_path, frame, settings)
    assert models.score("mine") > 0.75
    for name in [name for name in sys.modules if name.startswith("_tenfold_code")]:
        del sys.modules[name]  # as in a new process
    found = models.predictor("mine").predict(frame)["p_stay"]
    assert found.tolist() == models.tested("mine", "train")["p_stay"].tolist()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("frame.assign(z=frame['age'] - frame['age'].mean())", "'z' depends on the other rows"),
        ("frame.fillna({'age': frame['age'].median()})", "'age' depends on the other rows"),
        ("frame.assign(z=frame['age'].clip(upper=frame['age'].quantile(0.999)))", "'z' depends"),
        ("frame.assign(z=frame['spend'].shift())", "'z' depends"),
        ("frame.assign(z=frame.groupby('plan')['age'].transform('size'))", "'z' depends"),
        ("__import__('pandas').get_dummies(frame)", "depends on the other rows"),
        ("frame.dropna()", "given 300 rows and returned 299"),
        ("frame['age']", "must return a DataFrame"),
        ("frame.assign(z=frame['label'])", r"features.py, line 2:\n +return frame.*\nKeyError"),
        ("frame.assign(", "features.py, line 2"),
    ],
)
def test_a_function_that_cannot_serve_is_refused(tmp_path, body, message):
    write(tmp_path, features=f"def add(frame):\n    return {body}\n")
    frame = customers()
    frame.loc[200, "age"] = np.nan
    with pytest.raises(ConfigError, match=message):
        build(tmp_path, frame, FUNCTION)


def test_an_error_in_an_estimator_shows_the_users_line(tmp_path):
    write(tmp_path, mine=RULE.replace("np.unique(y)", "1 / 0"))
    with pytest.raises(ConfigError, match=r"mine.py, line 5:\n +self.classes_ = 1 / 0\nZeroDiv"):
        build(tmp_path, customers(), MINE)


def test_stored_code_runs_only_in_a_project_that_names_code(tmp_path):
    write(tmp_path, mine=RULE)
    candidate = build(tmp_path, customers(), MINE).candidates["mine"]
    with pytest.raises(StoreError, match="names no code"):
        load(replace(candidate, code_root=None))


def test_imports_are_followed_through_packages(tmp_path):
    write(tmp_path, src__shop__a="from . import b\nimport numpy", other="")
    write(tmp_path, src__shop__b="def f():\n    from .c import d", src__shop__c="d = 1")
    code = read_code(tmp_path, "shop.a:f")
    assert [file.module for file in code.files] == ["shop.a", "shop.b", "shop.c"]
    assert code.libraries == {"numpy": np.__version__}


def test_a_project_with_code_runs_predicts_and_verifies_after_an_edit(bench):
    write(
        bench.root,
        features=GAP,
        helpers__maths=gap("-"),
        mine="from sklearn.svm import SVC as build",
    )
    bench.configure(FUNCTION + 'models.mine.estimator = "mine:build"\nmodels.logistic = {}')
    bench.feed(customers())
    before = bench.cli("predict", "d", "data.csv").out
    assert "p_stay" in before
    write(bench.root, helpers__maths=gap("+"))
    assert bench.cli("verify", "d").status == 0
    assert bench.run(expect=3)["status"] == "held"
    assert bench.cli("predict", "d", "data.csv").out == before
    bench.configure()
    for command in (["predict", "d", "data.csv"], ["verify", "d", "--run", 1]):
        assert "names no code" in bench.cli(*command).err
