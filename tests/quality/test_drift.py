import numpy as np
import pytest
from workbench import customers

DRIFTS = {
    "drift_lost_columns": (lambda frame: frame.drop(columns="age"), "error"),
    "drift_changed_types": (lambda frame: frame.assign(age=frame["plan"]), "error"),
    "drift_new_columns": (lambda frame: frame.assign(extra=frame["age"] % 7), "warning"),
    "drift_row_count": (lambda frame: frame[:500], "warning"),
    "drift_new_categories": (lambda f: f.assign(plan=["gold", *f["plan"][1:]]), "warning"),
    "drift_missing_share": (lambda frame: frame.assign(age=frame["age"][::2]), "warning"),
    "drift_distribution": (lambda frame: frame.assign(spend=frame["spend"] + 0.6), "warning"),
}


@pytest.mark.parametrize("check", DRIFTS)
def test_drift_is_found(checker, check):
    change, severity = DRIFTS[check]
    before = checker.validated(customers(2_000))
    found = checker.findings(change(customers(2_000, seed=1)), reference=before)
    assert {name: each.severity for name, each in found.items()} == {check: severity}


@pytest.mark.parametrize("rows", [60, 3_000])
def test_drift_is_quiet_on_resamples(checker, rows):
    random = np.random.default_rng(0)
    whole = customers(9_000).assign(
        town=[f"t{n}" for n in random.zipf(1.8, 9_000) % 300],
        rare=np.where(random.random(9_000) < 0.2, np.nan, random.lognormal(size=9_000)),
    )
    last = None
    for seed in range(6):
        last = checker.validated(
            whole.sample(rows, replace=True, random_state=seed), reference=last
        )
        assert [each for each in last.about.findings if each.check.startswith("drift")] == []


@pytest.mark.parametrize("name", ["order_id", "ORDERID", "Order No", "ref"])
def test_an_identifier_does_not_drift(checker, cases, name):
    first, second = (
        (cases / "drift-alarm-on-identifier" / file).read_text().replace("order_id", name)
        for file in ("first.csv", "second.csv")
    )
    before = checker.validated(first, 'target = "late"')
    assert checker.findings(second, 'target = "late"', reference=before) == {}
    kept = f'target = "late"\nprepare.keep = ["{name}"]'
    assert checker.findings(second, kept, reference=before)["drift_distribution"].column == name


def test_a_source_that_shrinks_by_half_fails_unless_its_selection_changed(checker):
    before = checker.validated(customers(), selection="query")
    assert checker.validated(customers(160), reference=before, selection="query").passed
    found = checker.findings(customers(140), reference=before, selection="query")
    assert found["shrunken"].severity == "error"
    assert checker.validated(customers(140), reference=before, selection="other").passed
