import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tenfold.models.blend import Blend, FoldFit, Inputs, Target, combine, fit_blend, fit_fold

TASKS = pytest.mark.parametrize("n_classes", [0, 2, 3])


def synthetic(rows, n_classes, seed=0, text=False):
    """Three numbers, one with gaps; a category of 4 levels and one of 60; perhaps a text."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(rows, 3))
    codes = random.integers([4, 60], size=(rows, 2))
    signal = numbers[:, 0] + np.abs(numbers[:, 1]) + (codes[:, 0] == 1) * 2
    noisy = signal + random.normal(0, 0.3, rows)
    numbers[random.random(rows) < 0.1, 2] = np.nan
    texts = np.array([[f"a {'big' if s > 1 else 'wee'} one"] for s in signal], object)
    inputs = Inputs(np.hstack([numbers, codes]), np.arange(5) > 2, texts if text else None)
    if n_classes == 0:
        return inputs, Target(noisy, 0)
    return inputs, Target(np.digitize(noisy, [1, 2.5][: n_classes - 1]), n_classes)


def shuffled_folds(rows, count=3):
    fold = np.arange(rows) % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]


def fitted(inputs, target, folds=None):
    return [fit_fold(inputs, target, *fold) for fold in folds or shuffled_folds(len(target))]


def loss(target, predicted):
    if target.n_classes == 0:
        return np.sqrt(np.mean((predicted - target.values) ** 2))
    return -np.log(predicted[np.arange(len(target)), target.values]).mean()


def through_parquet(stored):
    return type(stored).from_frame(pd.read_parquet(io.BytesIO(stored.to_frame().to_parquet())))


@pytest.fixture(scope="module", params=[(0, False), (2, True), (3, False)], ids=str)
def case(request):
    n_classes, text = request.param
    inputs, target = synthetic(300, n_classes, text=text)
    fits = fitted(inputs, target)
    return inputs, target, fits, combine(fits, target)


def test_it_learns_and_its_score_holds_on_new_rows(case):
    inputs, target, fits, combined = case
    new, truth = synthetic(2000, target.n_classes, seed=1, text=inputs.texts is not None)
    tested = target.take(np.concatenate([fit.test for fit in fits]))
    on_new = loss(truth, combined.model.predict(new))
    assert on_new < {0: 0.45, 2: 0.25, 3: 0.4}[target.n_classes]
    assert loss(tested, np.concatenate(combined.predictions)) == pytest.approx(on_new, rel=0.35)
    assert sum(combined.shares.values()) == pytest.approx(1)


def test_each_folds_model_gives_its_predictions(case):
    inputs, _, fits, combined = case
    for fit, model, given in zip(fits, combined.fold_models, combined.predictions, strict=True):
        assert np.array_equal(model.predict(inputs.take(fit.test)), given)


def test_a_row_gets_the_same_bits_alone_in_a_batch_and_on_any_thread(case):
    inputs, _, _, combined = case
    model = through_parquet(combined.model)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda row: model.predict(inputs.take([row])), range(40)))
    assert np.array_equal(np.concatenate(alone), combined.model.predict(inputs)[:40])
    assert len(model.predict(inputs.take(slice(0)))) == 0


def test_fits_made_on_threads_and_stored_give_the_same_bytes(case):
    inputs, target, _, combined = case
    with ThreadPoolExecutor(3) as pool:
        fits = list(pool.map(lambda fold: fit_fold(inputs, target, *fold), shuffled_folds(300)))
    fits = [through_parquet(fit) for fit in fits]
    assert all(isinstance(fit, FoldFit) for fit in fits)
    assert combine(fits, target).model.to_frame().equals(combined.model.to_frame())


def test_a_folds_labels_reach_neither_its_fit_nor_its_weights(case):
    inputs, target, fits, combined = case
    train, test = shuffled_folds(300)[0]
    values = target.values.copy()
    values[test] = values[test[::-1]]
    changed = Target(values, target.n_classes)
    assert fit_fold(inputs, changed, train, test).to_frame().equals(fits[0].to_frame())
    again = combine(fits, changed)
    assert np.array_equal(again.predictions[0], combined.predictions[0])
    assert not np.array_equal(again.predictions[1], combined.predictions[1])


def test_forward_folds_never_use_later_labels_and_the_model_has_the_latest_rows():
    inputs, target = synthetic(240, 0)
    inputs.values[:, 2] = np.arange(240)
    target.values[200:] += 10
    folds = [(np.arange(start), np.arange(start, start + 60)) for start in (60, 120, 180)]
    fits = fitted(inputs, target, folds)
    changed = Target(np.where(np.arange(240) >= 120, -target.values, target.values), 0)
    before, after = (combine(fits, labels, forward=True) for labels in (target, changed))
    pairs = zip(before.predictions, after.predictions, strict=True)
    assert [np.array_equal(*pair) for pair in pairs] == [True, True, False]

    model = fit_blend(inputs, target, folds, forward=True)
    assert loss(target.take(slice(210, None)), model.predict(inputs.take(slice(210, None)))) < 2.5


@pytest.mark.parametrize("n_classes", [0, 2])
def test_shuffled_labels_give_the_baseline(n_classes):
    inputs, target = synthetic(900, n_classes)
    target = target.take(np.random.default_rng(0).permutation(900))
    fits = fitted(inputs, target)
    tested = target.take(np.concatenate([fit.test for fit in fits]))
    constant = np.bincount(target.values) / 900 if n_classes else target.values.mean()
    baseline = loss(tested, np.array([constant] * 900))
    assert combine(fits, target).shares == {}
    assert (
        0.9999 < loss(tested, np.concatenate(combine(fits, target).predictions)) / baseline < 1.02
    )


@pytest.mark.parametrize("n_classes", [0, 2])
def test_heavy_rows_win_whatever_the_unit_of_the_weights(n_classes):
    inputs = Inputs(np.tile([[0.0], [1.0]], (60, 1)), np.array([False]))
    heavy = np.arange(120) < 60
    values = np.where(heavy, inputs.values[:, 0], 1 - inputs.values[:, 0]).astype(int)
    for unit in (1e-6, 1e6):
        target = Target(values, n_classes, np.where(heavy, 9, 1) * unit)
        predicted = fit_blend(inputs, target, shuffled_folds(120)).predict(inputs.take([0, 1]))
        assert predicted.reshape(2, -1)[:, -1] == pytest.approx([0.1, 0.9], abs=0.05)


@pytest.mark.parametrize("seed", range(30))
def test_awkward_tables_give_finite_predictions(seed):
    random = np.random.default_rng(seed)
    rows, n_classes = random.choice([1, 2, 3, 10, 40]), int(random.choice([0, 0, 1, 2, 5]))
    columns = [
        (np.full(rows, np.nan), False),
        (np.full(rows, np.nan), True),
        (np.ones(rows), False),
        (np.arange(rows), True),
        (random.choice([-np.inf, np.inf, 1e300, 0, np.nan], rows), False),
        (1.7e18 + random.normal(size=rows) * 1e9, False),
        (random.normal(size=rows) * 1e-200, False),
    ]
    kept = [column for column in columns if random.random() < 0.4]
    texts = random.choice(["", " ", "one", "two words", "你好"], (rows, 2)).astype(object)
    inputs = Inputs(
        np.array([values for values, _ in kept], float).reshape(len(kept), rows).T,
        np.array([nominal for _, nominal in kept], bool),
        texts if random.random() < 0.3 else None,
    )
    values = random.integers(n_classes, size=rows) if n_classes else random.lognormal(0, 5, rows)
    weights = random.integers(3, size=rows).astype(float) if seed % 3 == 0 else None
    folds = shuffled_folds(rows, 2) if rows > 1 else []
    model = through_parquet(fit_blend(inputs, Target(values, n_classes, weights), folds))

    strange = random.choice([np.nan, 0, 1e6], inputs.values.shape)
    for predicted in map(model.predict, (inputs, Inputs(strange, inputs.nominal, inputs.texts))):
        assert np.isfinite(predicted).all()
        assert n_classes == 0 or np.allclose(predicted.sum(axis=1), 1)


def test_a_class_that_a_fold_never_saw_keeps_a_small_probability():
    inputs, target = synthetic(150, 2)
    values = target.values * 2
    values[0] = 1
    target = Target(values, 4)
    predicted = combine(fitted(inputs, target), target).predictions[0]
    assert 0 < predicted[:, [1, 3]].min() <= predicted[:, [1, 3]].max() < 0.02
    assert (predicted.argmax(axis=1) == values[::3]).mean() > 0.8


def test_a_quantity_that_was_never_negative_is_not_predicted_so():
    inputs = Inputs(np.random.default_rng(0).random((60, 3)), np.zeros(3, bool))
    far, sums = Inputs(np.full((1, 3), -1.0), inputs.nominal), inputs.values.sum(axis=1)
    assert fit_blend(inputs, Target(sums, 0), shuffled_folds(60)).predict(far) == 0
    assert fit_blend(inputs, Target(sums - 1, 0), shuffled_folds(60)).predict(far) < -1


def test_a_very_wide_table_keeps_its_few_useful_columns():
    values = np.random.default_rng(0).normal(size=(200, 1500))
    inputs, target = Inputs(values, np.zeros(1500, bool)), Target((values[:, 1400] > 0) * 1, 2)
    fit = fit_fold(inputs, target, np.arange(120), np.arange(120, 200))
    (predicted,) = combine([fit], target).predictions
    assert (predicted.argmax(axis=1) == target.values[120:]).mean() > 0.9


def test_predicting_loads_neither_lightgbm_nor_scikit_learn(tmp_path):
    inputs, target = synthetic(60, 2)
    fit_blend(inputs, target, []).to_frame().to_parquet(tmp_path / "blend.parquet")
    script = """
import sys, numpy as np, pandas as pd
from tenfold.models.blend import Blend, Inputs
Blend.from_frame(pd.read_parquet(sys.argv[1])).predict(Inputs(np.ones((1, 5)), np.arange(5) > 2))
print(*sys.modules)"""
    command = sys.executable, "-c", script, tmp_path / "blend.parquet"
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert Blend.__module__ in loaded
    assert not {"lightgbm", "sklearn"} & set(loaded)


def test_a_stored_blend_with_every_kind_of_part_still_predicts_the_same():
    """Never make this file again: it stands for the models in users' projects."""
    frame = pd.read_parquet(Path(__file__).parent.parent / "fixtures" / "blend.parquet")
    assert {"forest", "additive", "corrected", "kernel", "network", "words"} < set(frame["kind"])
    values = np.array([[0.3, -1.2, np.nan, 1, 7], [-0.8, 0.1, 2.0, 3, np.nan], [9, 0, 0, 0, 99]])
    texts = np.array([["A big one"], ["wee"], [""]], object)
    predicted = Blend.from_frame(frame).predict(Inputs(values, np.arange(5) > 2, texts))
    then = [0.02007, 0.94253, 0.0374, 0.96116, 0.01824, 0.0206, 0.08399, 0.25295, 0.66306]
    assert predicted.ravel() == pytest.approx(then, abs=2e-5)


def test_text_messages_are_told_from_spam():
    if "TENFOLD_TEST_DATA" not in os.environ:
        pytest.skip("TENFOLD_TEST_DATA is not set")
    messages = pd.read_csv(Path(os.environ["TENFOLD_TEST_DATA"]) / "sms-spam.csv")
    texts, spam = messages[["message"]].to_numpy(object), messages["label"].eq("spam").to_numpy()
    inputs, target = (
        Inputs(np.empty((len(texts), 0)), np.empty(0, bool), texts),
        Target(spam * 1, 2),
    )
    fits = fitted(inputs, target, shuffled_folds(len(target))[:2])
    tested = np.concatenate([fit.test for fit in fits])
    predicted = np.concatenate(combine(fits, target).predictions).argmax(axis=1)
    assert (predicted == spam[tested]).mean() >= 0.98
