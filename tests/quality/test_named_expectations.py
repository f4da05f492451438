"""A named expectation gives Great Expectations' own verdict on the user's own values."""

import json
import warnings
from datetime import datetime

import pandas as pd
import pytest
from plain_checks import NOW, in_parts

from tenfold.config.checks import Check
from tenfold.errors import ConfigError
from tenfold.quality import large_columns
from tenfold.quality.engine import Engine, catalogue, library
from tenfold.quality.parts import profile_part
from tenfold.quality.profiled_data import ProfiledData
from tenfold.quality.rules import refuse_unusable, rules_of
from tenfold.quality.suites import to_suite
from tenfold.quality.user_checks import UserChecks

READ = "read.values = { grade = [0, 1, 2] }"
DAY = datetime(2024, 1, 3)
# For each type of column, one of its values.
VALUES = {"age": 22, "gap": 2, "spend": 3.0, "grade": 2, "name": "Müller", "flag": True, "day": DAY}
VALUES |= {"id": 1234567890123456702}
ON_SPELLING = "regex", "length", "strftime", "parseable", "json_schema"


def arguments_for(kind, column):
    value, fields = VALUES[column], kind.__fields__
    counts = any(word in kind.expectation_type for word in ("count", "length", "proportion"))
    offered = {
        "column": column,
        "column_A": column,
        "column_B": column if isinstance(value, str | datetime) else "grade",
        "column_list": [column, "grade" if column != "grade" else "age"],
        "column_set": list(VALUES),
        "max_value": (0.5 if "proportion" in kind.expectation_type else 5) if counts else value,
        "value": 10 if "table" in kind.expectation_type else 1,
        "value_set": [value],
        "value_pairs_set": [(value, value if isinstance(value, str | datetime) else 2)],
        "regex": r"^\d+$",
        "regex_list": [r"2$", "^M"],
        "strftime_format": "%Y-%m-%d",
        "json_schema": {"type": "integer"},
        "type_": "int64",
        "type_list": ["float64", "str", "bool"],
        "sum_total": 24,
        "threshold": 1,
        "double_sided": True,
        "column_index": 3,
        "quantile_ranges": {"quantiles": [0.5], "value_ranges": [[0, 5]]},
        "partition_object": {"values": [value], "weights": [1.0]},
    }
    if "kl_divergence" in kind.expectation_type:
        del offered["max_value"]
    return {name: given for name, given in offered.items() if name in fields}


@pytest.fixture
def accounts(cases):
    return cases / "named-expectations" / "accounts.csv"


def outcomes(checker, path, checks, parts=1):
    settings = checker.settings(READ)
    data, rules = in_parts(checker.read(path.read_text("utf-8"), READ), parts, 99), rules_of(checks)
    profiles = [profile_part(part, data.head, None, rules) for part in data.parts]
    profiled = ProfiledData(data, settings, profiles, lambda target: False)
    return list(UserChecks(profiled, Engine(), NOW, {}).outcomes(rules))


def plain_batch(frame):
    context = library().get_context(mode="ephemeral")
    context.variables.progress_bars = {"globally": False}
    return context.data_sources.add_pandas("own").read_dataframe(frame)


def plain_verdict(batch, expectation):
    with warnings.catch_warnings(action="ignore"):
        try:
            result = batch.validate(expectation, result_format="COMPLETE")
        except (TypeError, ValueError):
            return False, []
    rows = [] if result.success else result.result.get("unexpected_index_list") or []
    return bool(result.success), rows


@pytest.mark.parametrize("column", VALUES)
def test_the_whole_catalogue(checker, accounts, column, monkeypatch):
    typed = pd.read_csv(accounts, dtype={"id": "Int64"}, parse_dates=["day"])
    typed["day"] = typed["day"].dt.as_unit("ns")
    spelt = pd.read_csv(accounts, dtype=dict.fromkeys(["id", "gap", "day", "age", "grade"], str))
    batches = plain_batch(typed), plain_batch(spelt)
    checks, expected = [], {}
    for name, kind in catalogue().items():
        if name.startswith("expect_table") and column != "age":
            continue
        check = Check(expectation=name, args=arguments_for(kind, column))
        try:
            refuse_unusable([check])
        except ConfigError as error:  # a word is no bound, and some need a database
            assert column in ("name", "day") or "SQL" in str(error)
            continue
        checks.append(check)
        batch = batches[any(word in name for word in ON_SPELLING)]
        expected[name] = plain_verdict(batch, kind(**check.args))
    found = outcomes(checker, accounts, checks, parts=2 if column in ("gap", "name") else 1)
    assert {o.check: (o.passed, o.rows.tolist()) for o in found} == expected
    assert len(expected) > 35
    assert {passed for passed, _ in expected.values()} == {True, False}

    monkeypatch.setattr(large_columns, "MOST_ROWS_AT_ONCE", 0)
    on_the_whole = [rule.check for rule in rules_of(checks) if rule.scope == "whole"]
    for outcome in outcomes(checker, accounts, on_the_whole, parts=2):
        passed, rows = expected[outcome.check]
        if (column, outcome.check) != ("id", "expect_column_sum_to_be_between"):  # theirs overflows
            assert outcome.passed == passed, outcome.check
            assert outcome.rows.tolist() == ([] if "type" in outcome.check else rows)


@pytest.mark.parametrize("column", ["gap", "spend"])
def test_a_large_columns_figures_are_those_of_the_column_itself(
    checker, accounts, column, monkeypatch
):
    figures = "mean median stdev sum min max unique_value_count proportion_of_unique_values"
    checks = [
        Check(column, expectation=f"expect_column_{figure}_to_be_between", args={"max_value": 0})
        for figure in [*figures.split(), "proportion_of_non_null_values"]
    ]

    def observed():
        messages = (each.message for each in outcomes(checker, accounts, checks, parts=3))
        return [float(text.partition("found ")[2][:-1] or 0) for text in messages]

    whole = observed()
    monkeypatch.setattr(large_columns, "MOST_ROWS_AT_ONCE", 0)
    assert observed() == pytest.approx(whole) and sum(map(bool, whole)) >= 8


PANDAS = {"max_value": 0, "condition_parser": "pandas"}
TEN_DAYS = {"min_value": "2024-01-01", "max_value": "2024-01-10"}
CASES = [
    ("age", "to_exist", {"column_index": 0}, False),
    ("age", "to_exist", {"column_index": 3}, True),
    ("age", "values_to_be_between", PANDAS | {"row_condition": "grade == 1"}, False),
    ("age", "values_to_be_between", PANDAS | {"row_condition": 'plan == "Pro"'}, False),
    ("age", "max_to_be_between", PANDAS | {"row_condition": 'plan == "Pro"'}, False),
    ("grade", "values_to_be_between", PANDAS | {"row_condition": "age < age.min() + 1"}, True),
    ("grade", "values_to_be_between", PANDAS | {"row_condition": "age == 29"}, True),
    ("id", "values_to_be_unique", {}, True),
    ("gap", "values_to_match_regex", {"regex": r"^\d+$"}, True),
    ("gap", "values_to_not_be_null", {"mostly": 0.6}, True),
    ("gap", "values_to_not_be_null", {"mostly": 0.61}, False),
    ("gap", "values_to_be_between", {"max_value": 4, "mostly": 0.5}, True),
    ("gap", "values_to_be_between", {"max_value": 4, "mostly": 0.51}, False),
    ("day", "values_to_be_between", TEN_DAYS, True),
    ("day", "values_to_be_between", {"max_value": datetime(2024, 1, 10).date()}, True),
    ("day", "values_to_not_be_in_set", {"value_set": [DAY.date()]}, False),
    ("day", "values_to_not_be_in_set", {"value_set": ["2024-01-03T01:00:00+01:00"]}, False),
]


@pytest.mark.parametrize("parts", [1, 3])
def test_conditions_shares_and_dates(checker, accounts, parts):
    checks = [Check(column=c, expectation=f"expect_column_{e}", args=a) for c, e, a, _ in CASES]
    found = outcomes(checker, accounts, checks, parts)
    assert [each.passed for each in found] == [case[-1] for case in CASES]
    assert not [each.message for each in found if "cannot be applied" in each.message]


def test_a_saved_suite_runs_as_it_is(checker, accounts):
    gx = library()
    gx.get_context(mode="ephemeral")
    gxe, column = gx.expectations, gx.expectations.row_conditions.Column
    saved = [
        gxe.ExpectColumnValuesToBeBetween(column="age", max_value={"$PARAMETER": "oldest"}),
        gxe.ExpectColumnValuesToNotBeNull(column="gap", severity="warning"),
        gxe.ExpectColumnValuesToBeNull(column="gap", row_condition=column("grade") == 0),
        gxe.ExpectColumnMaxToBeBetween(column="day", max_value=datetime(2024, 1, 10)),
        gxe.ExpectTableColumnCountToEqual(value=10),
    ]
    suite = gx.ExpectationSuite("s", saved).to_json_dict() | {"suite_parameters": {"oldest": 28}}
    (checker.folder / "s.json").write_text(json.dumps(suite))
    found = outcomes(checker, accounts, checker.settings('checks = [{suite = "s.json"}]').checks)
    assert [each.passed for each in found] == [False, False, True, True, True]
    assert [each.severity for each in found[:2]] == ["error", "warning"]


def test_a_written_suite_gives_the_same_verdicts_in_great_expectations(checker, accounts):
    checks = checker.settings(r"""checks = [
        { column = "age", type = "number", min = 21, max = 40, unique = true },
        { column = "name", type = "nominal", pattern = '\w{6}', values = ["Müller", "Smith"] },
        { column = "gap", max_missing = 0.4 }, { column = "flag", max_missing = 0.1 },
        { column = "plan", type = "number" }, { min_rows = 11 }, { column = "zip" },
        { column = "spend", expectation = "expect_column_sum_to_be_between", args.min_value = 1 },
        { column = "day", fresh = "2d" },
    ]""").checks
    text, left_out = to_suite("accounts", checks, {"age": "number"})
    batch, suite = (
        plain_batch(pd.read_csv(accounts)),
        library().ExpectationSuite(**json.loads(text)),
    )
    theirs = [plain_verdict(batch, each)[0] for each in suite.expectations]
    assert theirs == [each.passed for each in outcomes(checker, accounts, checks)][:-1]
    assert [rule.name for rule in left_out] == ["fresh"]
