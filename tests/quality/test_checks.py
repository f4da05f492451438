from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from workbench import customers


def findings(bench, frame, settings="", expect=0):
    bench.configure(settings)
    bench.write("data.csv", frame)
    outcome = bench.run(command="check", expect=expect)
    return {found["check"]: found for found in outcome["failed_checks"]}


def with_value(column, value):
    frame = customers().astype({column: object})
    frame.loc[10, column] = value
    return frame


# The data, the exit status, and what the finding must mention.
FAULTS = {
    "single_class": (customers().assign(label="stay"), 1, "'stay'"),
    "unlabelled_rows": (with_value("label", None), 0, "line 12"),
    "rare_classes": (with_value("label", "pause"), 0, "line 12: 'pause'"),
    "class_spellings": (with_value("label", "Stay"), 1, "line 12: 'Stay'"),
    "spellings": (with_value("plan", "PRO"), 0, "line 12: 'PRO'"),
    "infinities": (with_value("spend", np.inf), 1, "line 12: 'inf'"),
    "stray_words": (with_value("age", "forty"), 1, "line 12: 'forty'"),
    "empty_columns": (customers().assign(note=None), 0, "'note'"),
    "constant_columns": (customers().assign(shop=1), 0, "'shop'"),
    "target_leak": (customers().assign(fee=lambda f: (f["label"] == "leave") * 9), 0, "'fee'"),
    "duplicates": (customers().iloc[[*range(300), 10]], 0, "lines 12 and 302"),
    "conflicts": (
        pd.concat([with_value("label", "stay"), with_value("label", "leave")[10:11]]),
        0,
        "lines 12 and 302",
    ),
    "future_times": (
        customers().assign(day=["2020-01-01", "2020-01-02"] * 149 + ["2999-01-01"] * 2),
        0,
        "line 300",
    ),
}


def test_clean_data_has_no_finding(bench):
    assert findings(bench, customers()) == {}


@pytest.mark.parametrize("check", FAULTS)
def test_a_default_check_finds_its_fault_and_no_other(bench, check):
    frame, status, mention = FAULTS[check]
    found = findings(bench, frame, expect=status)
    assert set(found) - {"rare_classes"} <= {check}
    assert mention in f"{found[check]['message']} {found[check]['samples']}"


def test_a_default_check_can_be_made_an_error_or_turned_off(bench):
    assert findings(bench, FAULTS["duplicates"][0], 'severity.duplicates = "error"', expect=1)
    assert not findings(bench, FAULTS["duplicates"][0], 'severity.duplicates = "off"')


@pytest.mark.parametrize("name", ["all-missing-class.arff", "empty.arff", "ratings.csv"])
def test_empty_data_fails_and_trains_nothing(bench, cases, name):
    run = bench.run(cases / "validation-passes-on-empty" / name, expect=1)
    assert "train" not in run["stages"]
    assert run["failed_checks"][0]["check"] in ("rows", "labelled_rows")


@pytest.mark.parametrize(
    ("row", "check"),
    [("9,9,55", "rating_scale"), ("9,9,", "missing_ratings"), (",9,3", "missing_ids")],
)
def test_a_bad_rating_fails_with_its_line(bench, row, check):
    rows = "".join(
        f"{user},{item},{1 + user * item % 5}\n" for user in range(5) for item in range(4)
    )
    bench.write("r.csv", f"user,item,rating\n{rows}{row}\n")
    [found] = bench.run("r.csv", expect=1)["failed_checks"]
    assert (found["check"], found["samples"].split(":")[0]) == (check, "line 22")


OWN = {
    'column = "age", min = 18, max = 80': with_value("age", 81),
    'column = "plan", values = ["basic", "plus", "pro"]': with_value("plan", "gold"),
    "column = \"plan\", pattern = '[a-z]+'": with_value("plan", "pro2"),
    'column = "visits", max_missing = 0': with_value("visits", None),
    'column = "age", type = "number"': with_value("age", "old"),
    'expectation = "ExpectColumnValueLengthsToBeBetween", column = "plan", '
    "args = { max_value = 5 }": (with_value("plan", "platinum")),
    'expectation = "expect_column_pair_values_a_to_be_greater_than_b", '
    'args = { column_A = "age", column_B = "spend" }': with_value("spend", 99),
}


@pytest.mark.parametrize("check", OWN)
def test_a_users_check_stores_its_failing_line_and_never_passes_on_nothing(bench, check):
    settings = f"checks = [{{ {check} }}]"
    assert findings(bench, customers(), settings) == {}
    name = next(iter(findings(bench, OWN[check], settings, expect=1)))
    failing = bench.stored(bench.run(command="check", expect=1), "validate", "failing_rows")
    assert failing.query("check == @name")["line"].tolist() == [12]
    assert name in findings(bench, customers()[:0], settings, expect=1)
    renamed = customers().rename(columns=lambda name: name if name == "label" else f"{name}_2")
    assert "no column" in findings(bench, renamed, settings, expect=1)[name]["message"]


def test_unique_row_count_and_freshness_as_warnings(bench):
    checks = 'column = "plan", unique = true', "max_rows = 9", 'column = "day", fresh = "2d"'
    entries = ", ".join(f'{{ {check}, severity = "warning" }}' for check in checks)
    settings = f"checks = [{entries}]"
    days = pd.date_range("2020-01-01", periods=300)
    assert set(findings(bench, customers().assign(day=days), settings)) == {
        "unique",
        "row_count",
        "fresh",
    }
    days = pd.date_range(end=pd.Timestamp.now("UTC").date(), periods=300)
    assert "fresh" not in findings(bench, customers().assign(day=days), settings)


def test_a_word_among_prices_is_found(bench):
    frame = customers().assign(age=lambda frame: ["free", *frame["age"][1:].map("${}".format)])
    assert findings(bench, frame, expect=1)["stray_words"]["samples"] == "line 2: 'free'"


def test_a_quarantined_label_is_no_class(bench):
    bench.configure(
        "models.c45 = {}\nquarantine = 0.01\n"
        'checks = [{ column = "label", values = ["stay", "leave"] }]'
    )
    bench.feed(with_value("label", "oops"))
    assert list(bench.cli("predict", "d", "data.csv").table) == ["prediction", "p_leave", "p_stay"]


def test_a_quarantine_has_a_limit(bench):
    settings = 'quarantine = 0.01\nchecks = [{ column = "age", max = 70 }]'
    assert "too many" in findings(bench, customers(), settings, expect=1)["quarantine"]["message"]


def test_junit_for_a_table_with_no_target(bench):
    bench.write("t.csv", with_value("spend", np.inf).rename(columns={"spend": "<a\x01>"}))
    assert bench.cli("check", "t.csv", "absent.csv", "--junit", "out.xml").status == 2
    suites = ElementTree.parse(bench.root / "out.xml").getroot()
    assert (suites.get("failures"), suites.get("errors")) == ("1", "1")
    assert "line 12" in suites.find(".//failure").text


DRIFTS = {
    "drift_lost_columns": (lambda frame: frame.drop(columns="age"), 1),
    "drift_changed_types": (lambda frame: frame.assign(age=frame["plan"]), 1),
    "drift_new_columns": (lambda frame: frame.assign(extra=frame["age"] % 7), 0),
    "drift_row_count": (lambda frame: frame[:500], 0),
    "drift_new_categories": (lambda frame: frame.assign(plan=["gold", *frame["plan"][1:]]), 0),
    "drift_missing_share": (lambda frame: frame.assign(age=frame["age"][::2]), 0),
    "drift_distribution": (lambda frame: frame.assign(spend=frame["spend"] + 0.6), 0),
}


@pytest.mark.parametrize("check", DRIFTS)
def test_drift_is_found(bench, check):
    change, status = DRIFTS[check]
    findings(bench, customers(2_000))
    assert set(findings(bench, change(customers(2_000, seed=1)), expect=status)) == {check}


@pytest.mark.parametrize("rows", [60, 3_000])
def test_drift_is_quiet_on_resamples(bench, rows):
    random = np.random.default_rng(0)
    whole = customers(9_000).assign(
        town=[f"t{n}" for n in random.zipf(1.8, 9_000) % 300],
        rare=np.where(random.random(9_000) < 0.2, np.nan, random.lognormal(size=9_000)),
    )
    for seed in range(12):
        found = findings(bench, whole.sample(rows, replace=True, random_state=seed))
        assert [check for check in found if check.startswith("drift")] == []
