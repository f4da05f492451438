"""The gate's evidence on recommenders, weighed by its own rules."""

import numpy as np
import pandas as pd
import pytest
from workbench import tastes, with_shuffled

import tenfold
from tenfold.problems.comparison import IncomparableError
from tenfold.problems.recommendation import problem
from tenfold.registry.rules import Decision, weigh

KNN = "models.item_knn.params.k = 40"
RATINGS = tastes()
SEEN = RATINGS.drop(columns="rating")


def judge(old, new):
    """The objections, and each role's evidence."""
    decision = Decision()
    found = [
        weigh(role.name, "1", "1", lambda _, role=role: problem.compare(role, old, new), decision)
        for role in new.prepared.design.roles
        if role.name in new.plan.roles
    ]
    return " ".join(decision.objections), found


def nights(lab, frames, model="item_knn", text=KNN):
    candidates = (
        lab.candidate(frame, model, text, evaluated="rating" not in frame) for frame in frames
    )
    previous = next(candidates)
    for candidate in candidates:
        yield judge(previous, candidate)
        previous = candidate


ORDINARY = {
    "appended": lambda night: RATINGS[: 5_000 + 400 * night],
    "a moving window": lambda night: RATINGS[400 * night : 5_000 + 400 * night],
    "windows with no pair in common": lambda night: tastes(600)[3_500 * night :][:3_500],
    "ids that lose their .0": lambda night: RATINGS.astype({"user": float if night % 2 else int}),
    "a fresh sample": lambda night: RATINGS.sample(5_000, random_state=night),
    "new users": lambda night: RATINGS.query(f"user < {150 + 50 * night}"),
    "appended, with no ratings": lambda night: SEEN[: 3_000 + 1_500 * night],
}


@pytest.mark.parametrize("change", ORDINARY)
def test_ordinary_new_ratings_pass(lab, change):
    frames = map(ORDINARY[change], range(3))
    assert [objections for objections, _ in nights(lab, frames)] == ["", ""]


def appended(frame, change):
    return pd.concat([frame[:4_500], change(frame[4_500:])])


CORRUPTED = {
    "ratings shuffled": (with_shuffled(RATINGS, "rating"), "other ratings now"),
    "a fifth shuffled": (with_shuffled(RATINGS, "rating", 0.2), "other ratings now"),
    "the scale reversed": (RATINGS.assign(rating=6 - RATINGS["rating"]), "other ratings now"),
    "zeros appended": (appended(RATINGS, lambda rest: rest.assign(rating=0)), "lost"),
    "new ones reversed": (
        appended(RATINGS, lambda rest: rest.eval("rating = 6 - rating")),
        "turned",
    ),
    "new ones out of ten": (
        appended(RATINGS, lambda rest: rest.eval("rating = 2 * rating")),
        "seem|scale",
    ),
    "new ones shuffled": (
        appended(RATINGS, lambda rest: with_shuffled(rest, "rating")),
        "shuffled",
    ),
    "all pairs shuffled": (with_shuffled(SEEN, "item"), "shuffled"),
}


@pytest.mark.parametrize("change", CORRUPTED)
def test_corrupted_ratings_are_held_and_the_damage_is_named(lab, change):
    frame, words = CORRUPTED[change]
    [(objections, _)] = nights(lab, [RATINGS[list(frame)][:4_500], frame])
    assert any(word in objections for word in words.split("|")), objections


def test_a_log_whose_new_pairs_are_shuffled_is_held(lab):
    seen = tastes(2_000)[["user", "item"]]
    old, added = seen[:30_000], with_shuffled(seen[30_000:], "item")
    [(objections, _)] = nights(
        lab, [old, pd.concat([old, added])], text=KNN + "\nevaluate.folds = 2"
    )
    assert "shuffled between users" in objections


def test_renumbered_items_are_held(lab):
    with pytest.raises(IncomparableError, match="other items"):
        list(nights(lab, [RATINGS, RATINGS.eval("item = (item * 37 + 11) % 150")]))


def test_a_worse_model_of_the_same_data_is_held(lab):
    old, new = (lab.candidate(SEEN, model, KNN) for model in ("item_knn", "popular"))
    assert "clearly worse" in judge(old, new)[0] and judge(new, old)[0] == ""


def test_the_live_score_is_the_stored_models_on_the_pairs_that_it_never_saw(lab):
    [(_, (errors, lists))] = nights(lab, [RATINGS[:5_000], RATINGS])
    model, fresh = tenfold.ItemKNN().fit(RATINGS[:5_000]), RATINGS[5_000:]
    expected = np.sqrt(((model.predict(fresh) - fresh["rating"]) ** 2).mean())
    assert (errors.live.rows, errors.live.value) == (len(fresh), pytest.approx(expected))
    assert errors.live.low < expected < errors.live.high and lists.live is None


@pytest.mark.parametrize(
    "frames",
    [(RATINGS.query("user < 200"), RATINGS), (SEEN[:6_000], SEEN[:6_200])],
    ids=["strangers' ratings", "few new items"],
)
def test_the_promise_is_for_rows_like_the_new_ones(lab, frames):
    [(_, [evidence, *_])] = nights(lab, frames)
    live = evidence.live
    assert live.promised == pytest.approx(live.value, abs=live.high - live.low)


def test_months_of_movielens_pass(lab, real_data):
    frame = tenfold.read(real_data / "ml-100k")[["user", "item", "rating", "time"]]
    months = [month for _, month in frame.groupby(frame["time"].dt.to_period("M"))]
    assert {objections for objections, _ in nights(lab, months)} == {""}
    growing = (pd.concat(months[:end]).drop(columns="rating") for end in (1, 2))
    assert [objections for objections, _ in nights(lab, growing)] == [""]
