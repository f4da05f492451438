"""Live scores, as the operator learns of them."""

import numpy as np
import pandas as pd
from workbench import customers


def test_a_model_that_falls_short_is_alerted_and_shown_even_if_the_run_is_held(bench, monkeypatch):
    alerts = []
    monkeypatch.setattr(
        "tenfold.pipeline.notification.send_alert", lambda _, text: alerts.append(text) or True
    )
    bench.configure("models.logistic = {}\nevaluate.folds = 3")
    first = bench.feed(customers(400))
    known = pd.concat([customers(400), customers(200, seed=1)])
    second = bench.feed(known)
    assert first["live"] is None
    assert (second["live"]["rows"], second["live"]["short"], alerts) == (200, False, [])
    assert second["live"]["low"] < first["winners"][0]["score"] < second["live"]["high"]

    swapped = customers(300, seed=2).assign(
        label=lambda f: np.where(f["label"] == "stay", "leave", "stay")
    )
    held = bench.feed(pd.concat([known, swapped]), expect=3)
    assert (held["live"]["rows"], held["live"]["short"]) == (300, True)
    bench.run(expect=3)
    [alert] = alerts
    assert held["live"]["sentence"] in alert
    index = (bench.root / "reports/index.html").read_text()
    assert all(
        part in index
        for part in ("Held", "The model falls short", second["run"], "<code>tenfold promote")
    )
    assert "`" not in index + (bench.root / held["report"]).read_text()


def test_the_index_tells_of_rollbacks_and_of_removed_and_new_data_sets(bench):
    bench.configure("models.c45 = {}\nevaluate.folds = 3")
    bench.feed(customers())
    bench.feed(customers(350))
    bench.cli("rollback", "d")
    index = bench.root / "reports/index.html"
    assert "Rolled back to run 1" in index.read_text()
    (bench.root / "data.csv").unlink()
    bench.run(expect=2)
    assert "Nothing needs attention" not in index.read_text()
    bench.write("tenfold.toml", '[datasets.later]\npath = "later.csv"\n')
    bench.cli("report")
    page = index.read_text()
    assert all(part in page for part in ("Nothing needs attention", "Removed from", "Not run yet"))
