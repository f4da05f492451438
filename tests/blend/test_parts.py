import builtins
from types import SimpleNamespace

import lightgbm
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from tenfold.errors import TenfoldError
from tenfold.models.blend import Target
from tenfold.models.blend.boosting import Boosting, forest_of
from tenfold.models.blend.budget import Budget
from tenfold.models.blend.categories import Categories
from tenfold.models.blend.linear import dense_path
from tenfold.models.blend.text import TermColumns, terms_of


@pytest.mark.parametrize("n_classes", [1, 3])
def test_the_stored_trees_predict_what_lightgbm_does(n_classes):
    random = np.random.default_rng(0)
    values = random.normal(size=(700, 4)).round(1).astype(np.float32)
    values[random.random(700) < 0.2, 0] = np.nan
    labels = np.isnan(values[:, 0]) * 1 + (values[:, 1] * values[:, 2] > 0)
    values[400:][random.random((300, 4)) < 0.2] = np.nan  # also where training had none
    objective = "multiclass" if n_classes > 1 else "regression"
    parameters = {"objective": objective, "num_class": n_classes, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(values[:400], labels[:400]), 12)

    class Rows(SimpleNamespace):
        def __len__(self):
            return len(values)

    forest = forest_of(booster.model_to_string(), n_classes)
    for rounds in (1, 5, 12):
        expected = booster.predict(values, num_iteration=rounds, raw_score=True).reshape(700, -1)
        scores = forest.first(rounds).trimmed().scores(Rows(for_trees=lambda: values))
        assert scores == pytest.approx(expected, abs=1e-5)
    assert len(forest.first(1).trimmed().numbers) == forest.roots[1, 0]


def test_a_missing_openmp_is_named_in_one_line(monkeypatch):
    real = builtins.__import__

    def without_openmp(name, *arguments):
        if name == "lightgbm":
            raise OSError("dlopen(lib_lightgbm.dylib): Library not loaded: @rpath/libomp.dylib")
        return real(name, *arguments)

    monkeypatch.setattr(builtins, "__import__", without_openmp)
    with pytest.raises(TenfoldError, match=r"\A.*brew install libomp.*\Z"):
        Boosting(np.eye(2, dtype=np.float32), Target(np.arange(2), 2), Budget(2, 2, 1), 0)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_penalised_path_agrees_with_scikit_learn(n_classes):
    random = np.random.default_rng(0)
    design = random.normal(3, 1, (300, 6)).astype(np.float32)
    values, weights = design[:, 0] - design[:, 1] + random.normal(size=300), random.random(300)
    values = np.digitize(values, [0, 1][: n_classes - 1]) if n_classes else values
    *_, (coefficients, _) = dense_path(design, Target(values, n_classes, weights), (50, 5))
    reference = LogisticRegression(C=1 / 5, tol=1e-8, max_iter=500) if n_classes else Ridge(5)
    reference.fit(design, values, weights / weights.mean())
    assert coefficients == pytest.approx(np.atleast_2d(reference.coef_), abs=0.02)


def test_a_rare_levels_mean_does_not_show_a_training_row_its_own_label():
    codes, labels = np.arange(1000.0)[:, None] // 2, np.random.default_rng(0).integers(2, size=1000)
    target = Target(labels, 2)
    categories = Categories.fit(codes, np.array([0]), target)
    slots = categories.slots(codes)
    assert np.corrcoef(categories.level_means(slots).ravel(), labels)[0, 1] > 0.6
    assert abs(np.corrcoef(categories.training_means(slots, target, 0).ravel(), labels)[0, 1]) < 0.1


def test_the_terms_of_a_text():
    assert terms_of("Calling 0871!") == [
        *("calling", "0871", "!", "calling 0871", "0871 !", "calli*", "####")
    ]
    assert terms_of("你好") == ["你", "好", "你 好"]


def test_term_columns_keep_the_telling_terms_of_each_text_column():
    texts = np.array([["the", "the win"], ["the", "the tea"]] * 5, object)
    fitted = TermColumns.fit(texts, Target(np.arange(10) % 2, 2), limit=4)
    stored = TermColumns.from_frame(fitted.to_frame())
    assert stored.terms == [(1, "tea"), (1, "the tea"), (1, "the win"), (1, "win")]
    new = np.array([["tea", "WIN"], ["", ""]], object)
    assert stored.transform(new).tolist() == [[0, 0, 0, 1], [0, 0, 0, 0]]
