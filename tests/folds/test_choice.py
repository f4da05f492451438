"""The folds that a table gets by default. The tables are synthetic unless they say otherwise."""

import msgspec
import numpy as np
import pandas as pd
import pytest
from workbench import customers

from tenfold.config.read import ReadSettings
from tenfold.config.settings import DatasetSettings
from tenfold.problems.tabular.folds import make_folds
from tenfold.problems.tabular.leak import find_leak
from tenfold.readers.load import read_source
from tenfold.readers.reading import Reading


def folds_of(frame, target="label", current=None, **settings):
    frame = frame.reset_index(drop=True)
    data = Reading("table", "csv", frame, pd.DataFrame({"line": frame.index + 2}))
    actual = frame[target] if frame[target].dtype.kind == "f" else frame[target].astype("category")
    settings = msgspec.convert({"path": "data.csv", **settings}, DatasetSettings)
    features = [name for name in frame if name not in (target, *settings.prepare.ignore)]
    return make_folds(data, actual, features, [], settings, current)


def leak_of(frame, target="label"):
    actual = frame[target] if frame[target].dtype.kind == "f" else frame[target].astype("category")
    return find_leak(frame.drop(columns=target), actual, folds_of(frame, target).splitter)


def kind(folds):
    return folds.choice.method, folds.choice.group, folds.choice.time


def panel(key="customer_id", people=120, visits=5, trend=0.0):
    random = np.random.default_rng(0)
    who = np.repeat(np.arange(people), visits)
    day = np.tile(np.arange(visits), people) * 30 + random.integers(0, 30, len(who))
    frame = pd.DataFrame({key: random.permutation(people)[who], "x": random.normal(size=len(who))})
    frame["height"] = random.normal(170, 9, people)[who]
    level = 2 * random.normal(size=people)[who] + frame["x"] + trend * day
    if trend:
        frame["seen"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    return frame.assign(label=level + random.normal(0, 0.3, len(who)))


def weather(column="taken", rows=800):
    random = np.random.default_rng(0)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows), "D")
    spells = np.repeat(random.normal(size=rows // 20), 20)
    frame = pd.DataFrame({column: days, "x": random.normal(size=rows)})
    return frame.assign(label=np.where(spells + frame["x"] / 3 > 0, "wet", "dry"))


def test_ordinary_tables_get_plain_folds():
    frame = customers(600).assign(signed_up=weather(rows=600)["taken"])
    assert kind(folds_of(frame)) == ("stratified", None, None)
    assert kind(folds_of(frame, "spend")) == ("random", None, None)
    assert not folds_of(frame).choice.notable


@pytest.mark.parametrize("key", ["customer_id", "PatientID", "subject", "c7"])
def test_a_key_groups_the_folds_whatever_its_name_or_the_order_of_the_rows(key):
    folds = folds_of(panel(key))
    assert kind(folds) == ("grouped", key, None)
    assert folds.not_features == [key]
    assert folds.choice.shuffled > folds.choice.honest + 0.3
    assert 'evaluate.method = "random"' in folds.choice.sentence
    assert folds_of(panel(key).sample(frac=1, random_state=1)).choice == folds.choice


@pytest.mark.parametrize("name", ["shop", "store_id", "postcode", "ZipCode"])
def test_a_place_that_will_be_seen_again_stays_a_feature(name):
    assert kind(folds_of(panel(name))) == ("random", None, None)


def test_time_orders_the_folds_but_a_date_of_birth_does_not():
    folds = folds_of(weather())
    assert kind(folds) == ("time", None, "taken")
    assert folds_of(weather()[::-1]).choice == folds.choice
    assert kind(folds_of(weather("date_of_birth"))) == ("stratified", None, None)


def test_groups_and_time_are_both_respected():
    frame = panel(people=200, trend=0.08)
    for folds in (
        folds_of(frame),
        folds_of(frame, evaluate={"group": "customer_id", "time": "seen"}),
    ):
        assert kind(folds) == ("grouped", "customer_id", "seen")
        assert len(folds.splits) == 11  # and one for the training rows


def test_settings_override_the_choice():
    assert kind(folds_of(panel(), evaluate={"method": "random"})) == ("random", None, None)
    assert kind(folds_of(panel(), prepare={"keep": ["customer_id"]})) == ("random", None, None)
    assert folds_of(panel(), prepare={"ignore": ["customer_id"]}).choice.group == "customer_id"
    assert folds_of(weather(), evaluate={"repeats": 3}).repeats == 1


def test_the_choice_holds_until_the_structure_changes():
    first = folds_of(weather()).choice
    assert folds_of(weather(), current=first).choice == first
    calm = weather().assign(label=customers(800)["label"])
    assert folds_of(calm).choice.time is None
    assert folds_of(calm, current=first).choice.time == "taken"
    assert folds_of(calm.drop(columns="taken"), current=first).choice.time is None


@pytest.mark.parametrize("disguise", [None, "number", "text", "time"])
def test_copies_share_a_fold_whatever_hides_them(disguise):
    frame = pd.concat([customers(150), customers(150)[:70]], ignore_index=True)
    names = pd.Series(np.random.default_rng(0).permutation(len(frame)) * 7)
    hidden = {
        "number": names,
        "text": "r" + names.astype("str"),
        "time": pd.to_datetime(names, unit="h"),
    }
    folds = folds_of(frame.assign(ref=hidden[disguise]) if disguise else frame)
    assigned = folds.table["repeat_0"].to_numpy()
    assert (folds.choice.method, folds.choice.copies) == ("stratified", 70)
    assert (assigned[:70] == assigned[150:]).all()


def test_equal_rows_that_are_natural_are_left_alone():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (400, 5)), columns=list("abcde"))
    assert frame.duplicated().sum() > 100
    assert folds_of(frame.assign(label=frame["a"] > frame["b"])).splitter.groups is None


def test_a_leak_is_named_alone_or_in_a_pair():
    frame, random = customers(600, noise=2), np.random.default_rng(1)
    assert leak_of(frame) is None
    refund = (frame["label"] == "leave") * random.uniform(1, 90, 600)
    leak = leak_of(frame.assign(refund=refund))
    assert (leak.columns, leak.score) == (["refund"], 1)
    assert leak.score_without < 0.75
    due = random.uniform(0, 100, 600)
    paid = due + np.where(frame["label"] == "leave", 1, -1) * random.uniform(2, 12, 600)
    assert set(leak_of(frame.assign(due=due, paid=paid)).columns) == {"due", "paid"}
    price, units = random.uniform(1, 9, (2, 600))
    sales = frame.assign(price=price, units=units, label=price * units)
    assert set(leak_of(sales).columns) == {"price", "units"}


def test_the_real_card_data_has_its_leak_named(real_data):
    leak = leak_of(read_source(real_data / "retraining/card.csv", ReadSettings()).frame, "card")
    assert set(leak.columns) == {"share", "expenditure"}
    assert leak.score_without == pytest.approx(0.85, abs=0.02)
