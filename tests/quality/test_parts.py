"""Checking in parts and batches gives what checking the whole does."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from workbench import customers

from tenfold.quality.repeats import Repeats
from tenfold.quality.series import Column
from tenfold.quality.sketches import merged, sketch_of, sketch_table, sketches_in
from tenfold.quality.spellings import stray_words

RULES = """checks = [
    { column = "id", unique = true, pattern = 'C\\d+' },
    { column = "age", min = 18, max = 79, max_missing = 0.01 },
    { column = "plan", values = ["basic", "plus"] },
    { column = "age", expectation = "expect_column_mean_to_be_between", args.max_value = 40 },
    { column = "spend", expectation = "expect_column_values_to_be_increasing" },
    { expectation = "expect_compound_columns_to_be_unique", args.column_list = ["id", "plan"] },
    { expectation = "expect_table_row_count_to_equal", args.value = 260 },
]"""


@pytest.mark.parametrize("seed", range(3))
def test_any_cut_gives_the_same_verdicts_rows_and_profile(checker, seed):
    random = np.random.default_rng(seed)
    frame = customers(240, seed).assign(id=[f"C{n}" for n in range(240)], flag=[True, False] * 120)
    frame = frame.iloc[random.permutation([*range(240), *random.integers(240, size=20)])]
    frame = frame.assign(label=np.where(random.random(260) < 0.2, "stay", frame["label"]))
    frame = frame.mask(random.random(frame.shape) < 0.02)
    whole = checker.validated(frame, RULES)
    cut = checker.validated(frame, RULES, parts=2 + seed, batch=int(random.integers(40, 90)))
    assert {"unique", "duplicates", "range"} <= {each.check for each in whole.about.findings}
    assert cut.about == whole.about
    for table in ("failing_rows", "profile", "distribution", "quantiles", "categories"):
        pd.testing.assert_frame_equal(cut.table(table), whole.table(table))


def test_an_empty_part_is_named(checker):
    found = checker.findings(customers(3), parts=4)
    assert found["empty_parts"].message == "There are no rows in 1 part: 'part-0'."


@given(st.lists(st.lists(st.integers(0, 12), max_size=8), min_size=1, max_size=5))
def test_repeats_are_those_that_pandas_finds(pieces):
    keys = pd.Series([key for piece in pieces for key in piece])
    repeats = Repeats(lambda: (np.array(piece, np.uint64) for piece in pieces), len(keys))
    assert repeats.rows().tolist() == np.flatnonzero(keys.duplicated(keep=False)).tolist()
    assert repeats.later_rows().tolist() == np.flatnonzero(keys.duplicated()).tolist()


def stored_and_merged(values, parts):
    pieces = (values[rows[0] : rows[-1] + 1] for rows in np.array_split(range(len(values)), parts))
    tables = (sketch_table([sketch_of(Column(piece)).for_storing()]) for piece in pieces)
    return merged([sketches_in(table)[0] for table in tables])


def test_thinned_numbers_keep_their_figures_and_nearly_their_distribution():
    values = pd.Series(np.random.default_rng(0).lognormal(size=60_000).round(4)).sort_values()
    sketch = stored_and_merged(pd.concat([values, pd.Series([np.inf, np.nan])]), 6)
    assert not sketch.is_exact
    assert (sketch.missing, sketch.infinite) == (1, 1)
    assert sketch.numbers[[0, -2]].tolist() == [values.min(), values.max()]
    assert [sketch.mean, sketch.variance] == pytest.approx([values.mean(), values.var()])
    assert sketch.distinct == pytest.approx(values.nunique(), rel=0.1)
    levels = np.linspace(0, 1, 21)
    assert sketch.share_up_to(values.quantile(levels)) == pytest.approx(levels, abs=0.002)


def test_a_rare_word_survives_among_thinned_labels():
    sketch = stored_and_merged(pd.Series([*map(str, range(40_000)), "forty"], dtype="str"), 2)
    assert sketch.labels.take(stray_words(sketch)).tolist() == ["forty"]
    assert sketch.distinct == pytest.approx(40_001, rel=0.1)
