"""Spies record every row that is fitted on, and no fit may see a row that it is tested on."""

import numpy as np
import pytest
from modelling import build
from sklearn.naive_bayes import GaussianNB
from workbench import customers

from tenfold.evaluation.protocols import Split
from tenfold.models.blend.text import TermColumns
from tenfold.problems.design import ModelPlan
from tenfold.problems.tabular import estimator, evaluation, fitting, problem
from tenfold.problems.tabular.model import BLEND
from tenfold.problems.tabular.sample import Sample, load_sample

ROWS = 90
GRID = {"var_smoothing": [1e-9, 1e-2]}
TUNED = ModelPlan("m", "sklearn.naive_bayes.GaussianNB", ["classifier"], 0, grid=GRID)
FOLDS = ['method = "stratified"', 'group = "owner"', 'time = "day"']


def prepared_table(folder, folds):
    frame = customers(ROWS).assign(owner=np.arange(ROWS) // 3, day=np.arange(ROWS) // 2)
    frame["note"] = [f"this is row {row}" for row in range(ROWS)]
    frame.insert(0, "serial", np.arange(ROWS))
    settings = f"models.majority = {{}}\nevaluate = {{ folds = 3, holdout = 0.3, {folds} }}"
    return build(folder, frame, f'prepare.keep = ["serial"]\n{settings}').prepared


@pytest.fixture
def seen(monkeypatch):
    """(who, rows) for each fit. The estimator's rows are known by the encoder's that fed it."""
    log, new_encoder, fit_terms = [], estimator.new_encoder, TermColumns.fit

    class SpyEncoder:
        def __init__(self, *given, **options):
            self.inner = new_encoder(*given, **options)

        def fit_transform(self, matrix, labels):
            log.append(("encoder", set(matrix[:, 0].astype(int))))
            self.inner.fit(matrix, labels)
            return self.transform(matrix)

        def transform(self, matrix):
            return np.column_stack([matrix[:, 0], self.inner.transform(matrix)])

    class SpyEstimator(GaussianNB):
        def fit(self, X, y):
            self.rows_ = set(X[:, 0].astype(int))
            log.append(("estimator", self.rows_))
            return super().fit(X, y)

        def predict_proba(self, X):
            log.append(("tested", set(X[:, 0].astype(int)), self.rows_))
            return super().predict_proba(X)

    def spy_on_terms(texts, target):
        log.append(("terms", {int(text.split()[-1]) for text in texts[:, 0]}))
        return fit_terms(texts, target)

    monkeypatch.setattr(estimator, "new_encoder", SpyEncoder)
    monkeypatch.setattr(estimator, "new_estimator", lambda plan, params: SpyEstimator(**params))
    monkeypatch.setattr(TermColumns, "fit", spy_on_terms)
    return log


def leaks(prepared, seen):
    """Who saw a test row: in fitting or, before the last fit, in being scored for tuning."""
    sample, found = load_sample(prepared), set()
    for split in (each for each in sample.design.splits if each.protocol != "train"):
        seen.clear()
        problem.score_split(prepared, TUNED, split)
        test = set(np.flatnonzero(sample.sides(split)[1]))
        last_fit = max(place for place, entry in enumerate(seen) if entry[0] == "estimator")
        before = seen[: last_fit + 1]
        assert {entry[0] for entry in before} == {"terms", "encoder", "estimator", "tested"}
        found |= {entry[0] for entry in before if entry[1] & test}
    return found


@pytest.mark.parametrize("folds", FOLDS)
def test_no_fit_tuning_or_encoding_sees_a_test_row(tmp_path, seen, folds):
    prepared = prepared_table(tmp_path, folds)
    assert leaks(prepared, seen) == set()

    seen.clear()
    sample = load_sample(prepared)
    fitting.fit_tuned(sample, sample.everything, TUNED)
    for _, tested, trained in (entry for entry in seen if entry[0] == "tested"):
        assert not tested & trained
        if "owner" in folds:
            assert not {row // 3 for row in tested} & {row // 3 for row in trained}
        if "day" in folds:
            assert max(trained) // 2 < min(tested) // 2


def test_the_spies_catch_tuning_on_the_test_rows(tmp_path, seen, monkeypatch):
    prepared = prepared_table(tmp_path, FOLDS[0])
    monkeypatch.setattr(Sample, "inner_folds", lambda self, rows, *_: [(rows, ~rows)])
    assert "tested" in leaks(prepared, seen)


def test_the_spies_catch_an_encoder_fitted_on_all_rows(tmp_path, seen, monkeypatch):
    prepared, spy = prepared_table(tmp_path, FOLDS[0]), estimator.new_encoder

    def leaky(*given, **options):
        encoder, sample = spy(*given, **options), load_sample(prepared)
        extra = given[2].shape[1] - sample.inputs.values.shape[1]
        encoder.fit_transform(np.pad(sample.inputs.values, [(0, 0), (0, extra)]), sample.labels)
        return encoder

    monkeypatch.setattr(estimator, "new_encoder", leaky)
    assert leaks(prepared, seen) == {"encoder"}


def test_the_blends_hold_out_predictions_ignore_the_hold_out_labels(tmp_path):
    sample = load_sample(prepared_table(tmp_path, 'method = "random"'))
    split, plan = Split("holdout", 0), ModelPlan("blend", BLEND, ["classifier"], 0)
    flipped = np.where(sample.sides(split)[1], 1 - sample.labels, sample.labels)
    one, two = (
        evaluation.score_split(problem.CLASSIFICATION, each, plan, split)
        for each in (sample, Sample(**vars(sample) | {"labels": flipped}))
    )
    assert one["predictions"]["p_stay"].equals(two["predictions"]["p_stay"])
    assert one["inner_scores"].equals(two["inner_scores"])
    assert not one["metrics"].equals(two["metrics"])
