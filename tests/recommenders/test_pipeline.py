import json
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from workbench import tastes, with_shuffled

from tenfold.config.project import open_project
from tenfold.serving.recommender import RunRecommender


def configure(bench, extra=""):
    bench.write("tenfold.toml", f'[datasets.d]\npath = "data.csv"\n{extra}\n')


def test_a_repeated_pair_is_reported_and_keeps_its_latest_rating(bench, cases):
    run = bench.run(cases / "duplicate-ratings/ratings.csv", "--model", "bias")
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
    configure(bench, "evaluate.folds = 2")
    frame = tastes()[["user", "item", "rating"]].assign(
        title=lambda frame: "=Film " + frame["item"].astype(str)
    )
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
    assert (
        "Film"
        in bench.cli("recommend", "d", "--user", 3, "--by-rating", "--explain").table["because"][0]
    )
    bench.write("mine.csv", "=Film 1\n=Film 2\n=Film 1\n")
    assert len(bench.cli("recommend", "d", "--ratings", "mine.csv").table) == 10
    bench.write("mine.csv", "item,rating\n1,55\n")
    assert "line 2" in bench.cli("recommend", "d", "--ratings", "mine.csv").err
    assert "is the input" in bench.cli("recommend", "d", "--all", "-o", "data.csv").err
    script = (
        "import sys; from tenfold.cli import main; main(['recommend', 'd', '--user', '3']);"
        "main(['similar', 'd', '--item', '=film 3']);"
        "sys.exit(bool({'prefect', 'great_expectations', 'sklearn', 'numba'} & set(sys.modules)))"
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


def test_a_film_that_everyone_disliked_is_on_nobodys_list(bench, cases):
    bench.run(cases / "disliked-item-tops-list/films.csv")
    for words in ([], ["--model", "popular"], ["--model", "ease"]):
        assert "dud" not in set(
            bench.cli("recommend", "films", "--user", 1, "-n", 3, *words).table["item"]
        )
    assert "dud" not in set(bench.cli("recommend", "films", "--user", "nobody").table["item"])


def test_among_ones_and_zeros_zero_is_has_not(bench, cases):
    path = cases / "zero-means-not-bought/bought.csv"
    run = bench.run(path)
    assert run.score("popular", "ndcg@10") < 0.95
    lacks = set(pd.read_csv(path).query("user == 1 and rating == 0")["item"])
    listed = bench.cli("recommend", "bought", "--user", 1, "-n", 50).table["item"]
    assert set(listed) == lacks


def test_a_shops_invoice_lines_are_added_and_give_lists(bench, cases):
    path = bench.write("till.csv", (cases / "purchase-log-item-column/till.csv").read_text())
    assert bench.cli("add", path, "--kind", "ratings").status == 0
    bench.run("till")
    has = set(pd.read_csv(path).query("CustomerID == 501")["StockCode"])
    new, again = (
        bench.cli("recommend", "till", "--user", 501, *words).table for words in ([], ["--repeats"])
    )
    assert len(new) == 10 and not has & set(new["item"])
    assert again["item"].isin(has).tolist() == (again["source"] == "repeat").tolist()
    assert again["source"][0] == "repeat"


@pytest.mark.parametrize(
    ("file", "user", "read"),
    [
        ("ids-with-and-without-point-zero/orders.csv", 101, pd.read_csv),
        ("parquet-decimal-ids/ratings.parquet", 410000000000000003, pd.read_parquet),
    ],
)
def test_an_id_is_one_user_however_it_was_stored(bench, cases, file, user, read):
    name, rows = bench.run(cases / file, "--model", "item_knn")["name"], read(cases / file)
    assert bench.cli("recommend", name, "--all").table["user"].nunique() == 24
    has = set(rows[rows.iloc[:, 0] == user].iloc[:, 1].astype(str))
    lists = bench.cli("recommend", name, "--user", user).table
    assert set(lists["user"]) == {user} and has and not has & set(lists["item"].astype(str))


def test_strangers_filters_dislikes_and_threads(bench):
    configure(bench, "models.item_knn.params.k = 2\nmodels.weighted_ease.params.l2 = 100")
    frame = tastes()
    run = bench.feed(frame)
    assert (run["folds"]["time"], run["winners"][1]["protocol"]) == ("time", "forward")
    model = RunRecommender.current(open_project(bench.root), "d")
    model.warm_up()

    age = (frame["time"].max() - frame["time"]) / (frame["time"].max() - frame["time"].min())
    lately = (0.5 ** (10 * age) * (frame["rating"] >= 4)).groupby(frame["item"]).sum()
    lists = model.recommend(["nobody", 3], n=5)
    assert lists["item"][:5].astype(int).tolist() == lately.nlargest(5).index.tolist()
    assert lists["source"].tolist() == ["popular"] * 5 + ["personal"] * 5

    long = model.recommend(3, n=100, model="item_knn")
    assert long["source"].is_monotonic_increasing and long["source"].nunique() == 2
    assert long["rank"].tolist() == list(range(1, 101)) and long["item"].is_unique
    assert not long["item"].astype(int).isin(frame.query("user == 3")["item"]).any()

    hated, loved = (
        model.recommend_for(pd.DataFrame({"item": [1, 2, 3], "rating": stars})) for stars in (1, 5)
    )
    assert len(hated) == len(loved) == 10 and set(hated["item"]) != set(loved["item"])
    assert set(model.recommend_for(pd.DataFrame({"item": ["?"]}))["source"]) == {"popular"}

    bench.write("stock.csv", "item\n" + "\n".join(map(str, range(40))))
    bench.write("banned.txt", "\n".join(map(str, range(10))))
    bench.write("none.txt", "")
    words = "recommend", "d", "--all", "--only", "stock.csv", "--exclude"
    filtered = bench.cli(*words, "banned.txt").table
    assert (
        filtered["item"].between(10, 39).all() and len(filtered) == 10 * filtered["user"].nunique()
    )
    assert bench.cli(*words, "none.txt").table["item"].min() == 0

    everyone = model.recommend()
    with ThreadPoolExecutor(4) as pool:
        apart = pd.concat(
            pool.map(model.recommend, everyone["user"].unique()[:20]), ignore_index=True
        )
    assert apart.equals(everyone[:200])


def test_a_run_of_format_1_keeps_its_lists_and_gives_way_to_a_new_one(bench, cases):
    with zipfile.ZipFile(cases.parent / "store-format-1.zip") as archive:
        archive.extractall(bench.root)
    old = bench.cli("recommend", "r", "--all").table
    assert list(old) == ["user", "rank", "item", "score"]
    assert set(bench.cli("recommend", "r", "--user", "nobody").table["source"]) == {"popular"}
    assert bench.run("r")["winners"][1]["metric"] == "liked_ndcg@10"
    assert bench.cli("rollback", "r").status == 0
    assert bench.cli("recommend", "r", "--all").table.equals(old)


def test_damaged_ratings_leave_the_current_model_in_use(bench):
    configure(bench, "models.item_knn.params.k = 40\nevaluate.folds = 2")
    bench.feed(tastes()[:5_000])
    grown = bench.feed(tastes()[:5_400])
    assert (grown["live"]["rows"], grown["live"]["short"]) == (400, False)
    bench.feed(with_shuffled(tastes()[:5_400], "rating"), expect=3)
    assert bench.current() == grown["run"]
