import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from plain_checks import Checker
from workbench import customers

from tenfold.quality.guard import Guard
from tenfold.quality.results import Validated
from tenfold.store.stages import open_stage

IMPORTANCES = {"age": 1, "income": 1, "warmth": 1, "year": 1, "plan": 1, "town": 1, "spend": 0.01}


def people(rows, seed):
    """Synthetic. A third have no income, and those in the capital earn far more."""
    random = np.random.default_rng(seed)
    town = random.choice(["capital", "north", "south"], rows, p=[0.1, 0.45, 0.45])
    income = random.lognormal(10, 0.7, rows) * np.where(town == "capital", 12, 1)
    return customers(rows, seed).assign(
        town=town,
        income=np.where(random.random(rows) < 0.3, 0, income.round()),
        warmth=random.normal(15, 6, rows).round(1),
        year=random.integers(2023, 2025, rows),
    )


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    return Checker(tmp_path_factory.mktemp("training")).validated(people(3_000, 0))


def verdict(training, frame, checks=(), size=70, **options):
    guard = Guard(training, list(checks), IMPORTANCES, **options)
    frame = frame.astype({"plan": "category", "town": "category"})
    for start in range(0, len(frame), size):
        guard.add(frame[start : start + size])
    return guard.verdict()


NEW = people(200, 1)
GROSS = {
    "months": ("changed_unit", "age", NEW["age"] * 12),
    "pounds": ("changed_unit", "age", NEW["age"] * 2.2),
    "cents": ("changed_unit", "income", NEW["income"] * 100),
    "thousands": ("changed_unit", "income", NEW["income"] / 1_000),
    "fahrenheit": ("changed_unit", "warmth", NEW["warmth"] * 1.8 + 32),
    "blank": ("blank_column", "age", np.nan),
    "blank labels": ("blank_column", "plan", None),
    "codes": ("unknown_categories", "plan", NEW["plan"].str[:2]),
}


@pytest.mark.parametrize("case", GROSS)
def test_a_gross_fault_is_named_from_fifty_rows(training, case):
    check, column, values = GROSS[case]
    spoilt = NEW.assign(**{column: values})
    for rows in (50, 200):
        [fault] = verdict(training, spoilt[:rows]).faults
        assert (fault.check, fault.column) == (check, column)
        assert repr(column) in fault.message
    assert verdict(training, spoilt[:49]).passed


def test_sound_rows_and_real_subgroups_pass(training):
    whole = verdict(training, NEW)
    assert (whole.passed, whole.warnings, whole.rows) == (True, [], 200)
    assert whole.profile.set_index("column")["mean"]["age"] == pytest.approx(NEW["age"].mean())
    for subgroup in ("town == 'capital'", "age > 75", "income == 0", "income > 100_000"):
        assert verdict(training, people(3_000, 2).query(subgroup), size=999).passed
    assert verdict(training, NEW[:1]).passed and verdict(training, NEW[:0]).passed


@pytest.mark.parametrize(
    "change", [{"age": NEW["age"] * 1.3}, {"year": 2025}, {"spend": np.nan}], ids=min
)
def test_milder_drift_warns(training, change):
    found = verdict(training, NEW.assign(**change))
    assert found.passed
    assert found.moved == [each.column for each in found.warnings] == list(change)


def test_a_column_that_was_constant_may_change(checker):
    guard = Guard(
        checker.validated(NEW.assign(month=1, season="winter")), [], {"month": 1, "season": 1}
    )
    guard.add(NEW.assign(month=7, season="summer"))
    assert guard.verdict().passed


def test_the_users_checks_of_a_row_apply_and_no_others(training, checker):
    checks = checker.settings("""checks = [
        { column = "age", max = 90, unique = true }, { min_rows = 1000 },
        { column = "visits", max_missing = 0, severity = "warning" },
        { column = "label", max_missing = 0 }, { column = "absent", min = 0 },
        { column = "age", expectation = "expect_column_mean_to_be_between", args.max_value = 1 },
    ]""").checks
    spoilt = NEW.assign(label=None, visits=np.nan, age=NEW["age"].mask(NEW.index % 30 == 0, 91))
    found = verdict(training, spoilt, checks, target="label")
    [fault], [warning] = found.faults, found.warnings
    assert (fault.check, fault.count, warning.check) == ("range", 7, "max_missing")
    assert fault.samples.endswith("line 121: '91'; and 2 more")
    assert not verdict(training, spoilt[:1], checks, target="label").passed
    assert verdict(training, spoilt, checks, target="label", quarantine=0.05).passed


def test_clean_rows_do_not_import_great_expectations(training):
    script = f"""
import pathlib, sys, pandas as pd
from tenfold.config.checks import Check
from tenfold.quality.guard import Guard, Validated
from tenfold.store.stages import open_stage
checks = [Check("age", min=0), Check("plan", values=["pro"], pattern="[a-z]+")]
training = open_stage(pathlib.Path({str(training.path)!r})).view(Validated)
guard = Guard(training, checks, {{"age": 1}})
guard.add(pd.DataFrame({{"age": range(18, 80), "plan": "pro"}}))
assert guard.verdict().passed and "great_expectations" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_stage_of_format_1_guards_too(cases, tmp_path):
    with zipfile.ZipFile(cases.parent / "store-format-1.zip") as archive:
        archive.extractall(tmp_path)
    stages = (open_stage(path).view(Validated) for path in sorted(tmp_path.glob("**/validate/*")))
    stage = next(each for each in stages if each.profile["distinct"].gt(20).any())
    column = stage.profile.query("distinct > 20 and type == 'number'").iloc[0]
    values = stage.quantiles.query("column == @column.column")["value"].repeat(3)
    for factor, passes in ((1, True), (1_000, False)):
        guard = Guard(stage, [], {column["column"]: 1})
        guard.add(pd.DataFrame({column["column"]: values * factor}))
        assert guard.verdict().passed == passes


def test_real_churn(checker, real_data):
    old, new = (
        (real_data / f"retraining/churn-{age}.csv").read_text() for age in ("old", "unseen")
    )
    training, rows = checker.validated(old), checker.read(new).frame
    minutes = rows["total_day_minutes"]
    for batch, faults in (
        (rows, []),
        (rows[rows["state"] == rows["state"].mode()[0]], []),
        (rows.assign(total_day_minutes=minutes * 60), ["total_day_minutes"]),
        (rows.assign(total_day_minutes=np.nan), ["total_day_minutes"]),
    ):
        guard = Guard(training, [], dict.fromkeys(rows, 1))
        guard.add(batch)
        assert [fault.column for fault in guard.verdict().faults] == faults
