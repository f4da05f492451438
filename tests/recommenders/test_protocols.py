"""Folds, the forward test, tuning and the size rules, as plain functions."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from workbench import tastes

from tenfold.config.read import ReadSettings
from tenfold.errors import ConfigError
from tenfold.problems.recommendation import fitting, problem, training
from tenfold.problems.recommendation.folds import sides_of
from tenfold.problems.recommendation.ratings import load_ratings
from tenfold.problems.recommendation.results import Details
from tenfold.readers.load import read_source

KNN = "models.item_knn.params.k = 40\n"


def baskets(seed=0):
    """A synthetic shop's log: people buy their few staples again and again."""
    random = np.random.default_rng(seed)
    user = random.integers(150, size=7_000)
    staple = (user * 7 + random.integers(4, size=len(user))) % 200
    item = np.where(random.random(len(user)) < 0.4, staple, random.integers(200, size=len(user)))
    frame = pd.DataFrame({"user": user, "item": item, "quantity": random.integers(1, 4, len(user))})
    return frame.assign(time=1_500_000_000 + 3_600 * frame.index)


def test_movielens_meets_its_targets_on_its_own_splits(lab, real_data):
    prepared = lab.prepare(read_source(real_data / "ml-100k", ReadSettings()))
    plans = lab.plans(prepared)
    errors = lab.evaluate(prepared, plans["factors"]).metrics.query("metric == 'rmse'")["value"]
    assert errors.mean() <= 0.877 and errors.iloc[0] < 0.8808
    assert lab.scores(prepared, plans["weighted_ease"])["liked_ndcg@10"] >= 0.41
    assert lab.scores(prepared, plans["ease"])["ndcg@10"] >= 0.4747
    assert lab.scores(prepared, plans["item_knn"])["rmse"] <= 0.910
    assert lab.scores(prepared, plans["user_knn"])["ndcg@10"] == pytest.approx(0.429, abs=0.001)
    assert lab.scores(prepared, plans["popular"])["ndcg@10"] == pytest.approx(0.251, abs=0.001)


def test_by_time_a_personal_ranker_beats_popularity_on_movielens(lab, real_data):
    text = 'evaluate.method = "time"\nmodels.weighted_ease.params.trend = 0.5'
    prepared = lab.prepare(read_source(real_data / "ml-100k", ReadSettings()), text)
    popular, personal = (
        lab.scores(prepared, plan)
        for plan in lab.plans(prepared, text).values()
        if "ranker" in plan.roles
    )
    assert personal["liked_ndcg@10"] > popular["liked_ndcg@10"]
    assert personal["returning_liked_ndcg@10"] > 1.2 * popular["returning_liked_ndcg@10"]
    assert personal["newcomer_ndcg@10"] == popular["newcomer_ndcg@10"] > 0.3


def test_sparse_bookmarks_meet_their_target(lab, real_data):
    prepared = lab.prepare(
        read_source(real_data / "delicious/user_bookmark_pairs.txt", ReadSettings())
    )
    untuned = msgspec.structs.replace(lab.plans(prepared)["weighted_ease"], grid={})
    assert lab.scores(prepared, untuned)["ndcg@10"] >= 0.266


def test_the_scores_follow_from_the_stored_predictions(lab):
    text = KNN + "evaluate = { holdout = 0.3, training = true }"
    prepared = lab.prepare(tastes(), text)
    evaluated = lab.evaluate(prepared, lab.plans(prepared, text)["item_knn"])
    scores = evaluated.scores.set_index(["protocol", "metric"])["value"]
    table = evaluated.predictions.query("protocol == 'cv'")
    assert sorted(table["row"]) == list(range(len(tastes())))
    squared = (table["actual"] - table["predicted"]) ** 2
    assert scores["cv", "rmse"] == pytest.approx(
        (squared.groupby(table["fold"]).mean() ** 0.5).mean()
    )
    assert scores["train", "rmse"] != scores["holdout", "rmse"]

    def ndcg(ranks):
        ideal = sum(1 / np.log2(place + 2) for place in range(min(10, len(ranks))))
        return sum(1 / np.log2(float(rank) + 1) for rank in ranks.dropna()) / ideal

    for metric, rows, score in (
        ("ndcg@10", table, ndcg),
        ("liked_ndcg@10", table[table["actual"] >= 4], ndcg),
        ("recall@10", table, lambda ranks: ranks.notna().mean()),
    ):
        users = rows.groupby(["fold", "user"], observed=True)["rank"]
        assert scores["cv", metric] == pytest.approx(
            users.apply(score).groupby("fold").mean().mean()
        )


def test_a_split_by_time_tests_only_later_pairs(lab):
    text = 'read.time = "when"\nevaluate = { time = "when", folds = 2 }'
    prepared = lab.prepare(tastes().rename(columns={"time": "when"}), text)
    table = lab.evaluate(prepared, lab.plans(prepared, text)["popular"]).predictions
    firsts = [len(tastes()) * n / 3 for n in (1, 2)]
    assert table.groupby("fold")["row"].min().tolist() == pytest.approx(firsts, abs=1)
    assert (prepared.design.folds.method, prepared.design.folds.time) == ("time", "when")


@pytest.mark.parametrize("frame", [tastes(), baskets()], ids=["ratings", "baskets"])
@pytest.mark.parametrize("text", ["evaluate.holdout = 0.2", 'evaluate.method = "time"'])
def test_no_fit_or_tuning_sees_a_test_pair_or_a_later_event(lab, monkeypatch, frame, text):
    text += "\nmodels.weighted_ease.grid = { l2 = [50, 500], trend = [0, 1] }"
    prepared, seen, fit = lab.prepare(frame, text), [], fitting.fit

    def spy(ratings, *arguments, **options):
        seen.append(ratings)
        return fit(ratings, *arguments, **options)

    monkeypatch.setattr(training, "fit", spy)
    monkeypatch.setattr("tenfold.problems.recommendation.evaluation.fit", spy)
    tested, rank = [], training.rank
    monkeypatch.setattr(training, "rank", lambda *a, **k: tested.append(a[2]) or rank(*a, **k))
    for split in {split.protocol: split for split in prepared.design.splits}.values():
        seen.clear(), tested.clear()
        problem.score_split(prepared, lab.plans(prepared, text)["weighted_ease"], split)
        sides = sides_of(prepared, split)
        assert len(seen) >= 3 and tested
        for pairs in seen + tested:
            assert not np.isin(pairs.place, sides.test.place).any()
            assert not sides.forward or pairs.moments.max() < sides.test.moments.min()
        assert not sides.forward or seen[0].moments.max() < tested[0].moments.min()


def test_with_times_the_ranker_is_chosen_on_later_events(lab):
    design = lab.prepare(tastes()).design
    assert [(role.metric, role.protocol) for role in design.roles] == [
        ("rmse", "cv"),
        ("liked_ndcg@10", "forward"),
    ]
    assert [split.protocol for split in design.splits] == ["cv"] * 5 + ["forward"] * 5
    assert design.folds.time == "time" and 'evaluate.method = "random"' in design.folds.sentence
    for design in (
        lab.prepare(tastes(), 'evaluate.method = "random"').design,
        lab.prepare(tastes().drop(columns="time")).design,
    ):
        assert (design.roles[-1].protocol, design.folds.time, design.notes) == ("cv", None, [])


@pytest.mark.parametrize(
    ("metric", "chosen_by"),
    [("mae", "mae liked_ndcg@10"), ("ndcg@10", "rmse ndcg@10"), ("r2", "rmse liked_ndcg@10")],
)
def test_a_named_metric_chooses_for_its_role_or_is_said_to_be_unused(lab, metric, chosen_by):
    design = lab.prepare(tastes(), f'evaluate.metric = "{metric}"').design
    assert [role.metric for role in design.roles] == chosen_by.split()
    assert len(design.notes) == (metric not in chosen_by)


@pytest.mark.parametrize("times", [lambda frame: frame["user"], lambda frame: frame["user"] * 0])
def test_with_too_few_returning_users_the_random_folds_stay_and_say_why(lab, times):
    design = lab.prepare(tastes().assign(time=lambda frame: 1_500_000_000 + times(frame))).design
    assert design.roles[-1].protocol == "cv" and "too few users come back" in design.notes[0]


def test_the_forward_test_is_kept_when_a_few_users_fewer_return(lab):
    full, fewer = lab.prepare(tastes()), tastes().query("user < 35")
    assert not Details.of(lab.prepare(fewer).design).windows
    kept = lab.prepare(fewer, current=full)
    assert (
        Details.of(kept.design).windows and lab.prepare(fewer, current=kept).digest == kept.digest
    )


def test_trend_is_taken_up_where_fashion_rules_and_only_for_the_future(lab):
    random, moment = np.random.default_rng(0), np.arange(9_000)
    item = (moment / 60 + random.normal(0, 12, len(moment))).astype(int) + 50
    frame = pd.DataFrame({"user": random.integers(600, size=len(moment)), "item": item})
    prepared = lab.prepare(frame.assign(time=1_500_000_000 + moment))
    ratings, plan = load_ratings(prepared), lab.plans(prepared)["weighted_ease"]
    assert training.choose_params(ratings, plan, "ranker", forward=True)["trend"] == 1
    assert "trend" not in training.choose_params(ratings, plan, "ranker", forward=False)


def test_quantities_and_repeats_are_weights_and_a_return_cancels_a_purchase(lab):
    frame = pd.DataFrame(
        [("a", "x", 2, 1), ("a", "x", 3, 9), ("a", "y", 1, 2), ("a", "y", -1, 3),
         ("b", "x", None, 4), ("b", "y", 4, 5), ("b", "y", -1, 8), ("b", "z", 0, 6)],
        columns=["user", "item", "quantity", "time"],
    )  # fmt: skip
    ratings = load_ratings(lab.prepare(frame.assign(time=1_500_000_000 + frame["time"])))
    assert (ratings.weight.tolist(), (ratings.time % 10).tolist()) == ([5, 1, 3], [9, 4, 5])
    early = ratings.during(-np.inf, 1_500_000_005)
    assert (early.weight.tolist(), (early.time % 10).tolist()) == ([2, 1], [1, 4])


def test_allowing_repeats_foresees_the_next_baskets(lab):
    found = []
    for text in ("", "recommend.repeats = true"):
        prepared = lab.prepare(baskets(), text)
        plan = lab.plans(prepared, text)["popular"]
        found.append(lab.scores(prepared, plan, "forward")["ndcg@10"])
    assert found[1] > 0.2 > 0.1 > found[0]


def test_counts_in_the_rating_column_are_amounts_and_not_a_scale(lab):
    plays = np.random.default_rng(0).zipf(1.6, len(tastes())).clip(max=5_000)
    ratings = load_ratings(lab.prepare(tastes().assign(rating=plays)))
    assert ratings.had().liked().all() and ratings.had().weight.max() == plays.max()


def test_a_raters_tags_are_side_data_only_where_their_pair_is_in_training(lab):
    frame = tastes()[:600].assign(tags=lambda frame: np.where(frame["rating"] > 3, "good", "bad"))
    prepared = lab.prepare(frame)
    sides = sides_of(prepared, prepared.design.splits[0])
    assert sorted(sides.train.interactions.item_side["pair"]) == sides.train.place.tolist()


def test_the_defaults_follow_from_the_size_alone(lab):
    design = lab.prepare(tastes()).design
    sizes = {"users": 70_000, "items": 30_000, "crowd": 9_000.0}
    steps = {"neighbour_steps": {"user_knn": 10**11, "item_knn": 10**9}}
    large = msgspec.structs.replace(design, rows=10**7, details=design.details | sizes | steps)
    plans = {plan.name: plan for plan in problem.plan(large, lab.settings(""))}
    assert "user_knn" not in plans and "user_knn was left out" in plans["bias"].note
    assert plans["factors"].params["sweeps"] == 40 and "40 `sweeps`" in plans["factors"].note
    assert "10,240 most popular" in plans["weighted_ease"].note
    assert "4,096 most popular" in plans["ease"].note
    assert plans["weighted_ease"].grid == {"trend": [0.5]}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("models.factors = {}", "needs ratings"),
        ("models.weighted_ease.params.trend = -1", "`trend` must be"),
        ("models.weighted_ease.params.memory_mb = 'a'", "`memory_mb` must be"),
        ("models.factor = {}", "no recommender called"),
    ],
)
def test_a_mistake_in_a_model_is_named(lab, text, words):
    with pytest.raises(ConfigError, match=words):
        lab.plans(lab.prepare(tastes()[["user", "item"]][:300]), text)
