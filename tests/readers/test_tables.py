import gzip
import io
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime, time, timedelta

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tenfold
from tenfold.config.read import ReadSettings
from tenfold.errors import DataError
from tenfold.readers.description import schema_of
from tenfold.readers.load import read_source
from tenfold.readers.new_rows import NewRows

CLEAN = """\
code,country,price,day,paid
007,NA,1.5,2024-01-31,true
012,"Congo, DR",1200.25,2024-02-01,false
130,null,,2024-12-25,true
"""
UNTIDY = {
    "semicolons and decimal commas": "code;country;price;day;paid\n007;NA;1,5;31.01.2024;TRUE\n"
    "012;Congo, DR;1.200,25;01.02.2024;FALSE\n130;null;;25.12.2024;TRUE\n",
    "tabs": CLEAN.replace(",", "\t").replace('"Congo\t DR"', "Congo, DR"),
    "a mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "a title": "Sales, 2024\n\n" + CLEAN,
    "empty rows": CLEAN.replace("true\n", "true\n,,,,\n\n"),
    "padding": CLEAN.replace("code,country", " code , country ").replace(",NA,", ", NA ,"),
    "month names": CLEAN.replace("2024-01-31", "31 Jan 2024").replace(
        "2024-02-01", "1 February 2024"
    ),
    "a total": CLEAN + "Total,,1201.75,,\n",
    "dashes under the header": CLEAN.replace("paid\n", "paid\n---,---,-,,\n"),
    "units under the header": CLEAN.replace("paid\n", "paid\n-,,$,,\n"),
    "groups above the header": "Place,,Sale,,Status\n" + CLEAN,
    "full-width digits": CLEAN.replace("1.5", "\uff11\uff0e\uff15"),
    "a missing word": CLEAN.replace("null,,", "null,N/A,"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **settings):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tenfold.read(tmp_path / name, **settings)

    return read


def test_text_that_looks_missing_or_numeric_survives(read):
    frame = read(CLEAN)
    assert frame["code"].tolist() == ["007", "012", "130"]
    assert frame["country"].tolist() == ["NA", "Congo, DR", "null"]
    assert [dtype.kind for dtype in frame.dtypes] == list("OOfMb")


@pytest.mark.parametrize("variant", UNTIDY)
def test_an_untidy_file_gives_the_same_table(read, variant):
    pd.testing.assert_frame_equal(read(UNTIDY[variant]), read(CLEAN))


def test_other_containers_give_the_same_table(read, tmp_path):
    clean = read(CLEAN)
    clean.astype({"code": "str", "country": "str"}).to_parquet(tmp_path / "t.parquet")
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("folder/t.csv", CLEAN)
        archive.writestr("__MACOSX/folder/._t.csv", "clutter")
    book = openpyxl.Workbook()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet("data")
    for row in (
        ["Sales"],
        [],
        list(clean),
        *clean.astype(object).where(clean.notna(), None).to_numpy(),
    ):
        sheet.append(list(row))
    book.save(tmp_path / "t.xlsx")
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    for name in ("t.parquet", "t.zip", "t.xlsx", "t.csv.gz"):
        pd.testing.assert_frame_equal(tenfold.read(tmp_path / name), clean, obj=name)
    assert read_source(tmp_path / "t.xlsx", ReadSettings()).origin["line"].tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("content", "cause", "setting", "value"),
    [
        (b"a,b\n1,01/02/2024\n", "line 2.*day_first", {"day_first": True}, datetime(2024, 2, 1)),
        (b"a,b\n1,caf\xe9\n", "line 2.*UTF-8.*encoding", {"encoding": "cp1252"}, "café"),
        (b'a,b\n1,"1,234"\n', "line 2.*decimal", {"decimal": ","}, 1.234),
    ],
)
def test_what_is_ambiguous_names_its_setting(read, content, cause, setting, value):
    with pytest.raises(DataError, match=f"(?s){cause}"):
        read(content)
    assert read(content, **setting)["b"][0] == value


def test_a_last_row_that_only_says_total_is_data(read):
    assert len(read("kind,n\npartial,1\npartial,2\ntotal,7\n")) == 3
    assert len(read("kind,n\npartial,1\npartial,2\nTotal,3\n")) == 2


@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("a,b\n-,-\n+,-\n-,+\n", "a b", 3),
        ("name,2019,2021\nx,1,2\ny,3,4\n", "name 2019 2021", 2),
        ("land,2020-01-01,2020-01-02\nx,1,2\n", "land 2020-01-01 2020-01-02", 1),
        ("y,400,410,420,430\na,0.1,0.4,0.2,0.3\n", "y 400 410 420 430", 1),
        ("1,2,3,4\n5,1,2,2\n", "column_1 column_2 column_3 column_4", 2),
        ('"a","b"\n"1",5,"x"\n"2",6,"y"\n', "column_1 a b", 2),
        ("a,b,\n1,2\n", "a b", 1),
    ],
)
def test_the_header_is_told_from_the_data(read, text, columns, rows):
    frame = read(text)
    assert (" ".join(frame), len(frame)) == (columns, rows)


def test_lines_count_through_breaks_in_cells_and_blank_rows(tmp_path):
    (tmp_path / "t.csv").write_text('Title\n\nn,note\n1,"two\nlines"\n\n2,x\n3,y\n')
    assert read_source(tmp_path / "t.csv", ReadSettings()).origin["line"].tolist() == [4, 7, 8]


def test_a_word_far_down_a_column_of_numbers_keeps_all_spellings(read):
    frame = read("a,b\n" + "1.50,2\n" * 900_000 + "oops,3\n")
    assert (list(frame["a"].cat.categories), frame["b"].sum()) == (["1.50", "oops"], 1_800_003)


def test_a_table_with_a_customer_and_a_product_is_not_ratings(read):
    assert "age" in read("customer,product,score,age,left\n1,a,3,40,no\n2,b,4,50,yes\n")
    assert list(read("Customer ID,product,Stars,note\n1,a,3,x\n")) == ["user", "item", "rating"]
    assert read("who,what\n007,b\n", user="who", item="what")["user"].tolist() == ["007"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n192.168.100.200,1.5\n10.100.100.100,2\n", ["192.168.100.200", "10.100.100.100"]),
        ("a;b\n192.168.100.200;1,5\n", ["192.168.100.200"]),
        ("a;b\n1.000.000.000;1,5\n", [10**9]),
        ("a,b\n+5,1\n-12345678,2\n+12345678,3\n", [5, -12345678, 12345678]),
        ('a,b\n"C:\\",1\n"D:\\",2\n', ["C:\\", "D:\\"]),
        ('a,b\n"3\\"",1\n"a\\\\b",2\n', ['3"', "a\\b"]),
        ('"a","b"\n"NA",1\nNA,NA\n"EU",3\n', ["NA", None, "EU"]),
        ("a,b\n2,1\n2.0,2\n3+,3\n", ["2", "2", "3+"]),
        ("a,b\n1.0,1\n1.5,2\nbeta,3\n", ["1.0", "1.5", "beta"]),
    ],
)
def test_values_keep_what_tells_them_apart(read, text, expected):
    assert [None if pd.isna(value) else value for value in read(text)["a"]] == expected


@pytest.mark.parametrize(
    ("rows", "classes"),
    [
        ("NA,yes\n1,NA\n2,no", "no yes"),
        ("3,yes\n1,NA\n2,no", "NA no yes"),
        ("NA,EU\n1,NA", "EU NA"),
    ],
)
def test_na_is_no_class_where_the_file_writes_it_for_a_gap(tmp_path, rows, classes):
    (tmp_path / "t.csv").write_text(f"age,label\n{rows}\n")
    data = read_source(tmp_path / "t.csv", ReadSettings(), target="label")
    assert " ".join(data.frame["label"].cat.categories) == classes


def test_a_time_with_a_zone_is_not_shifted_twice(read, tmp_path):
    frame = read("n,at\n1,2024-06-15T09:00-07:00\n")
    data = read_source(tmp_path / "t.csv", ReadSettings())
    again = NewRows(schema_of(data, ReadSettings()), ["at"]).from_frame(frame)
    assert again["at"][0] == data.frame["at"][0] == datetime(2024, 6, 15, 16)


def ods(rows):
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", kind)
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def test_xls_and_ods_are_read_and_a_database_is_named(read, cases, tmp_path):
    assert tenfold.read(cases.parent / "sheets/shops.xls").to_dict("list") == {
        "region": ["north", "north"],
        "staff": [3, 8],
        "opened": [datetime(2024, 1, 31), datetime(2024, 1, 2)],
    }
    row = "<table:table-row{}><table:table-cell {}</table:table-cell></table:table-row>".format
    header = row("", 'office:value-type="string"><text:p>n</text:p>')
    cell = 'office:value-type="percentage" office:value="0.5">'
    rows = row("", f'table:number-rows-spanned="2" {cell}') + row("", ">") + row("", cell)
    assert read(ods(header + rows), "t.ods")["n"].tolist() == [0.5] * 3
    assert read_source(tmp_path / "t.ods", ReadSettings()).conventions["units"] == {"n": "share"}
    with pytest.raises(DataError, match="limit"):
        read(ods(header + row(' table:number-rows-repeated="999999999"', cell)), "t.ods")
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("create table t (a)")
    with pytest.raises(DataError, match=r"(?s)SQLite database.*--sql"):
        tenfold.read(tmp_path / "shop.db")


def test_durations_are_seconds_in_a_sheet_and_in_its_csv(tmp_path):
    book = openpyxl.Workbook()
    for row in (["n", "took"], [1, timedelta(hours=26, minutes=30)], [2, time(0, 1, 30)]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    data = read_source(tmp_path / "t.xlsx", ReadSettings())
    (tmp_path / "t.csv").write_text("n,took\n1,26:30:00\n2,0:01:30\n")
    [new] = NewRows(schema_of(data, ReadSettings()), ["took"]).from_file(tmp_path / "t.csv")
    assert data.frame["took"].tolist() == new.frame["took"].tolist() == [95_400, 90]


WORDS = st.text(st.sampled_from('ab é日,;"\n\t|'), max_size=5).map(lambda text: f"w{text}w")


@given(
    st.lists(
        st.tuples(
            st.integers(-(2**62), 2**62), st.floats(-1e30, 1e30).map(lambda x: x + 0.0), WORDS
        ),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(",\t|"),
)
def test_what_is_written_is_read(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    pd.DataFrame(rows, columns=["whole", "real", "word"]).to_csv(path, sep=separator, index=False)
    assert list(tenfold.read(path).itertuples(index=False, name=None)) == rows


def test_every_real_file_of_data_reads(real_data):
    prose = (".md", ".names", ".arff")
    for path in real_data.rglob("*"):
        if path.is_file() and not (
            path.suffix in prose or path.stem.lower() == "readme" or "j48" in path.parent.name
        ):
            assert len(tenfold.read(path, include_private=True)), path
    heart = tenfold.read(real_data / "cleveland/processed.cleveland.data")
    assert (heart.shape, int(heart.isna().sum().sum())) == ((303, 14), 6)
