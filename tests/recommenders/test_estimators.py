"""The recommenders against published values, and against plain references."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import tenfold
from tenfold import EASE, ItemKNN, UserKNN
from tenfold.models.recommenders.running import compiler
from tenfold.models.recommenders.scales import evident_scale
from tenfold.problems.recommendation.catalogue import RECOMMENDERS

CRITICS = tenfold.read(Path(__file__).parents[2] / "data/raw/critics.csv")
SIMILARITIES = ["tanimoto", "jaccard", "cosine", "pearson", "euclidean"]


@pytest.fixture(params=["interpreted", "compiled"])
def both_ways(request, monkeypatch):
    if request.param == "interpreted":
        monkeypatch.setattr(compiler, "choose", lambda kernel, steps: kernel)
    else:
        monkeypatch.setattr(compiler, "patience", 0)


@pytest.mark.parametrize(
    ("model", "similarity", "expected"),
    [
        (UserKNN, "tanimoto", [3.3856740061121022, 2.8132359267203459, 2.3460656698130458]),
        (UserKNN, "pearson", [3.347790, 2.832550, 2.530981]),
        (UserKNN, "euclidean", [3.457129, 2.778584, 2.422482]),
        (UserKNN, "cosine", [3.394130, 2.811672, 2.352908]),
        (UserKNN, "jaccard", [3.419355, 2.820000, 2.404762]),
        (ItemKNN, "euclidean", [3.166743, 2.868767, 2.936629]),
        (ItemKNN, "tanimoto", [3.252407, 3.039447, 2.829498]),
    ],
)
def test_tobys_recommendations(both_ways, model, similarity, expected):
    found = model(similarity, k=None, center=None).fit(CRITICS).recommend(["Toby"])
    scores = found.set_index("item")["score"][
        ["The Night Listener", "Lady in the Water", "Just My Luck"]
    ]
    exact = (model, similarity) == (UserKNN, "tanimoto")
    assert scores.tolist() == pytest.approx(expected, abs=1e-12 if exact else 1e-6)
    assert found["score"].is_monotonic_decreasing


def test_tobys_nearest_critics():
    found = UserKNN("pearson", center=None).fit(CRITICS).similar("Toby", 3)
    assert found["user"].tolist() == ["Lisa Rose", "Mick LaSalle", "Claudia Puig"]
    assert found["similarity"].tolist() == pytest.approx([0.991241, 0.924473, 0.893405], abs=1e-6)


@pytest.mark.parametrize(
    ("similarity", "expected"),
    [("cosine", [0.64]), ("tanimoto", [16 / 34]), ("jaccard", [1 / 3]), ("pearson", [])],
)
def test_one_shared_item(cases, similarity, expected):
    model = UserKNN(similarity, center=None).fit(
        tenfold.read(cases / "one-shared-item/ratings.csv")
    )
    assert model.similar(1)["similarity"].tolist() == pytest.approx(expected)


def random_matrix(seed):
    """With a flat rater, zeros, a user with one item, and one who shares nothing."""
    random = np.random.default_rng(seed)
    matrix = np.where(random.random((11, 9)) < 0.55, random.uniform(0, 5, (11, 9)), np.nan)
    matrix[0], matrix[1, 1:], matrix[2], matrix[:, -1] = 3.3, np.nan, np.nan, np.nan
    matrix[1, 0], matrix[2, -1], matrix[3, 2], matrix[4, 3] = 2, 5, 0, 0
    return matrix


def as_frame(matrix):
    users, items = np.nonzero(~np.isnan(matrix))
    return pd.DataFrame({"user": users, "item": items, "rating": matrix[users, items]})


def plain_similarity(name, a, b):
    both = ~np.isnan(a + b)
    x, y, aa, bb = a[both], b[both], np.nansum(a * a), np.nansum(b * b)
    if not both.any() or (name in ("tanimoto", "cosine") and aa * bb == 0):
        return 0
    return {
        "tanimoto": lambda: x @ y / (aa + bb - x @ y),
        "jaccard": lambda: both.sum() / (~np.isnan(a) | ~np.isnan(b)).sum(),
        "cosine": lambda: x @ y / np.sqrt(aa * bb),
        "pearson": lambda: np.corrcoef(x, y)[0, 1] if min(x.std(), y.std()) > 1e-9 else 0,
        "euclidean": lambda: 1 / (1 + np.linalg.norm(x - y)),
    }[name]()


def plain_ratings(matrix, by_user, similarity, center, k):
    known, mean = ~np.isnan(matrix), np.nanmean(matrix)
    levels = mean + np.nansum(matrix - mean, axis=0) / (known.sum(axis=0) + 5)
    bias = levels + (np.nansum(matrix - levels, axis=1) / (known.sum(axis=1) + 5))[:, None]
    matrix, bias = (matrix, bias) if by_user else (matrix.T, bias.T)
    means = np.nanmean(matrix, axis=1, keepdims=True)
    centre = {"baseline": bias, "mean": means + 0 * bias, None: 0 * bias}[center]
    centred, result = (matrix - centre).round(13), (centre if center else bias).copy()
    for row, column in np.ndindex(matrix.shape):
        raters = [n for n in range(len(matrix)) if n != row and not np.isnan(matrix[n, column])]
        weights = {n: plain_similarity(similarity, centred[row], centred[n]) for n in raters}
        nearest = sorted((n for n in raters if weights[n] > 1e-9), key=lambda n: -weights[n])[:k]
        if nearest:
            total = sum(weights[n] * centred[n, column] for n in nearest)
            weight = sum(weights[n] for n in nearest) + (0.1 if center else 0)
            result[row, column] = centre[row, column] + total / weight
    return np.clip(result if by_user else result.T, 0, 5)


@pytest.mark.parametrize("model", [UserKNN, ItemKNN])
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_ratings_equal_a_plain_reference(both_ways, model, similarity):
    # Pearson is 1 for any two items in common, and which of those are nearest is rounding error.
    sizes = [None] if similarity == "pearson" else [None, 3]
    for seed, center, k in itertools.product(range(2), ["baseline", "mean", None], sizes):
        matrix = random_matrix(seed)
        pairs = as_frame(np.zeros_like(matrix))
        found = model(similarity, k, center).fit(as_frame(matrix)).predict(pairs)
        expected = plain_ratings(matrix, model is UserKNN, similarity, center, k)
        np.testing.assert_allclose(found, expected.ravel(), atol=1e-9, equal_nan=False)


@pytest.mark.parametrize("model", [UserKNN, ItemKNN])
def test_jaccard_finds_every_neighbour_whatever_the_ratings_are(both_ways, model):
    frame = as_frame(random_matrix(0))
    found = [
        model("jaccard", center=center).fit(frame.assign(rating=ratings)).similar(3, n=20)
        for center, ratings in ((None, 1), (None, 0), ("baseline", frame["rating"]))
    ]
    assert len(found[0]) > 5 and found[0].equals(found[1]) and found[0].equals(found[2])


def plain_scores(model, seen):
    if isinstance(model, EASE):
        inverse = np.linalg.inv(seen.T @ seen + model.l2 * np.eye(seen.shape[1]))
        return seen - seen @ inverse / inverse.diagonal()
    rows = np.where(seen, 1, np.nan) if isinstance(model, UserKNN) else np.where(seen, 1, np.nan).T
    weights = np.array([[plain_similarity("tanimoto", a, b) for b in rows] for a in rows])
    np.fill_diagonal(weights, 0)
    np.put_along_axis(weights, np.argsort(-weights, kind="stable")[:, model.k :], 0, axis=1)
    return weights @ seen if isinstance(model, UserKNN) else seen @ weights


@pytest.mark.parametrize("model", [UserKNN(k=4), ItemKNN(k=4), EASE(l2=3)], ids=repr)
@pytest.mark.parametrize("shape", [(30, 12), (12, 30)])
def test_lists_equal_a_plain_reference(both_ways, model, shape):
    seen = (np.random.default_rng(1).random(shape) < 0.4).astype(float)
    frame = as_frame(np.where(seen, 1, np.nan)).drop(columns="rating")
    scores, lists = (
        np.where(seen, -np.inf, plain_scores(model, seen)),
        model.fit(frame).recommend(n=3),
    )
    np.testing.assert_allclose(lists["score"], scores[lists["user"], lists["item"]])
    np.testing.assert_allclose(lists["score"], -np.sort(-scores)[lists["user"], lists["rank"] - 1])
    assert len(lists) > 2.5 * len(seen)
    if isinstance(model, EASE | ItemKNN):
        newcomer = model.recommend_for(frame[frame["user"] == 0], n=3)
        np.testing.assert_allclose(newcomer["score"], lists["score"][:3])


@pytest.mark.parametrize("name", RECOMMENDERS)
def test_every_recommender_keeps_the_contract(name):
    random = np.random.default_rng(0)
    frame = as_frame(
        np.where(random.random((400, 300)) < 0.4, random.integers(1, 6, (400, 300)), np.nan)
    )
    frame["user"] = frame["user"].map("{:03}".format)
    model = RECOMMENDERS[name](n_jobs=1)
    model.set_params(**{"sweeps": 9} if name == "factors" else {})
    lists = model.fit(frame).recommend(n=5)
    assert list(lists) == ["user", "rank", "item", "score"]
    assert (len(lists), len(lists.merge(frame))) == (2_000, 0)
    other = clone(model).set_params(n_jobs=3).fit(frame.sample(frac=1, random_state=0))
    assert other.recommend(n=5).equals(lists)
    assert model.recommend("007", 5).equals(lists[35:40].reset_index(drop=True))
    with pytest.raises(ValueError, match="unknown user '7'"):
        model.recommend([7])
    for bad in (np.nan, 55):
        with pytest.raises(ValueError, match="row 0"):
            model.fit(frame.assign(rating=[bad, *frame["rating"][1:]]))


def test_an_id_matches_as_text_or_number_and_an_unknown_one_is_flagged(cases):
    model = UserKNN(k=None, center=None).fit(tenfold.read(cases / "id-type-mismatch/ratings.csv"))
    for user in (70, "70"):
        assert model.recommend([user])[["item", "score"]].to_numpy().tolist() == [["900", 4.0]]
    pairs = pd.DataFrame({"user": [70, 0], "item": [900, 900]})
    assert model.predict(pairs, return_fallback=True)[1].tolist() == [False, True]


def test_a_grid_search_takes_the_ratings_as_y():
    search = GridSearchCV(ItemKNN(), {"k": [1, 5]}, scoring="neg_mean_absolute_error", cv=3)
    assert -1 < search.fit(CRITICS[["user", "item"]], CRITICS["rating"]).best_score_ < 0


@pytest.mark.parametrize(
    ("counts", "strays"),
    [
        ({1: 110, 2: 100, 5: 35}, []),
        ({-1: 12, 0: 233}, []),
        ({1: 120, 2: 60, 3: 30, 5: 20, 7: 8, 11: 3, 31: 2}, []),
        ({1: 1, 5: 20, 7: 60, 8: 60, 10: 30}, []),
        ({-1: 1, 1: 30, 2: 40, 3: 90, 4: 90, 5: 50}, [-1]),
        ({1: 30, 2: 40, 3: 90, 4: 90, 5: 50, 10: 1}, [10]),
        ({1: 2, 3: 2, 5: 2, 55: 1}, [55]),
    ],
)
def test_what_counts_as_off_the_scale(counts, strays):
    low, high = evident_scale(np.repeat(list(counts), list(counts.values()))) or (-np.inf, np.inf)
    assert [value for value in counts if not low <= value <= high] == strays


def test_ease_keeps_to_its_memory_and_says_so():
    with pytest.warns(UserWarning, match="most popular"):
        model = EASE(memory_mb=0.0002).fit(CRITICS)
    assert model.inverse_.shape == (5, 5)
