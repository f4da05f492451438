import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from tenfold.evaluation.comparison import corrected_t_test, half_width, with_intervals
from tenfold.evaluation.metrics import metric_named
from tenfold.problems.classification.scores import Predictions, wilson_interval


@given(st.integers(0, 10_000), st.integers(2, 5), st.integers(0, 40))
def test_the_figures_are_scikit_learns(seed, classes, extra):
    random = np.random.default_rng(seed)
    actual = np.r_[np.arange(classes), random.integers(classes, size=extra)]
    counts = random.integers(1, 4, (len(actual), classes))  # few values, so many ties
    probabilities = counts / counts.sum(axis=1, keepdims=True)
    predicted, weights = probabilities.argmax(axis=1), random.uniform(0.1, 3, len(actual))
    found = Predictions(actual, predicted, probabilities, weights)
    summary = found.summary(found.error_sums(np.full(classes, 1 / classes)))
    truth, options = np.eye(classes)[actual], {"sample_weight": weights}
    expected = {
        "accuracy": metrics.accuracy_score(actual, predicted, **options),
        "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted, **options),
        "kappa": metrics.cohen_kappa_score(actual, predicted, **options),
        "log_loss": metrics.log_loss(actual, probabilities, **options),
        "mae": metrics.mean_absolute_error(truth, probabilities, **options),
        "rmse": metrics.mean_squared_error(truth, probabilities, **options) ** 0.5,
        "roc_area": metrics.roc_auc_score(truth, probabilities, average="weighted", **options),
    }
    assert {name: summary[name] for name in expected} == pytest.approx(expected)
    by_class = found.by_class()
    assert by_class["prc_area"].to_numpy() == pytest.approx(
        metrics.average_precision_score(truth, probabilities, average=None, **options)
    )
    assert by_class["precision"].to_numpy() == pytest.approx(
        metrics.precision_score(actual, predicted, average=None, zero_division=np.nan, **options),
        nan_ok=True,
    )
    for curve in found.curves:
        assert metrics.auc(*np.round(curve.points(), 12)) == pytest.approx(curve.roc_area())


def test_what_is_undefined_is_not_zero():
    zeros = np.zeros(3, int)
    found = Predictions(zeros, zeros, np.array([[1.0, 0.0]] * 3), np.ones(3))
    summary = found.summary(found.error_sums(np.array([0.8, 0.2])))
    assert np.isnan([summary["kappa"], summary["roc_area"]]).all()
    assert summary["accuracy"] == 1


def test_the_wilson_interval_is_scipys():
    assert wilson_interval(37 / 41, 41) == pytest.approx(
        stats.binomtest(37, 41).proportion_ci(method="wilson")
    )


def test_the_correction_widens_the_plain_t_test():
    gaps = np.random.default_rng(0).normal(0.02, 0.03, 10)
    plain = stats.ttest_1samp(gaps, 0)
    assert corrected_t_test(gaps, 0) == pytest.approx(plain.pvalue)
    corrected = plain.statistic / np.sqrt(1 + 10 / 9)
    assert corrected_t_test(gaps, 1 / 9) == pytest.approx(2 * stats.t.sf(abs(corrected), 9))
    assert gaps.mean() + half_width(gaps, 0) == pytest.approx(plain.confidence_interval().high)


@given(st.integers(0, 10_000), st.integers(2, 4))
def test_the_rows_losses_add_up_to_the_scores(seed, classes):
    random = np.random.default_rng(seed)
    actual = np.r_[np.arange(classes), random.integers(classes, size=30)]
    counts = random.integers(1, 4, (len(actual), classes))
    shares, weights = (
        counts / counts.sum(axis=1, keepdims=True),
        random.uniform(0.1, 3, len(actual)),
    )
    found = Predictions(actual, shares.argmax(axis=1), shares, weights)
    summary = found.summary(found.error_sums(np.full(classes, 1 / classes)))
    for name in ("accuracy", "balanced_accuracy", "log_loss", "roc_area", "pr_area"):
        assert metric_named(name).score(actual, shares, weights) == pytest.approx(summary[name])


def test_a_count_gets_no_interval():
    scores = pd.DataFrame(
        {"protocol": "cv", "metric": ["correct", "accuracy"], "value": [85, 0.85]}
    )
    folds = pd.concat([scores.assign(value=[40, 0.8]), scores.assign(value=[45, 0.9])])
    assert with_intervals(scores, folds, 1)["high"].tolist() == pytest.approx(
        [np.nan, 1], nan_ok=True
    )
