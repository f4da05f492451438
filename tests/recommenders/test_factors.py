"""The factor model, against exact answers and against what it is meant to learn."""

import numpy as np
import pandas as pd
import pytest
from workbench import tastes

from tenfold import Bias, Factors, ItemKNN
from tenfold.models.recommenders.factors import sampler
from tenfold.models.recommenders.ids import encode
from tenfold.models.recommenders.side_data import describe, feature_groups

RATINGS = tastes().drop(columns="time")
TRAIN, TEST = RATINGS[1_500:], RATINGS[:1_500]


def rmse(model, test=TEST):
    return np.sqrt(((model.predict(test) - test["rating"]) ** 2).mean())


@pytest.fixture(scope="module")
def model():
    return Factors(n_jobs=1).fit(TRAIN)


def test_it_beats_the_neighbours_on_ratings_from_hidden_tastes(model):
    assert rmse(model) < 0.9 * rmse(ItemKNN().fit(TRAIN)) < 0.9 * rmse(Bias().fit(TRAIN))


def test_the_running_sums_stay_those_of_the_weights(monkeypatch):
    """The sweep updates residuals and values piecemeal; here they are worked out afresh."""
    states, sweep = [], sampler.sweep
    monkeypatch.setattr(sampler, "sweep", lambda *given: states.append(given) or sweep(*given))
    films = pd.DataFrame({"item": range(150), "genres": [f"{n % 3}|x{n % 5}" for n in range(150)]})
    data = Factors(rank=3, sweeps=30).fit(TRAIN, items=films).data
    observed, users, items = states[-1][:3]
    for side in (users, items):
        design = np.zeros((side.weights.shape[1], side.values.shape[1]))
        for feature, row in enumerate(design):
            owners = side.owners[side.owner_starts[feature] : side.owner_starts[feature + 1]]
            group = side.group_starts.searchsorted(feature, "right") - 1
            row[owners] = side.strengths[group, owners]
        np.testing.assert_allclose(side.values, side.weights @ design, atol=1e-4)
    pairs = data.matrix.tocoo()
    own, theirs = users.values[:, pairs.row], items.values[:, pairs.col]
    expected = own[0] + theirs[0] + (own[1:] * theirs[1:]).sum(axis=0)
    targets = (pairs.data - pairs.data.mean()) / pairs.data.std()
    np.testing.assert_allclose(observed.residuals, targets - expected, atol=1e-4)


def test_the_same_ratings_give_the_same_bytes_and_another_seed_does_not(model):
    again = Factors(n_jobs=4).fit(TRAIN.sample(frac=1, random_state=1))
    assert all(table.equals(again.tables_[name]) for name, table in model.tables_.items())
    assert (
        not Factors(seed=1, sweeps=9)
        .fit(TRAIN)
        .tables_["users"]
        .equals(Factors(sweeps=9).fit(TRAIN).tables_["users"])
    )


def test_a_newcomer_is_served_about_as_well_as_if_they_had_been_trained_on(model):
    is_new, errors = TRAIN["user"] < 40, []
    without = Factors().fit(TRAIN[~is_new])
    for user, own in TRAIN[is_new].groupby("user"):
        scores = without.recommend_for(own, n=150).set_index("item")["score"]
        test = TEST[TEST["user"] == user]
        errors += list((test["item"].map(scores) - test["rating"]).dropna())
    trained = rmse(model, TEST[TEST["user"] < 40])
    assert len(errors) > 100 and np.sqrt(np.mean(np.square(errors))) < 1.1 * trained


def test_side_data_speaks_for_those_with_few_ratings():
    random = np.random.default_rng(0)
    films = pd.DataFrame({"item": range(900), "year": random.integers(1950, 2020, 900)})
    people = pd.DataFrame({"user": range(900), "job": random.choice(["poet", "cook"], 900)})
    pairs = pd.DataFrame(random.integers(900, size=(2_200, 2)), columns=["user", "item"])
    pairs = pairs.drop_duplicates().merge(films).merge(people)
    stars = (
        2 + (pairs["year"] < 1985) + (pairs["job"] == "poet") + random.normal(0, 0.3, len(pairs))
    )
    train, test = pairs.assign(rating=stars)[200:], pairs.assign(rating=stars)[:200]
    test = test[test["user"].isin(train["user"]) & test["item"].isin(train["item"])]
    informed = Factors(sweeps=60).fit(train, users=people, items=films)
    assert rmse(informed, test) < 0.35 < 0.45 < rmse(Factors(sweeps=60).fit(train), test)


def test_side_columns_become_groups_of_shared_features():
    ids, _ = encode("item", list("abcd"))
    table = pd.DataFrame(
        {"item": list("abcz"), "title": "t", "genres": ["War | Drama", "Drama", None, "War"]}
    )
    [genres] = feature_groups(describe(ids, table), len(ids))
    assert genres.toarray().tolist() == [[1, 1, 0, 0]]


def test_strangers_flat_ratings_and_a_single_sweep_give_finite_answers(model):
    pairs = pd.DataFrame({"user": [0, "nobody", 0], "item": [1, 1, "nothing"]})
    values, fallback = model.predict(pairs, return_fallback=True)
    assert fallback.tolist() == [False, True, True] and ((values >= 1) & (values <= 5)).all()
    assert Factors(sweeps=1).fit(TRAIN[:5].assign(rating=3)).predict(pairs).tolist() == [3] * 3
    with pytest.raises(ValueError, match="needs a `rating`"):
        Factors().fit(TRAIN[["user", "item"]])


def test_a_stranger_is_a_typical_rater_and_not_one_who_has_rated_nothing():
    counts = TRAIN.groupby("user")["item"].transform("size")
    harsh_when_busy = TRAIN.assign(rating=(6 - 0.6 * np.sqrt(counts)).clip(1, 5))
    predicted = Factors(sweeps=60).fit(harsh_when_busy).predict(TRAIN.assign(user="stranger"))
    assert predicted.mean() == pytest.approx(harsh_when_busy["rating"].mean(), abs=0.15)
