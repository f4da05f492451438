"""Small inputs of the kinds that break other tools."""

import shutil

import pytest
from workbench import customers


@pytest.fixture
def case(bench, cases):
    return lambda name: shutil.copytree(cases / name, bench.root, dirs_exist_ok=True)


def test_instance_weights_reach_the_models_and_the_scores(bench, case):
    case("arff-instance-weights")
    run = bench.run("input.arff")
    assert "tea (8.5/2.5)" in bench.stored(run, "train", "tree_text", "c45")["text"][0]
    assert run.score("majority", "correct", "train") == 6
    assert run.score("c45", "accuracy", "train") == pytest.approx(6 / 8.5)


def test_a_rare_class_warns_and_works(bench, case):
    case("cv-rare-class")
    run = bench.run("input.arff", "--folds", 5)
    assert any("lone" in note for note in run["notes"])
    for model in ("majority", "bernoulli_nb", "c45", "blend"):
        tested = bench.stored(run, "evaluate", "predictions", model).query("protocol == 'cv'")
        assert sorted(tested["row"]) == list(range(11))
        assert set(tested["fold"]) == set(range(5))
        probabilities = tested.filter(like="p_")
        assert list(probabilities) == ["p_lone", "p_low", "p_high", "p_never"]
        assert probabilities.sum(axis=1).tolist() == pytest.approx([1] * 11)
        by_class = bench.stored(run, "evaluate", "class_scores", model).query("protocol == 'cv'")
        assert by_class["recall"].iloc[0] == 0
        assert by_class["recall"].isna().tolist() == [False, False, False, True]
    assert "only 11 labelled rows" in bench.run("input.arff", "--folds", 12, expect=2).why


def test_more_folds_than_any_class_has_rows(bench, case):
    case("cv-rare-class")
    run = bench.run("input.arff", "--folds", 11, "--model", "logistic")
    tested = bench.stored(run, "evaluate", "predictions", "logistic").query("protocol == 'cv'")
    assert tested["fold"].value_counts().tolist() == [1] * 11


def test_integer_labels_are_classes(bench, case):
    case("integer-class-labels")
    run = bench.run("zoo.data")
    for model in ("bernoulli_nb", "c45"):
        assert run.score(model, "correct", "train") == 8
    assert "animal_name" not in bench.stored(run, "preprocess", "features")
    assert bench.cli("predict", "zoo", "zoo.data").table["prediction"].tolist() == [1] * 4 + [7] * 4


def test_naive_bayes_on_a_category_that_training_lacked(bench, case):
    case("nb-unseen-category")
    bench.run("train.arff", "--model", "bernoulli_nb")
    [row] = bench.cli("predict", "train", "test.arff", "--model", "bernoulli_nb").table.itertuples()
    assert (row.prediction, round(row.p_a, 6)) == ("a", 0.564460)


def test_the_tree_on_unseen_and_missing_values(bench, case):
    case("tree-unseen-or-missing-value")
    bench.run("train.arff", "--model", "c45")
    found = bench.cli("predict", "train", "test.arff").table
    assert found["prediction"].tolist() == ["b", "b", "a"]
    assert found["p_a"].tolist() == pytest.approx([0.4, 0.4, 1])
    bench.write("undeclared.csv", "hue\nviolet\nRED\n")
    reply = bench.cli("predict", "train", "undeclared.csv")
    assert reply.table["p_a"].tolist() == pytest.approx([0.4, 1])
    assert "'violet'" in reply.err


@pytest.mark.parametrize(
    ("name", "data", "target", "expected"),
    [
        ("capitalised-id-is-a-feature", "accounts", "left", ["yes", "no"]),
        ("empty-column-filled-at-predict", "calls", "long", ["no", "yes"]),
        ("nominal-digits-as-floats", "homes", "large", ["yes", "no", "no"]),
    ],
)
def test_new_rows_mean_what_they_did_in_training(bench, case, name, data, target, expected):
    case(name)
    bench.run(f"{data}.csv", "--target", target, "--model", "c45")
    found = bench.cli("predict", data, "new.csv").table
    assert found["prediction"].tolist() == expected
    if data == "accounts":
        assert found["CUSTOMERID"].tolist() == [123456, 654321]


def test_free_text_alone_makes_a_model(bench, case):
    case("only-free-text-column")
    run = bench.run("notes.csv", "--target", "kind", "--model", "c45")
    assert run["winners"][0]["model"] == "c45"
    assert run.score("c45") >= 0.85


def test_each_output_row_can_be_joined_to_its_input_row(bench):
    bench.configure('models.bernoulli_nb = {}\nevaluate = { group = "shop", folds = 2 }')
    bench.feed(customers(60).assign(shop=[f"s{row % 6}" for row in range(60)]))
    bench.write("new.csv", "spend,visits,age,plan,shop\n2,-2,30,pro,a\n,,,,\n-2,2,30,basic,b\n")
    found = bench.cli("predict", "d", "new.csv").table
    assert found["shop"].fillna("").tolist() == ["a", "", "b"]
    assert found["prediction"][[0, 2]].tolist() == ["stay", "leave"]
