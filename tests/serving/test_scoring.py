"""`predict`'s checks, and `score`."""

import pandas as pd
import pytest
from workbench import customers, tastes

import tenfold

SCORE = 'score = { path = "incoming.csv", output = "scores/out.parquet", settle = "0s" }'


def batch(rows=200, seed=4):
    frame = customers(rows, seed).drop(columns="label")
    return frame.assign(customer_id=[f"c{seed}-{n}" for n in range(rows)])


@pytest.fixture
def first(bench):
    bench.configure(f"models.logistic = {{}}\nevaluate.folds = 3\n{SCORE}")
    return bench.feed(customers().assign(customer_id=[f"c{n}" for n in range(300)]))


def test_a_gross_fault_writes_nothing_and_milder_drift_warns(bench, first):
    bench.write("new.csv", batch().assign(spend=lambda f: f["spend"] * 60))
    for words in ([], ["-o", "out.csv"]):
        reply = bench.cli("predict", "d", "new.csv", *words)
        assert (reply.status, reply.out, "'spend'" in reply.err) == (1, "", True)
    assert not (bench.root / "out.csv").exists()
    assert len(bench.cli("predict", "d", "new.csv", "--no-check").table) == 200
    bench.write("new.csv", batch().assign(spend=lambda f: f["spend"] + 0.9))
    reply = bench.cli("predict", "d", "new.csv")
    assert (reply.status, "mean predicted probability" in reply.err) == (0, True)


def test_churn_passes_whole_and_in_part_and_fails_in_other_units(bench, real_data):
    old, new = (pd.read_csv(real_data / f"retraining/churn-{n}.csv") for n in ("old", "unseen"))
    tenfold.run("churn", bench.root, data=old, target="churn", folds=3, models=["blend"])
    minutes = new["total_day_minutes"]
    for rows, status in [
        (new, 0),
        (new[new["state"] == new["state"].mode()[0]], 0),
        (new[:1], 0),
        (new.assign(total_day_minutes=minutes * 60), 1),
        (new.assign(total_day_minutes=None), 1),
    ]:
        reply = bench.cli("predict", "churn", bench.write("new.csv", rows))
        assert reply.status == status, reply.err
        assert not status or "total_day_minutes" in reply.err


def test_score_follows_the_input_and_the_model_and_keeps_the_last_good_output(
    bench, first, monkeypatch
):
    alerts, output = [], bench.root / "scores/out.parquet"
    monkeypatch.setattr(
        "tenfold.pipeline.notification.send_alert", lambda _, text: alerts.append(text) or True
    )

    def score(*words, expect=0):
        reply = bench.cli("score", "d", "--json", *words)
        assert reply.status == expect, reply.err
        return reply.json

    bench.write("incoming.csv", batch())
    assert score()["rows"] == 200
    table = pd.read_parquet(output)
    assert table["customer_id"].tolist() == batch()["customer_id"].tolist()
    assert set(table["model_run"]) == {first["run"]}
    assert score()["unchanged"]
    second = bench.feed(customers(400).assign(customer_id=[f"n{n}" for n in range(400)]))
    assert score()["run"] == second["run"]
    good = output.read_bytes()

    bench.write("incoming.csv", batch().assign(visits=None))
    assert [score(expect=1)["unchanged"] for _ in range(2)] == [False, True]
    page = (bench.root / "reports/index.html").read_text()
    assert ("A batch was refused" in page, "visits" in page) == (True, True)
    bench.write("incoming.csv", batch()[:0])
    score(expect=1)
    (bench.root / "incoming.csv").unlink()
    assert "incoming.csv" in score(expect=2)["reasons"][0]
    score(expect=2)
    assert (output.read_bytes(), len(alerts)) == (good, 3)

    bench.write("incoming.csv", batch().assign(visits=None))
    assert score("--no-check")["output"] == "scores/out.parquet"
    output.unlink()
    assert not score("--no-check")["unchanged"]
    assert bench.cli("prune", "--keep", 1).status == 0
    kept = sorted(path.name[:4] for path in bench.root.glob("data/processed/d/batches/0*"))
    assert kept == ["0007", "0007"]


def test_score_writes_everyones_lists(bench):
    ratings = tastes(40, 30)
    bench.write("r.csv", ratings)
    entry = 'path = "r.csv"\nmodels.item_knn = {}\nevaluate.folds = 2'
    entry += '\nscore = { output = "lists.csv", n = 3 }'
    bench.write("tenfold.toml", f"[datasets.r]\n{entry}\n")
    run = bench.run()
    assert bench.cli("score", "r").status == 0
    lists = pd.read_csv(bench.root / "lists.csv")
    assert set(lists["user"]) == set(ratings["user"])
    assert (lists["rank"].max(), set(lists["model_run"])) == (3, {run["run"]})


def test_an_output_that_is_an_input_is_refused(bench, first):
    bench.configure('models.logistic = {}\nscore = { path = "incoming.csv", output = "data.csv" }')
    bench.write("incoming.csv", batch())
    assert "input of a data set" in bench.cli("score", "d").err
