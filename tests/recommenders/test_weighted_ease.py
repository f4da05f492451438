"""Weighted EASE against a plain reference, and what its weights do."""

import numpy as np
import pandas as pd
import pytest
from workbench import tastes

from tenfold import WeightedEASE
from tenfold.models.recommenders.interactions import from_frame
from tenfold.models.recommenders.recency import places_from_latest


def plain_scores(model, frame, shape):
    strengths, inputs, fresh = np.zeros((3, *shape))
    cells = frame["user"], frame["item"]
    if "rating" in frame:
        strengths[cells] = np.interp(frame["rating"], [1, 2.4, 3, 5], [-0.1, 0, 0.6, 1.1])
    else:
        strengths[cells] = np.log2(1 + frame["weight"] / frame["weight"].median())
    later = frame.groupby("user")["time"].rank(ascending=False) - 1
    inputs[cells] = strengths[cells] * 0.5 ** (later / (model.half_life or np.inf))
    fresh[cells] = 0.5 ** (10 * (frame["time"].max() - frame["time"]) / np.ptp(frame["time"]))
    design = strengths / (fresh > 0).sum(axis=1, keepdims=True) ** 0.25
    design /= np.sqrt((design[cells] ** 2).mean())
    inverse = np.linalg.inv(design.T @ design + model.l2 * np.eye(shape[1]))
    users = (fresh > 0).sum(axis=0)
    rise = (fresh.sum(axis=0) / fresh[cells].mean() + 5) / (users + 5)
    scores = -inputs @ inverse / inverse.diagonal() * rise**model.trend / users**model.novelty
    return np.where(fresh > 0, -np.inf, scores)


@pytest.mark.parametrize("shape", [(30, 12), (12, 30)])
@pytest.mark.parametrize("column", ["rating", "weight"])
@pytest.mark.parametrize("params", [{}, {"novelty": 1, "trend": 0.5, "half_life": 3}], ids=repr)
def test_lists_equal_a_plain_reference(shape, column, params):
    random = np.random.default_rng(1)
    user, item = np.nonzero(random.random(shape) < 0.5)
    frame = pd.DataFrame({"user": user, "item": item, "time": random.permutation(len(user))})
    frame[column] = random.integers(1, 6, len(user))
    model = WeightedEASE(l2=3, **params).fit(frame)
    scores, lists = plain_scores(model, frame, shape), model.recommend(n=3)
    assert len(lists) > 2.5 * shape[0]
    for expected in (
        scores[lists["user"], lists["item"]],
        -np.sort(-scores)[lists["user"], lists["rank"] - 1],
    ):
        np.testing.assert_allclose(lists["score"], expected, atol=1e-4)
    if column == "rating" and not params:
        newcomer = model.recommend_for(frame[frame["user"] == 0], n=3)
        np.testing.assert_allclose(newcomer["score"], lists["score"][:3], atol=1e-4)


def test_repeats_add_up_like_a_weight():
    pairs = tastes()[["user", "item"]][:2_000]
    weighted = pairs.assign(weight=1 + pairs["item"] % 3)
    repeated = pairs.loc[pairs.index.repeat(weighted["weight"])]
    lists = [WeightedEASE().fit(frame).recommend() for frame in (weighted, repeated, pairs)]
    assert lists[0].equals(lists[1]) and not lists[0]["item"].equals(lists[2]["item"])
    with pytest.raises(ValueError, match="first in row 0"):
        WeightedEASE().fit(weighted.assign(weight=0))


def test_the_same_items_rated_otherwise_give_another_list():
    model, items = WeightedEASE().fit(tastes()), pd.DataFrame({"item": [1, 2, 3, 4]})
    first, second, none = (
        set(model.recommend_for(items.assign(rating=ratings))["item"])
        for ratings in ([5, 5, 1, 1], [1, 1, 5, 5], [1, 2, 1, 2])
    )
    assert len(first & second) < 5 and (len(first), len(none)) == (10, 0)


def test_events_of_one_moment_share_a_place_whatever_their_order_in_the_file():
    frame = pd.DataFrame({"user": list("aaaab"), "item": list("wxyzw"), "time": [5, 9, 5, 1, 5]})
    data = from_frame(frame, None, implicit=True, events=True)
    assert places_from_latest(data).tolist() == [1, 0, 1, 3, 0]
