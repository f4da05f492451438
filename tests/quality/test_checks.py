import numpy as np
import pandas as pd
import pytest
from plain_checks import NOW
from workbench import customers

from tenfold.errors import ConfigError, TenfoldError
from tenfold.quality import engine


def with_value(column, value):
    frame = customers().astype({column: object})
    frame.loc[10, column] = value
    return frame


# The data, the severity, and what the finding must mention.
FAULTS = {
    "single_class": (customers().assign(label="stay"), "error", "'stay'"),
    "unlabelled_rows": (with_value("label", None), "warning", "line 12"),
    "rare_classes": (with_value("label", "pause"), "warning", "line 12: 'pause'"),
    "class_spellings": (with_value("label", "Stay"), "error", "line 12: 'Stay'"),
    "spellings": (with_value("plan", "PRO"), "warning", "line 12: 'PRO'"),
    "infinities": (with_value("spend", np.inf), "error", "line 12: 'inf'"),
    "stray_words": (with_value("age", "forty"), "error", "line 12: 'forty'"),
    "empty_columns": (customers().assign(note=None), "warning", "'note'"),
    "constant_columns": (customers().assign(shop=1), "warning", "'shop'"),
    "target_leak": (customers().assign(fee=lambda f: f["label"].eq("leave") * 9), "warning", "fee"),
    "duplicates": (customers().iloc[[*range(300), 10]], "warning", "lines 12 and 302"),
    "conflicts": (
        pd.concat([with_value("label", "stay"), with_value("label", "leave")[10:11]]),
        "warning",
        "lines 12 and 302",
    ),
    "future_times": (
        customers().assign(day=["2020-01-01", "2020-01-02"] * 149 + ["2999-01-01"] * 2),
        "warning",
        "line 300",
    ),
}


def test_clean_data_has_no_finding(checker):
    assert checker.findings(customers()) == {}


@pytest.mark.parametrize("check", FAULTS)
def test_a_default_check_finds_its_fault_and_no_other(checker, check):
    frame, severity, mention = FAULTS[check]
    found = checker.findings(frame)
    assert set(found) - {"rare_classes"} <= {check}
    assert mention in f"{found[check].message} {found[check].samples}"
    assert found[check].severity == severity
    assert checker.findings(frame, parts=2, batch=100) == found


def test_a_default_check_can_be_made_an_error_or_turned_off(checker):
    frame = FAULTS["duplicates"][0]
    assert not checker.validated(frame, 'severity.duplicates = "error"').passed
    assert not checker.findings(frame, 'severity.duplicates = "off"')


def test_a_number_to_predict_has_no_rare_classes_but_may_hold_a_stray_word(checker):
    frame = customers().assign(label=np.random.default_rng(1).lognormal(size=300).round(3))
    assert checker.findings(pd.concat([frame, frame[:1].assign(label=7.5)])) == {}
    spoilt = frame.assign(label=["ask", *frame["label"][1:]])
    assert checker.findings(spoilt)["stray_words"].samples == "line 2: 'ask'"


def test_a_word_among_prices_is_found(checker):
    frame = customers().assign(age=lambda frame: ["free", *frame["age"][1:].map("${}".format)])
    assert checker.findings(frame)["stray_words"].samples == "line 2: 'free'"


def ratings(values):
    rows = (f"{place // 9},{place % 9},{value}\n" for place, value in enumerate(values))
    return "user,item,rating\n" + "".join(rows)


@pytest.mark.parametrize(
    ("row", "check"),
    [
        ("9,9,55", "rating_scale"),
        ("9,9,", "missing_ratings"),
        (",9,3", "missing_ids"),
        ("0,0,3", "repeated_pairs"),
    ],
)
def test_a_bad_rating_is_found_with_its_line(checker, row, check):
    found = checker.findings(ratings([1, 2, 3, 4, 5] * 4) + row)
    assert list(found) == [check]
    assert found[check].samples.split(":")[0].endswith(" 22")


@pytest.mark.parametrize(("code", "times"), [(99, 2), (99, 20), (-999, 3), (-1, 3), (9, 2)])
def test_a_code_among_ratings_is_named_however_common(checker, code, times):
    found = checker.findings(ratings(([1, 2, 3, 4, 5] + [code] * times) * 30))["rating_scale"]
    assert f"scale of 1 to 5 in {30 * times} rows, where it is {code}." in found.message


@pytest.mark.parametrize(
    "scale", [range(101), [0, 25, 50, 75, 100], [1, 2, 3, 10], [-2, -1, 1, 2], [0] + [1] * 150]
)
def test_a_wide_or_uneven_scale_has_no_code(checker, scale):
    assert checker.findings(ratings(list(scale) * 20)) == {}


def test_a_log_with_no_ratings_may_repeat_a_pair(checker):
    log = "user,item\na,x\na,x\nb,y\n"
    assert checker.findings(log) == {}
    assert not checker.validated(log, 'severity.repeated_pairs = "error"').passed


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
def test_a_users_check_stores_its_failing_line_and_never_passes_on_nothing(checker, check):
    settings = f"checks = [{{ {check} }}]"
    assert checker.findings(customers(), settings) == {}
    validated = checker.validated(OWN[check], settings)
    name = validated.about.findings[0].check
    assert validated.failing_rows.query("check == @name")["line"].tolist() == [12]
    assert name in checker.findings(customers()[:0], settings)
    renamed = customers().rename(columns=lambda name: name if name == "label" else f"{name}_2")
    assert "no column" in checker.findings(renamed, settings)[name].message


def test_unique_row_count_and_freshness_as_warnings(checker):
    checks = 'column = "plan", unique = true', "max_rows = 9", 'column = "day", fresh = "2d"'
    entries = ", ".join(f'{{ {check}, severity = "warning" }}' for check in checks)
    settings = f"checks = [{entries}]"
    old = customers().assign(day=pd.date_range("2020-01-01", periods=300))
    validated = checker.validated(old, settings)
    assert [each.check for each in validated.about.findings] == ["unique", "row_count", "fresh"]
    assert validated.passed
    days = pd.date_range(end=pd.Timestamp(NOW, unit="s"), periods=300)
    assert "fresh" not in checker.findings(customers().assign(day=days), settings)


def test_true_and_false_may_be_spelt_as_the_readers_take_them(checker):
    frame = customers().assign(paid=["Yes", "n", "1", "FALSE", "maybe"] * 60)
    found = checker.findings(frame, 'checks = [{ column = "paid", type = "boolean" }]')["type"]
    assert (found.count, found.samples.count("'maybe'")) == (60, 5)


def test_a_pattern_means_the_same_among_many_values(checker):
    names = [f"{'Müller' if place % 2 else 'Smith'}{place}" for place in range(3_000)]
    frame = pd.DataFrame({"name": [*names, "two words"]})
    found = checker.findings(frame, r"checks = [{ column = 'name', pattern = '\w+' }]")
    assert found["pattern"].samples == "line 3002: 'two words'"


def test_samples_say_how_many_more_there_are(checker):
    frame = customers().assign(age=[99] * 12 + [30, 31] * 144)
    found = checker.findings(frame, 'checks = [{ column = "age", max = 80 }]')
    assert found["range"].samples.endswith("line 6: '99'; and 7 more")


def test_a_quarantine_has_a_limit_and_leaves_something_to_learn(checker):
    settings = 'quarantine = 0.01\nchecks = [{ column = "age", max = 70 }]'
    assert "too many" in checker.findings(customers(), settings)["quarantine"].message
    settings = 'quarantine = 0.9\nchecks = [{ column = "label", values = ["stay"] }]'
    assert "single class" in checker.findings(customers(), settings)["quarantine"].message


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ('expectation = "expect_column_man_to_be_between"', "expect_column_mean_to_be_between"),
        ('column = "a", expectation = "expect_column_values_to_be_between"', "check 1 (of 'a')"),
        ('column = "a", expectation = "expect_column_values_to_match_like_pattern"', "SQL"),
        ('column = "a", pattern = "("', "regular expression"),
        ("min = 1", "names no column"),
    ],
)
def test_an_unusable_check_is_refused(checker, check, words):
    with pytest.raises(ConfigError) as refusal:
        checker.findings(customers(), f"checks = [{{ {check} }}]")
    assert words in str(refusal.value)


@pytest.mark.parametrize("key", ["unexpected_index_list", "unexpected_count", "element_count"])
def test_a_changed_result_of_great_expectations_never_lets_rows_pass(checker, monkeypatch, key):
    kind = engine.library().datasource.fluent.interfaces.Batch
    validate = kind.validate

    def without_key(*arguments, **options):
        result = validate(*arguments, **options)
        if not result.success:
            result.result.pop(key)
        return result

    monkeypatch.setattr(kind, "validate", without_key)
    for check in list(OWN)[:: len(OWN) - 1]:
        with pytest.raises(TenfoldError, match="which rows failed"):
            checker.findings(OWN[check], f"checks = [{{ {check} }}]")


def test_a_notebooks_own_context_stays_current(checker):
    gx = engine.library()
    own = gx.get_context(mode="ephemeral")
    checker.findings(customers())
    assert gx.data_context.project_manager.get_current_project() is own
    assert not own.data_sources.all()
