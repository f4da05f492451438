import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from modelling import build
from workbench import customers

from tenfold.config.modelling import Costs, DecisionSettings
from tenfold.errors import ConfigError
from tenfold.problems.classification.thresholds import Ranking

LOGISTIC = "models.logistic = {}\nevaluate.folds = 3\n"


@given(st.integers(0, 9_999), st.floats(0.05, 1))
def test_each_rule_is_met_by_the_best_threshold(seed, aim):
    random = np.random.default_rng(seed)
    scores, weights = random.integers(0, 11, 40) / 10, random.uniform(0.1, 2, 40)
    own = np.r_[True, random.random(39) < scores[1:]]
    ranking, options = Ranking.of(scores, own, weights), [scores >= t for t in [*scores, 2]]

    def flagged(**rule):
        return scores >= ranking.threshold(DecisionSettings("yes", **rule))

    def hits(rows):
        return weights @ (rows & own)

    def cost(rows):
        return weights @ (rows & ~own) + 9 * aim * weights @ (own & ~rows)

    enough = [rows for rows in options if hits(rows) >= (aim - 1e-9) * hits(own)]
    assert flagged(recall=aim).sum() == min(map(sum, enough))
    few = [rows for rows in options if weights @ rows <= (aim + 1e-9) * weights.sum()]
    assert flagged(share=aim).sum() == max(map(sum, few))
    assert cost(flagged(costs=Costs(1, 9 * aim))) == pytest.approx(min(map(cost, options)))
    if precise := [r for r in options if r.any() and hits(r) >= (aim - 1e-9) * (weights @ r)]:
        assert hits(flagged(precision=aim)) == pytest.approx(max(map(hits, precise)))


def test_a_decision_holds_on_new_rows_and_refits_nothing(tmp_path):
    frame, new = customers(3_000, noise=2), customers(10_000, seed=1, noise=2)
    plain = build(tmp_path, frame, LOGISTIC).predictor().predict(new)
    models = build(tmp_path, frame, LOGISTIC + 'decision = { class = "leave", recall = 0.9 }')
    assert all(each.trained.reused and each.evaluated.reused for each in models.candidates.values())
    found, leavers = models.predictor().predict(new), new["label"] == "leave"
    assert (found["prediction"][leavers] == "leave").mean() == pytest.approx(0.9, abs=0.025)
    assert (plain["prediction"][leavers] == "leave").mean() < 0.8
    assert found["p_leave"].equals(plain["p_leave"])
    lift = models.selected.table("lift")["lift"]
    assert lift.iloc[1] > 1.5
    assert lift.iloc[-1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        ('class = "leav", recall = 0.8', "Did you mean 'leave'"),
        ('class = "leave"', "give one of"),
        ('class = "leave", recall = 0.8, share = 0.1', "give one of"),
    ],
)
def test_a_mistaken_decision_says_why(tmp_path, decision, message):
    with pytest.raises(ConfigError, match=message):
        build(tmp_path, customers(60), f"{LOGISTIC}decision = {{ {decision} }}")


def test_the_report_states_the_rule_in_readable_names(bench):
    names = 'class_names.leave = "<b>lost</b>"\nevaluate.holdout = 0.3\n'
    bench.configure(LOGISTIC + names + 'decision = { class = "leave", share = 0.1 }')
    page = (bench.root / bench.feed(customers())["report"]).read_text()
    for words in ("Flags 10.0% of rows as &lt;b&gt;lost", "Class leave means", "Lift", "relies on"):
        assert words in page
    flagged = bench.cli("predict", "d", "data.csv").table["prediction"] == "leave"
    assert flagged.mean() == pytest.approx(0.1, abs=0.03)
