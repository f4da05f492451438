"""Small inputs of the kinds that break other tools."""

import shutil

import pytest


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
