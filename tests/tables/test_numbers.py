"""Regression."""

import numpy as np
import pandas as pd
import pytest
from modelling import build
from sklearn import metrics
from workbench import customers

from tenfold.errors import ConfigError
from tenfold.problems.tabular.task import is_quantity

LINEAR = "models.linear = {}\nevaluate.folds = 3\n"


def prices(rows, seed=0):
    """Synthetic amounts that vary more as they grow."""
    frame = customers(rows, seed)
    noise = np.random.default_rng(seed + 1).normal(size=rows)
    return frame.assign(
        label=(frame["age"] * (10 + noise) + 50 * (frame["plan"] == "pro")).round(2)
    )


@pytest.mark.parametrize(
    ("values", "override", "expected"),
    [
        (range(1, 21), None, False),
        (range(1, 22), None, True),
        (range(1, 22), "nominal", False),
        ([0, 1, 2], "number", True),
        ([0, 1], "number", False),
        ([0.5, 1.0, 1.5], None, False),
        (np.linspace(0, 1, 11), None, True),
        (["a", "b"], None, False),
    ],
)
def test_what_is_a_quantity(values, override, expected):
    assert is_quantity(pd.Series(values), 1_000, override) is expected


def test_a_data_set_keeps_its_task(tmp_path):
    frame, settings = customers(200), "models.boosting.params.max_iter = 1\nevaluate.folds = 2\n"
    few, many = (frame.assign(label=np.arange(200) % count) for count in (20, 25))
    classes = build(tmp_path, few, settings)
    assert build(tmp_path, many, settings, classes).winner.role == "classifier"
    numbers = build(tmp_path, many, settings + 'read.types.label = "number"', classes)
    assert numbers.winner.role == "regressor"
    assert build(tmp_path, few, settings, numbers).winner.role == "regressor"


def test_the_scores_are_scikit_learns(tmp_path):
    models = build(tmp_path, prices(200), LINEAR + 'prepare.weight = "age"')
    tested = models.tested("linear")
    sides, weights = (tested["actual"], tested["predicted"]), {"sample_weight": tested["weight"]}
    assert [models.score("linear", name) for name in ("rmse", "mae", "r2")] == pytest.approx(
        [
            metrics.root_mean_squared_error(*sides, **weights),
            metrics.mean_absolute_error(*sides, **weights),
            metrics.r2_score(*sides, **weights),
        ]
    )


def test_intervals_hold_on_new_rows_for_small_and_large_amounts(tmp_path):
    new = prices(10_000, seed=5)
    found = build(tmp_path, prices(4_000), LINEAR).predictor().predict(new)
    inside, large = new["label"].between(found["low"], found["high"]), new["age"] > 50
    assert inside.groupby(large).mean().tolist() == pytest.approx([0.9, 0.9], abs=0.02)
    small, wide = (found["high"] - found["low"]).groupby(large).mean()
    assert wide > 1.5 * small


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('evaluate.metric = "accuracy"', "rmse, mae, r2"),
        ("decision = { class = 1, recall = 0.5 }", "is for classes"),
        ("models.c45 = {}", "no regressor called"),
    ],
)
def test_settings_for_classes_are_refused(tmp_path, settings, message):
    with pytest.raises(ConfigError, match=message):
        build(tmp_path, prices(60), settings)


def test_a_numeric_target_just_works(bench):
    bench.configure("evaluate.folds = 3")
    run = bench.feed(prices(300))
    [winner] = run["winners"]
    assert (winner["model"], winner["metric"], winner["baseline"]) == ("blend", "rmse", "mean")
    assert run.score("blend", "r2") > 0.85
    found = bench.cli("predict", "d", "data.csv", "--explain").table
    assert list(found) == ["prediction", "low", "high", "explanation"]
    oldest = found["explanation"][prices(300)["age"].idxmax()]
    assert oldest.startswith(f"label owed to: age={prices(300)['age'].max():g} (+")
    assert "True against predicted" in (bench.root / run["report"]).read_text()
    assert bench.cli("verify", "d").status == 0
