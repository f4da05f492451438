"""A value means in new rows, and in a later version, what it meant in training."""

import io
from datetime import datetime
from decimal import Decimal

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tenfold.config.read import ReadSettings
from tenfold.errors import DataError
from tenfold.readers.description import schema_of
from tenfold.readers.frames import read_frame
from tenfold.readers.identifiers import has_identifier_name
from tenfold.readers.load import read_source
from tenfold.readers.new_rows import NewRows
from tenfold.readers.reading import type_of
from tenfold.readers.schema import TableSchema

PLAIN = ReadSettings()


def stored(data, settings=PLAIN):
    return msgspec.json.decode(msgspec.json.encode(schema_of(data, settings)), type=TableSchema)


def values(column):
    return [None if pd.isna(value) else value for value in column.tolist()]


@pytest.fixture
def write(tmp_path):
    def write(cells, name="t.csv"):
        rows = "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells.split("|")))
        (tmp_path / name).write_text(f"n,x\n{rows}")
        return tmp_path / name

    return write


JUNE = datetime(2024, 6, 15)
DAYS = "2024-01-03|2024-12-20"
SAME = [
    ("0|1|2|3+", "2.0|0.0||2,0|4.0", ["2", "0", None, "2", "4"]),
    ("07|08|09", "7|10|3", ["07", "10", "03"]),
    ("10001|94110", "02134|10001.0", [2134, 10001]),
    ("yes|no", "TRUE|false|1|N", ["yes", "no", "yes", "no"]),
    ("true|false", "Yes|0|1.0", [True, False, True]),
    ("0|1", "TRUE|FALSE|", [1, 0, None]),
    ("Leeds|New York", "LEEDS|new  york|Bath", ["Leeds", "New York", "Bath"]),
    ("09:30|14:00", "9:30:00|2:00 PM", ["09:30", "14:00"]),
    ("2024-05|2024-06", "2024-06-01", ["2024-06"]),
    ("26%|89%", "90%|7%", [90, 7]),
    ("26%|89%", "90|7", [90, 7]),
    ("0.26|0.89", "90%|7%", [0.9, 0.07]),
    ("26|89", "90%|7%", [90, 7]),
    ("$5|$7.5", "6|1200", [6, 1200]),
    (DAYS, "45458|45458.5|15 Jun 2024", [JUNE, JUNE.replace(hour=12), JUNE]),
    (DAYS, "20240615", [JUNE]),
    (DAYS, "6/15/24|Saturday, June 15, 2024|15-Jun-24", [JUNE] * 3),
    (DAYS, "1718409600", [JUNE]),
    ("31/01/2024|01/02/2024", "05/06/2024", [datetime(2024, 6, 5)]),
    ("2024-06-01T09:00-07:00", "2024-06-15 09:00|2024-06-15T16:00Z", [JUNE.replace(hour=16)] * 2),
]


@pytest.mark.parametrize(("trained", "new", "expected"), SAME)
def test_new_rows_come_back_as_training_spelt_them(write, trained, new, expected):
    reader = NewRows(stored(read_source(write(trained), PLAIN)), ["x"])
    [data] = reader.from_file(write(new))
    assert values(data.frame["x"]) == expected
    for frame in (pd.read_csv(write(new)), pd.read_csv(write(new), dtype="str")):
        assert values(reader.from_frame(frame)["x"]) == expected
        assert values(reader.from_frame(pa.table(frame))["x"]) == expected


@pytest.mark.parametrize(("trained", "new", "expected"), SAME[:-1])
def test_a_later_version_keeps_types_and_is_its_own_heir(write, trained, new, expected):
    first = stored(read_source(write(trained), PLAIN))
    later = read_source(write(new), PLAIN, schema=first)
    assert values(later.frame["x"]) == expected
    assert stored(later).types == first.types
    again = read_source(write(new), PLAIN, schema=stored(later))
    pd.testing.assert_frame_equal(again.frame, later.frame)
    assert (again.notes, stored(again)) == (later.notes, stored(later))


@pytest.mark.parametrize(
    ("trained", "new", "cause"),
    [
        ("26%|89%", "0.9|0.1", "per cent"),
        ("0.26|0.89", "0.5%", "per cent"),
        ("$5|$7", "€5", r"was in \$"),
        ("007|07|x", "7", "could be '007' or '07'"),
        ("410000000000000003|x", "4.1E+17", "last digits"),
        (DAYS, "2024", "no likely date"),
        (DAYS, "05/06/2024", "could be"),
        ("2024-01-01T09:00-08:00|2024-06-01T09:00-07:00", "2024-06-15 09:00", "no zone"),
        ("2024-01-01 09:00", "2024-06-15T09:00-07:00", "has a zone"),
        ("1.5|2", "soon", "not a number"),
    ],
)
def test_what_cannot_be_told_is_refused_by_column(write, trained, new, cause):
    reader = NewRows(stored(read_source(write(trained), PLAIN)), ["x"])
    with pytest.raises(DataError, match=f"line 2: .* in column 'x' .*{cause}"):
        list(reader.from_file(write(new)))
    with pytest.raises(DataError, match=f"line 1: .* in column 'x' .*{cause}"):
        reader.from_frame(pd.read_csv(write(new), dtype="str"))


@pytest.mark.parametrize(
    ("trained", "new", "kind"),
    [
        ("red|blue", "1.5|2", "number"),
        ("1.5|2", "red|blue", "nominal"),
        (DAYS, "3|4", "number"),
        ("1|2", "12345678901234567890|12345678901234567891", "nominal"),
        ("|", "red|blue", "nominal"),
    ],
)
def test_a_real_change_of_type_shows(write, trained, new, kind):
    schema = stored(read_source(write(trained), PLAIN))
    assert stored(read_source(write(new), PLAIN, schema=schema)).types["x"] == kind


def test_two_spellings_side_by_side_stay_apart_for_the_checks(write):
    schema = stored(read_source(write("leeds|1.1"), PLAIN))
    later = read_source(write("leeds|Leeds|1.10"), PLAIN, schema=schema)
    assert values(later.frame["x"]) == ["leeds", "Leeds", "1.10"]


def test_a_changed_setting_overrides_the_past(write):
    stated = ReadSettings(types={"x": "nominal"})
    schema = stored(read_source(write("1|2"), stated), stated)
    assert values(read_source(write("1|2"), PLAIN, schema=schema).frame["x"]) == [1, 2]


def test_a_named_zone_follows_the_clocks():
    times = pd.to_datetime(["2024-01-01 09:00"]).tz_localize("America/Los_Angeles")
    reader = NewRows(stored(read_frame(pd.DataFrame({"x": times}), PLAIN)), ["x"])
    new = pd.DataFrame({"x": pd.to_datetime(["2024-01-15 09:00", "2024-06-15 09:00"])})
    assert reader.from_frame(new)["x"].dt.hour.tolist() == [17, 16]


def test_a_stated_zone_serves_for_times_without_one(write):
    settings = ReadSettings(zone="Europe/Paris")
    assert values(read_source(write("2024-06-15 02:00"), settings).frame["x"]) == [JUNE]


def test_only_the_needed_columns_matter_and_empty_rows_are_kept(tmp_path):
    (tmp_path / "t.csv").write_text("id,a,remark,day\n1,2,,2024-01-31\n2,3,,2024-01-31\n")
    reader = NewRows(stored(read_source(tmp_path / "t.csv", PLAIN)), ["a", "remark"], [], ["id"])
    (tmp_path / "t.csv").write_text("day,Remark,A,ID\n01/02/2024,rang,5,007\n,,,\n\n,,6,8\n")
    [data] = reader.from_file(tmp_path / "t.csv")
    assert {name: values(column) for name, column in data.frame.items()} == {
        "id": ["007", None, "8"],
        "a": [5, None, 6],
        "remark": [None] * 3,
    }
    assert data.origin["line"].tolist() == [2, 3, 5]
    with pytest.raises(DataError, match="lacks columns that the model needs: 'a'"):
        reader.from_frame(pd.DataFrame({"id": [1]}))


def test_any_column_of_new_rows_may_show_another_order_of_dates(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n31/01/2024,31/01/2024\n")
    reader = NewRows(stored(read_source(tmp_path / "t.csv", PLAIN)), ["a"])
    (tmp_path / "t.csv").write_text("a,b\n06/05/2024,06/15/2024\n")
    assert values(next(reader.from_file(tmp_path / "t.csv")).frame["a"]) == [datetime(2024, 6, 5)]


@pytest.mark.parametrize("rows", [0, 2])
def test_columns_with_no_values_keep_their_types(tmp_path, rows):
    names = [f"w{n}" for n in range(30)]
    frame = pd.DataFrame({"a": 1.5, "b": "x", "c": True, "d": JUNE, "e": names})
    schema = stored(read_frame(frame, PLAIN))
    empty, reader = pd.DataFrame(np.nan, range(rows), frame.columns), NewRows(schema, frame)
    empty.to_csv(tmp_path / "t.csv", index=False)
    [data] = reader.from_file(tmp_path / "t.csv")
    for found in (data.frame, reader.from_frame(empty), reader.from_frame(empty.astype(object))):
        assert {name: type_of(column) for name, column in found.items()} == schema.types
        assert (len(found), found.count().sum()) == (rows, 0)


def test_the_units_of_format_1_come_from_its_notes(write):
    data = read_source(write("26%|89%"), PLAIN)
    data.conventions.clear()
    assert stored(data).columns["x"].unit == "%"


def test_a_frame_reads_as_its_csv_does(tmp_path):
    text = "id,when,gappy,word,flag\n" + "".join(
        f"{n},2024-01-{n:02},{'?' if n == 3 else n / 2},{'ab'[n % 2]},{n > 4}\n"
        for n in range(1, 9)
    )
    (tmp_path / "t.csv").write_text(text)
    expected = read_source(tmp_path / "t.csv", PLAIN).frame
    for options in ({}, {"index_col": "id"}, {"dtype": "str"}, {"dtype_backend": "pyarrow"}):
        frame = pd.read_csv(io.StringIO(text), **options)
        pd.testing.assert_frame_equal(read_frame(frame, PLAIN).frame, expected)


def test_objects_in_a_frame_keep_their_values():
    frame = pd.DataFrame(
        {
            "zip": ["10001", "94110"],
            "version": ["1.9", "1.10"],
            "typed": ["2.50", "10.25"],
            "price": [Decimal("0.35"), None],
            "long": [2**70, 2**70 + 1],
            "mixed": [2, "3+"],
            5: np.array([0.3, 0.1], np.float32),
        },
        index=[9, 4],
    )
    assert {name: values(column) for name, column in read_frame(frame, PLAIN).frame.items()} == {
        "zip": ["10001", "94110"],
        "version": ["1.9", "1.10"],
        "typed": [2.5, 10.25],
        "price": [0.35, None],
        "long": [str(2**70), str(2**70 + 1)],
        "mixed": ["2", "3+"],
        "5": [0.3, 0.1],
    }


def test_identifiers_are_named_in_any_letter_case():
    named = "CUSTOMERID customerid CustomerID order_id ID_CLIENT ACCOUNTNO InvoiceNo jobid ROWNUM"
    others = "PAID amountpaid is_valid GRID maxbid Humid casino MONKEY spend num_orders"
    assert [name for name in (named + " " + others).split() if has_identifier_name(name)] == (
        named.split()
    )
