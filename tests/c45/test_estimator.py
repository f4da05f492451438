from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from workbench import customers

from tenfold import C45Classifier, WekaKFold
from tenfold.models.c45.encoding import columns_of
from tenfold.store.parquet import read_table, write_table


@parametrize_with_checks([C45Classifier()])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def mixed(rows=400):
    X = customers(rows).assign(member=lambda frame: frame["age"] > 50)
    X = X.assign(joined=pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(X["visits"], "D"))
    y = X.pop("label")
    return X.astype({"member": "boolean"}).mask(np.random.default_rng(0).random(X.shape) < 0.05), y


def test_it_works_in_a_grid_search_and_a_pipeline():
    X, y = mixed()
    search = GridSearchCV(
        C45Classifier(), {"min_leaf": [2, 20]}, scoring="roc_auc", cv=WekaKFold(3)
    )
    assert search.fit(X, y).best_score_ > 0.8
    numbers = X[["spend", "visits"]]
    assert make_pipeline(SimpleImputer(), C45Classifier()).fit(numbers, y).score(numbers, y) > 0.75


def test_values_are_matched_by_name_whatever_the_dtype():
    X, y = mixed()
    tree = C45Classifier().fit(X, y)
    recoded = X.astype(
        {"plan": pd.CategoricalDtype(["pro", "x", "plus", "basic"]), "member": object}
    )
    assert np.array_equal(tree.predict_proba(recoded), tree.predict_proba(X))
    array = X[["spend", "visits", "plan"]]
    assert (
        C45Classifier().fit(array.to_numpy(), y.to_numpy()).predict(array.to_numpy())
        == C45Classifier().fit(array, y).predict(array)
    ).all()


def test_arrow_columns_decimals_and_dates():
    y = [0] * 5 + [1] * 5
    columns = [
        pd.Series(list("aaaaabbbbb")).convert_dtypes(dtype_backend="pyarrow"),
        pd.Series(map(Decimal, range(10))),
        pd.Series(pd.date_range("2020", periods=10).date),
    ]
    for column in columns:
        assert C45Classifier().fit(column.to_frame(), y).score(column.to_frame(), y) == 1


def test_classes_are_sorted_but_the_declared_order_breaks_ties():
    X, y = pd.DataFrame({"x": [1.0] * 4}), pd.Categorical(list("zzaa"), ["unused", "z", "a"])
    tree = C45Classifier().fit(X, y)
    assert (list(tree.classes_), tree.predict(X)[0], tree.to_text()) == (
        ["a", "z"],
        "z",
        ": z (4.0/2.0)",
    )


def test_the_words_for_a_tree():
    X = pd.DataFrame({"hue": pd.Categorical(["red"] * 4 + ["green"] * 6, ["red", "green", "blue"])})
    tree = C45Classifier().fit(X, list("aaaabbbbbb"))
    assert tree.to_rules() == ["IF hue = red THEN a (4.0)", "IF hue = green THEN b (6.0)"]
    assert tree.to_table()["condition"].tolist() == ["", "hue = red", "hue = green", "hue = blue"]
    assert tree.explain(pd.DataFrame({"hue": ["red", "blue", "pink"]})) == [
        "hue = red",
        "hue = blue, which no training row had",
        "hue is missing, so all its branches vote",
    ]


def test_a_tree_survives_parquet(tmp_path):
    X, y = mixed()
    tree, frames = C45Classifier().fit(X, y), {}
    for name, frame in tree.to_frames().items():
        write_table(tmp_path / name, frame)
        frames[name] = read_table(tmp_path / name)
    again = C45Classifier.from_frames(frames)
    assert (again.to_text(), again.explain(X)) == (tree.to_text(), tree.explain(X))
    assert np.array_equal(again.predict_proba(X), tree.predict_proba(X))


def test_any_number_of_threads_gives_the_same_tree():
    X, y = mixed(40_000)
    first, *others = (C45Classifier(n_jobs=threads).fit(X, y).tree_ for threads in (1, 2, 5))
    np.testing.assert_equal(others, [first, first])


def test_a_rows_probabilities_depend_on_no_other_row_or_thread():
    X, y = mixed(2_000)
    tree = C45Classifier(pruned=False).fit(X, y)
    alone = np.vstack([tree.predict_proba(X[row : row + 1]) for row in range(200)])
    rows = np.random.default_rng(0).integers(0, 200, 50_000)
    for threads in (1, 3):
        together = tree.set_params(n_jobs=threads).predict_proba(X.iloc[rows])
        assert np.array_equal(together, alone[rows])
    assert tree.predict_proba(X[:0]).shape == (0, 2)


def test_text_for_numbers_is_refused_even_where_the_tree_does_not_look():
    X = pd.DataFrame({"unread": 0.0, "x": np.arange(10.0)})
    tree = C45Classifier().fit(X, X["x"] > 4)
    with pytest.raises(ValueError, match="Column 1 must hold numbers"):
        tree.predict(X.assign(unread="many"))


def test_pandas_still_gives_the_arrays_of_its_columns():
    X, _ = mixed()
    pd.testing.assert_frame_equal(pd.DataFrame(dict(zip(X, columns_of(X), strict=True))), X)


def test_a_deep_tree_overflows_no_stack():
    x = np.arange(1_500 * 30.0)
    X, y = x[:, None], x // 30 % 2
    tree = C45Classifier().fit(X, y)
    assert tree.to_table()["depth"].max() > 1_100
    assert (tree.score(X, y), len(tree.to_rules())) == (1, 1_500)
    assert tree.predict_proba([[np.nan]])[0] == pytest.approx([0.5, 0.5])


def test_tiny_units_give_the_same_tree():
    X = customers()[["spend", "visits"]]
    y = customers()["label"]
    usual, tiny = (C45Classifier().fit(X * scale, y) for scale in (1, 2**-30))
    assert np.array_equal(usual.predict(X), tiny.predict(X * 2**-30))
    assert "e-" in tiny.to_text()


@pytest.mark.parametrize(
    ("params", "x", "weights", "cause"),
    [
        ({"confidence": 0.9}, 1, None, "confidence"),
        ({"min_leaf": 0}, 1, None, "min_leaf"),
        ({}, np.inf, None, "infinite"),
        ({}, 1, [1, -1], "weight"),
    ],
)
def test_bad_input_is_refused(params, x, weights, cause):
    with pytest.raises(ValueError, match=cause):
        C45Classifier(**params).fit([[0], [x]], [0, 1], weights)
