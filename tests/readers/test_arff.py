import numpy as np
import pandas as pd
import pytest
import weka
from hypothesis import given
from hypothesis import strategies as st

import tenfold
from tenfold.errors import DataError


def as_weka_holds(column):
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.where(column.notna()).to_numpy(float)
    if column.dtype.kind == "M":
        return ((column - pd.Timestamp("1970")) / pd.Timedelta("1ms")).to_numpy()
    return column.to_numpy()


def test_every_real_file_reads_as_weka_reads_it(real_data, weka_jars):
    paths = sorted(real_data.rglob("*.arff"))
    assert len(paths) > 50
    for path, answer in zip(
        paths, weka.ask(weka_jars, [("read", p, "") for p in paths]), strict=True
    ):
        try:
            frame = tenfold.read(path)
        except DataError as error:
            assert "relational" in str(error) or answer.startswith("refused"), path
            continue
        names, *rows = np.array(answer.split("\2")[:-1], object).reshape(-1, frame.shape[1])
        assert (list(names), len(rows)) == (list(frame), len(frame)), path
        for (name, column), cells in zip(frame.items(), np.array(rows).T, strict=False):
            if column.dtype == "str":
                assert column.fillna("NaN").tolist() == list(cells), (path, name)
            else:
                np.testing.assert_array_equal(as_weka_holds(column), cells.astype(float), path.name)


def test_row_widths(cases):
    assert len(tenfold.read(cases / "arff-bad-row-width/trailing.arff")) == 3
    with pytest.raises(DataError, match="line 6: the row has 1 field"):
        tenfold.read(cases / "arff-bad-row-width/short.arff")


def test_padded_and_quoted_values(cases):
    frame = tenfold.read(cases / "arff-padded-quoted-nominals/input.arff")
    assert list(frame["ground type"].cat.categories) == ["wet, heavy", "dry", "peat"]
    assert frame.iloc[:, -1].tolist() == ["no", "yes", "yes"]


WORDS = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6)


def quoted(text):
    escapes = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"}
    return "'" + text.translate(str.maketrans(escapes)) + "'"


@given(st.data(), st.lists(WORDS, min_size=1, max_size=4, unique=True))
def test_what_is_written_is_read(tmp_path_factory, data, values):
    cells = st.floats(allow_nan=False), st.sampled_from(values), WORDS
    rows = data.draw(st.lists(st.tuples(*(st.none() | cell for cell in cells)), max_size=6))
    declared = ", ".join(map(quoted, values))
    text = f"% note\n@RELATION r\n@attribute n REAL\n@Attribute c {{{declared}}}\n"
    text += "@attribute 's t' string\n@DATA\n"
    for number, *words in rows:
        spelt = ["?" if number is None else repr(number)]
        spelt += ["?" if word is None else quoted(word) for word in words]
        sparse = "{" + ", ".join(f"{place} {cell}" for place, cell in enumerate(spelt)) + "}"
        text += data.draw(st.sampled_from([",".join(spelt), " , ".join(spelt), sparse]))
        text += data.draw(st.sampled_from(["\n", "\r\n", " % it's\n\n", ", {2}\n"]))
    path = tmp_path_factory.mktemp("arff") / "r.arff"
    path.write_bytes(text.encode())
    frame = tenfold.read(path)
    assert list(frame["c"].cat.categories) == values
    assert frame.astype(object).where(frame.notna(), None).to_numpy().tolist() == list(
        map(list, rows)
    )
