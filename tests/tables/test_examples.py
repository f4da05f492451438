"""The published figures for the bundled examples."""

import pytest


@pytest.fixture
def examples(bench):
    assert bench.cli("init").status == 0
    return bench


@pytest.mark.parametrize(
    ("name", "correct", "mean"), [("zoo", 37, 92.04), ("zoo-tutorial", 36, 93.02)]
)
def test_naive_bayes_on_the_zoo(examples, name, correct, mean):
    run = examples.run(name, "--model", "bernoulli_nb")
    assert run.score("bernoulli_nb", "correct", "holdout") == correct
    assert run.score("bernoulli_nb", "incorrect", "holdout") == 41 - correct
    assert round(100 * run.score("bernoulli_nb", field="fold_mean"), 2) == mean


def test_the_zoo_is_encoded_and_its_telling_features_are_found(examples):
    run = examples.run("zoo", "--model", "extra_trees")
    features = examples.stored(run, "preprocess", "features")
    assert [name for name in features if "legs" in name] == [
        f"legs_{n}" for n in (0, 2, 4, 5, 6, 8)
    ]
    assert "animal_name" not in features
    assert features.shape == (101, 15 + 6 + 1)
    importances = examples.stored(run, "train", "importances", "extra_trees")
    assert set(importances["feature"][:3]) == {"milk", "eggs", "feathers"}
    assert (importances["spread"][:3] > 0).all()


WEKA = {
    "train": (279, 0.8396, 0.0532, 0.1624, 0.265595, 0.51542, 0.952, [157, 8, 16, 122]),
    "cv": (235, 0.5443, 0.1044, 0.2725, 0.520476, 0.865075, 0.809, [137, 28, 40, 98]),
}


def test_cleveland_gives_wekas_summary(examples):
    run = examples.run("cleveland", "--model", "c45", "--model", "bernoulli_nb")
    size = examples.stored(run, "train", "tree_text", "c45").iloc[0]
    assert (size["leaves"], size["nodes"]) == (30, 51)
    confusion = examples.stored(run, "evaluate", "confusion", "c45").groupby("protocol")["weight"]
    digits = {"correct": 0, "kappa": 4, "mae": 4, "rmse": 4, "rae": 6, "rrse": 6, "roc_area": 3}
    for protocol, (*figures, cells) in WEKA.items():
        assert [round(run.score("c45", m, protocol), n) for m, n in digits.items()] == figures
        assert confusion.get_group(protocol).tolist() == cells
    by_class = examples.stored(run, "evaluate", "class_scores", "c45").query("protocol == 'cv'")
    assert by_class["precision"].isna().tolist() == [False, False, True, True, True]
    ages = examples.stored(run, "train", "bayes", "bernoulli_nb").query(
        "feature.str.startswith('age')"
    )
    assert ages["feature"].nunique() > 2
    assert ages["probability"].max() < 0.5
