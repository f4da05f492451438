import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from workbench import tastes, with_shuffled

import tenfold


def configure(bench, extra=""):
    bench.write("tenfold.toml", f'[datasets.d]\npath = "data.csv"\n{extra}\n')


def test_movielens_meets_its_targets_on_its_own_splits(bench, real_data):
    run = bench.run(real_data / "ml-100k")
    assert run.score("item_knn", "rmse") <= 0.910
    assert run.score("ease", "ndcg@10") >= 0.474
    assert run.score("user_knn", "ndcg@10") == pytest.approx(0.429, abs=0.001)
    assert run.score("popular", "ndcg@10") == pytest.approx(0.251, abs=0.001)


def test_bookmarks_rank_far_better_than_popularity(bench, real_data):
    run = bench.run(real_data / "delicious/user_bookmark_pairs.txt", "--model", "item_knn")
    assert run.score("item_knn", "ndcg@10") >= 0.125 > 10 * run.score("popular", "ndcg@10")


def test_the_scores_follow_from_the_stored_predictions(bench):
    configure(bench, "models.item_knn = {}\nevaluate = { holdout = 0.3, training = true }")
    run = bench.feed(tastes())
    table = bench.stored(run, "evaluate", "predictions", "item_knn").query("protocol == 'cv'")
    assert sorted(table["row"]) == list(range(len(tastes())))
    squared = (table["actual"] - table["predicted"]) ** 2
    assert run.score("item_knn", "rmse") == pytest.approx(
        (squared.groupby(table["fold"]).mean() ** 0.5).mean()
    )

    def ndcg(ranks):
        ideal = sum(1 / np.log2(place + 2) for place in range(min(10, len(ranks))))
        return sum(1 / np.log2(float(rank) + 1) for rank in ranks.dropna()) / ideal

    users = table.groupby(["fold", "user"], observed=True)["rank"]
    for metric, score in (("ndcg@10", ndcg), ("recall@10", lambda ranks: ranks.notna().mean())):
        assert run.score("item_knn", metric) == pytest.approx(
            users.apply(score).groupby("fold").mean().mean()
        )
    assert run.score("bias", "rmse", "train") < run.score("bias", "rmse", "holdout")


def test_a_split_by_time_tests_only_later_pairs(bench):
    configure(bench, 'models.ease = {}\nevaluate = { time = "when", folds = 2 }')
    table = bench.stored(
        bench.feed(tastes().rename(columns={"time": "when"})), "evaluate", "predictions", "ease"
    )
    assert table.groupby("fold")["row"].min().tolist() == pytest.approx(
        [len(tastes()) * n / 3 for n in (1, 2)], abs=1
    )


def test_a_repeated_pair_is_reported_and_keeps_its_latest_rating(bench, cases):
    run = bench.run(cases / "duplicate-ratings/ratings.csv")
    [found] = run["failed_checks"]
    assert (found["severity"], found["samples"]) == ("warning", "lines 2 and 6: (1, 10)")
    table = bench.stored(run, "evaluate", "predictions", "bias")
    assert table.query("user == '1' and item == '10'")["actual"].tolist() == [5]


def test_a_user_is_found_by_id_and_an_unknown_one_is_named(bench, cases):
    bench.run(cases / "id-type-mismatch/ratings.csv")
    assert bench.cli("recommend", "ratings", "--user", 70).table["item"].tolist() == [900]
    reply = bench.cli("recommend", "ratings", "--user", 0)
    assert (reply.status, "unknown user" in reply.err) == (0, True)


def test_the_critics_example_gives_the_books_figures(bench):
    bench.cli("init")
    bench.run("critics")
    found = bench.cli("recommend", "critics", "--user", "Toby", "--model", "user_knn").table
    assert found["score"].tolist() == pytest.approx(
        [3.3856740061121022, 2.8132359267203459, 2.3460656698130458], abs=1e-12
    )
    near = bench.cli("similar", "critics", "--user", "Toby", "--similarity", "pearson", "--json")
    assert near.json["users"][0] == {
        "rank": 1,
        "user": "Lisa Rose",
        "similarity": pytest.approx(0.991241),
    }


def test_lists_for_one_user_everyone_and_a_newcomer(bench):
    configure(bench)
    frame = tastes().assign(title=lambda frame: "=Film " + frame["item"].astype(str))
    bench.feed(frame)
    bench.write(
        "mine.csv",
        frame.query("user == 3")[["title", "rating"]].to_csv(index=False, sep=";") + "Unheard;3\n",
    )
    for model in ("ease", "item_knn", "popular"):
        words = "recommend", "d", "--model", model, "-n", 4
        one = bench.cli(*words, "--user", 3, "--explain").table
        assert one["title"].tolist() == [f"'=Film {item}" for item in one["item"]]
        assert one["because"].str.contains("Film").all() == (model != "popular")
        assert bench.cli(*words, "--all", "-o", "all.parquet").status == 0
        everyone = pd.read_parquet(bench.root / "all.parquet").astype({"user": int, "item": int})
        assert everyone.query("user == 3")["item"].tolist() == one["item"].tolist()
        assert everyone.merge(frame, on=["user", "item"]).empty
        newcomer = bench.cli(*words, "--ratings", "mine.csv")
        assert (newcomer.table["item"].tolist(), "Unheard" in newcomer.err) == (
            one["item"].tolist(),
            True,
        )
    assert (
        bench.cli("recommend", "d", "--user", 3, "--by-rating").table["score"].between(2, 5).all()
    )
    assert (
        "user "
        in bench.cli("recommend", "d", "--user", 3, "--model", "user_knn", "--explain").table[
            "because"
        ][0]
    )
    bench.write("mine.csv", "=Film 1\n=Film 2\n=Film 1\n")
    assert len(bench.cli("recommend", "d", "--ratings", "mine.csv").table) == 10
    bench.write("mine.csv", "item,rating\n1,55\n")
    assert "line 2" in bench.cli("recommend", "d", "--ratings", "mine.csv").err
    assert "is the input" in bench.cli("recommend", "d", "--all", "-o", "data.csv").err
    script = (
        "import sys; from tenfold.cli import main; main(['recommend', 'd', '--user', '3']);"
        "main(['similar', 'd', '--item', '=film 3']);"
        "sys.exit(bool({'prefect', 'great_expectations', 'sklearn'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=bench.root, capture_output=True)
    assert (done.returncode, done.stderr, done.stdout.count(b"Film")) == (0, b"", 20)


def test_one_persons_export_is_explored_by_tag(bench):
    tags = {"a": "bread food", "b": "bread food", "c": "bread maths", "d": "maths"}
    bench.write("mine.json", json.dumps([{"href": url, "tags": own} for url, own in tags.items()]))
    bench.run("mine.json", command="check")
    found = bench.cli("similar", "mine", "--tag", "Bread", "--json").json
    assert [(row["tag"], row["similarity"]) for row in found["tags"]] == [
        ("food", 2 / 3),
        ("maths", 1 / 4),
    ]
    assert [row["item"] for row in found["links"]] == ["a", "b", "c"]
    assert "needs more users" in bench.run("mine.json", expect=2).why


ORDINARY = {
    "appended": lambda night: tastes()[: 5_000 + 400 * night],
    "a moving window": lambda night: tastes()[400 * night : 5_000 + 400 * night],
    "windows with no pair in common": lambda night: tastes(600)[
        3_500 * night : 3_500 * (night + 1)
    ],
    "ids that lose their .0": lambda night: tastes().astype({"user": float if night % 2 else int}),
    "a fresh sample": lambda night: tastes().sample(5_000, random_state=night),
}


@pytest.mark.parametrize("change", ORDINARY)
def test_ordinary_new_ratings_are_promoted(bench, change):
    configure(bench, "models.item_knn.params.k = 40")
    for night in range(4):
        assert bench.feed(ORDINARY[change](night))["run"] == bench.current()


CORRUPTED = {
    "ratings shuffled": lambda frame: with_shuffled(frame, "rating"),
    "a fifth shuffled": lambda frame: with_shuffled(frame, "rating", 0.2),
    "the scale reversed": lambda frame: frame.assign(rating=6 - frame["rating"]),
    "zeros appended": lambda frame: pd.concat(
        [frame, frame[:700].assign(user=frame["user"] + 999, rating=0)]
    ),
    "items renumbered": lambda frame: frame.assign(item=(frame["item"] * 37 + 11) % 150),
}


@pytest.mark.parametrize("change", CORRUPTED)
def test_corrupted_ratings_are_held(bench, change):
    configure(bench, "models.item_knn.params.k = 40")
    good = bench.feed(tastes())
    bench.feed(CORRUPTED[change](tastes()), expect=3)
    assert bench.current() == good["run"]


def test_months_of_movielens_are_promoted(bench, real_data):
    configure(bench, "models.item_knn.params.k = 40\nevaluate.folds = 3")
    frame = tenfold.read(real_data / "ml-100k").drop(columns=["title", "rating"])
    for _, month in frame.groupby(frame["time"].dt.to_period("M")):
        assert bench.feed(month)["run"] == bench.current()
    renumbered = month.assign(
        item=month["item"].cat.rename_categories(lambda id: str(int(id) * 37 % 1_693))
    )
    assert "other items" in bench.feed(renumbered, expect=3).why
