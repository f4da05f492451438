import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tenfold.errors import ConfigError
from tenfold.evaluation.protocols import Split
from tenfold.evaluation.splits import Splitter, stored_sides


@st.composite
def splitters(draw):
    random = np.random.default_rng(draw(st.integers(0, 1_000)))
    rows, kind = (
        draw(st.integers(40, 400)),
        draw(st.sampled_from(["copies", "group", "time", "both"])),
    )
    groups = random.integers(0, draw(st.integers(12, 300)), rows) if kind != "time" else None
    times = random.integers(0, draw(st.integers(5, 90)), rows) if kind in ("time", "both") else None
    method = {"copies": "stratified", "time": "time"}.get(kind, "grouped")
    return Splitter(method, random.integers(0, draw(st.integers(1, 3)), rows), groups, times)


def assert_kept_apart(splitter, train, test):
    assert len(splitter.labels[train]) and len(splitter.labels[test])
    if splitter.groups is not None:
        assert not set(splitter.groups[train]) & set(splitter.groups[test])
    if splitter.times is not None:
        assert splitter.times[train].max() < splitter.times[test].min()


@given(splitters(), st.integers(2, 10))
def test_no_split_shares_a_group_or_looks_ahead(splitter, folds):
    splits = splitter.splits(folds, seed=1)
    tested = np.concatenate([test for _, test in splits])
    assert len(set(tested)) == len(tested)
    assert splitter.forward or len(tested) == len(splitter.labels)
    for train, test in splits:
        assert_kept_apart(splitter, train, test)
    inner = splitter.subset(splits[-1][0])
    for train, test in inner.splits(3, seed=1):
        assert_kept_apart(inner, train, test)


@given(splitters())
def test_stored_folds_and_the_holdout_keep_the_same_rules(splitter):
    assigned = splitter.assign(3, seed=0)
    table = pd.DataFrame({"repeat_0": assigned, "holdout": splitter.holdout(0.3, 0)})
    table = table.assign(**splitter.columns())
    details = {"method": splitter.method, "folds": 3}
    for split in [Split("holdout", 0), *(Split("cv", fold) for fold in set(assigned) - {-1})]:
        assert_kept_apart(splitter, *stored_sides(table, details, split))
    again = Splitter.stored(splitter.method, splitter.labels, table)
    assert (again.assign(3, seed=0) == assigned).all()


def test_many_groups_are_dealt_evenly_with_their_classes():
    groups = np.repeat(np.arange(1_000), 3)
    labels = (groups % 50 == 0).astype(int)
    assigned = Splitter("grouped", labels, groups).assign(10, seed=0)
    assert set(np.bincount(assigned)) == {300}
    assert set(np.bincount(assigned, labels)) == {6}


def test_more_folds_than_groups_are_refused():
    with pytest.raises(ConfigError, match="only 4 groups"):
        Splitter("grouped", np.zeros(8, int), np.arange(8) // 2).assign(5, seed=0)
