"""`tenfold check`, and what the checks do to a run."""

import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from workbench import customers


def check(bench, *words, expect=0):
    return bench.run(*words, command="check", expect=expect)


def found(outcome):
    return {each["check"]: each for each in outcome["failed_checks"]}


@pytest.mark.parametrize("name", ["all-missing-class.arff", "empty.arff", "ratings.csv"])
def test_empty_data_fails_and_trains_nothing(bench, cases, name):
    run = bench.run(cases / "validation-passes-on-empty" / name, expect=1)
    assert "train" not in run["stages"]
    assert run["failed_checks"][0]["check"] in ("rows", "labelled_rows")


def test_a_quarantined_label_is_no_class(bench):
    bench.configure(
        "models.c45 = {}\nquarantine = 0.01\n"
        'checks = [{ column = "label", values = ["stay", "leave"] }]'
    )
    bench.feed(customers().assign(label=lambda frame: ["oops", *frame["label"][1:]]))
    assert list(bench.cli("predict", "d", "data.csv").table) == ["prediction", "p_leave", "p_stay"]


def test_junit_for_a_table_with_no_target_and_the_path_of_its_failing_rows(bench):
    path = bench.write("t.csv", customers().assign(**{"<a\x01>": [np.inf, *range(299)]}))
    reply = bench.cli("check", "t.csv", "absent.csv", "--junit", "out.xml")
    suites = ElementTree.parse(bench.root / "out.xml").getroot()
    assert (reply.status, suites.get("failures"), suites.get("errors")) == (2, "1", "1")
    assert "line 2" in suites.find(".//failure").text
    [named] = [word for word in reply.out.split() if word.endswith("failing_rows.parquet")]
    assert pd.read_parquet(bench.root / named)["line"].tolist() == [2]
    assert named in next((bench.root / "reports" / "t").glob("*.html")).read_text()

    before = path.read_bytes()
    assert bench.cli("check", "t.csv", "--junit", "t.csv").status == 2
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("file", "column", "most"), [("duck_decimal", "discount", 0.35), ("float32", "p", 0.3)]
)
def test_a_decimal_right_on_its_limit_passes(bench, cases, file, column, most):
    path = cases / "parquet-from-other-writers" / f"{file}.parquet"
    rules = (
        f'{{ column = "{column}", max = {most} }}, {{ column = "{column}", max = {most - 1e-9} }}'
    )
    bench.write("tenfold.toml", f"[datasets.d]\npath = '{path}'\nchecks = [{rules}]")
    failed = [each for each in check(bench, expect=1)["failed_checks"] if each["check"] == "range"]
    assert [each["samples"].partition(": ")[2] for each in failed] == [f"'{most}'"]


def test_a_suite_counts_by_its_content_and_verify_does_not_need_it(bench):
    bench.write("data.csv", customers())
    bench.configure('checks = [{ column = "age", max = 80 }, { column = "age", fresh = "1d" }]')
    assert "`fresh`" in bench.cli("check", "--write-suite", "gx/own.json").err
    bench.configure('checks = [{ suite = "gx/own.json" }]')
    check(bench)
    assert check(bench)["unchanged"]
    suite = json.loads((bench.root / "gx/own.json").read_text())
    suite["expectations"][0]["kwargs"]["max_value"] = 70
    path = bench.write("gx/own.json", json.dumps(suite))
    failed = check(bench, expect=1)
    assert list(found(failed)) == ["expect_column_values_to_be_between"]
    path.unlink()
    assert bench.cli("verify", "d", "--run", failed["run"]).status == 0
    assert "gx/own.json cannot be read" in bench.cli("check").err


def test_references_follow_the_other_data_sets_keys(bench):
    bench.write("data.csv", customers().assign(plan_id=[1.0, 2.0, None, 3.0] * 75))
    bench.configure(
        'checks = [{ column = "plan_id", references = "plans.id" }]\n'
        '[datasets.plans]\npath = "plans.csv"'
    )
    plans = bench.write("plans.csv", "id,fee\n1,5\n2,7\n3,9\n")
    check(bench, "d")
    assert check(bench, "d")["unchanged"]
    bench.write("plans.csv", "id,fee\n1,5\n2,8\n3,9\n")
    assert check(bench, "d")["stages"]["validate"]["reused"]
    bench.write("plans.csv", "id,fee\n1,5\n2,7\n")
    failed = check(bench, "d", expect=1)
    assert found(failed)["references"]["samples"].startswith("line 5: '3'")
    plans.unlink()
    assert bench.cli("verify", "d", "--run", failed["run"]).status == 0
    assert "The checks need plans" in bench.cli("check", "d").err


def test_any_two_files_are_compared_with_charts_of_what_moved(bench):
    bench.write("may/sales.csv", customers(2_000))
    moved = customers(2_000, seed=1).eval("spend = spend + 1").replace({"plan": {"plus": "pro"}})
    bench.write("june/sales.csv", moved)
    words = "june/sales.csv", "--against", "may/sales.csv"
    outcome = check(bench, *words)
    assert {each["column"] for each in outcome["failed_checks"]} == {"spend", "plan"}
    page = (bench.root / outcome["report"]).read_text()
    assert "Drift from may/sales.csv" in page
    assert "Rows by spend" in page and "Rows by plan" in page
    assert check(bench, *words)["unchanged"]
    assert bench.cli("verify", "sales", "--run", outcome["run"]).status == 0
    assert check(bench, "june/sales.csv")["failed_checks"] == []
    bench.write("may/sales.csv", moved[:1_500])
    assert check(bench, *words)["failed_checks"] == []


def write_days(bench, days):
    for day in days:
        frame = customers(100, seed=day).assign(id=range(100 * day, 100 * day + 100))
        bench.write(f"days/{day:02}.csv", pd.concat([frame, customers(100).assign(id=0)[:1]]))


DAYS = """[datasets.d]
path = "days"
target = "label"
checks = [
    { column = "id", unique = true, severity = "warning" },
    { column = "age", max = 79.5, severity = "warning" },
    { column = "id", expectation = "expect_column_max_to_be_between", args.min_value = 299 },
]"""


def test_a_new_part_is_the_only_one_profiled_and_findings_name_their_parts(bench):
    bench.write("tenfold.toml", DAYS)
    write_days(bench, range(3))
    check(bench)
    profiles = bench.root / "data/processed/d/profile"
    before = {path: path.stat().st_ino for path in profiles.iterdir()}
    write_days(bench, [3])
    outcome = check(bench)
    after = {path: path.stat().st_ino for path in profiles.iterdir()}
    assert (len(before), len(after)) == (3, 4) and before.items() < after.items()
    assert found(outcome)["duplicates"]["count"] == 4
    assert "2 of 00.csv, 102 of 00.csv, 102 of 01.csv" in found(outcome)["unique"]["samples"]
    assert bench.cli("prune", "--keep", "1").status == 0
    assert set(profiles.iterdir()) == set(after)
    assert bench.cli("verify", "d", "--run", outcome["run"]).status == 0


def test_a_folder_that_loses_rows_or_a_column_fails(bench):
    bench.write("tenfold.toml", '[datasets.d]\npath = "days"')
    write_days(bench, range(3))
    check(bench)
    lacking = bench.write("days/03.csv", customers(100, seed=9))
    assert "not in '03.csv'" in found(check(bench, expect=1))["drift_lost_columns"]["message"]
    for path in (lacking, lacking.with_stem("00"), lacking.with_stem("01")):
        path.unlink()
    assert "101 rows" in found(check(bench, expect=1))["shrunken"]["message"]


def test_dask_gives_the_same_bytes(bench, prefect_server):
    pytest.importorskip("prefect_dask")
    write_days(bench, range(3))
    manifests = []
    for project in ("", 'dask = "local"\nworkers = 1\n'):
        bench.write("tenfold.toml", project + DAYS)
        outcome = check(bench, "--force")
        manifests.append(
            (bench.root / outcome["stages"]["validate"]["path"] / "manifest.json").read_text()
        )
    assert manifests[0] == manifests[1]
    assert found(outcome)["duplicates"]["count"] == 3
