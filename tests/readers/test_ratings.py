import html
import json
import zipfile
from xml.sax.saxutils import quoteattr

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tenfold
from tenfold.config.read import ReadSettings
from tenfold.readers.load import read_source


@pytest.mark.parametrize("name", ["u.data", "ratings.dat", "ratings.csv"])
def test_titles_are_in_each_layouts_own_encoding(cases, name):
    assert tenfold.read(cases / "movielens-latin1" / name)["title"][0].startswith("Café Fermé")


def test_movielens_is_the_same_as_a_folder_a_zip_or_one_file(real_data, tmp_path):
    folder = real_data / "ml-100k"
    with zipfile.ZipFile(tmp_path / "ml.zip", "w") as archive:
        for path in folder.iterdir():
            archive.write(path, f"ml-100k/{path.name}")
    frame = tenfold.read(folder)
    assert frame.iloc[0].tolist() == [
        "196",
        "242",
        3,
        pd.Timestamp(881250949, unit="s"),
        "Kolya (1996)",
    ]
    assert frame.equals(tenfold.read(folder / "u.data"))
    zipped = read_source(tmp_path / "ml.zip", ReadSettings())
    assert zipped.origin["split"].value_counts().tolist() == [20_000] * 5


def test_markup_in_notes_and_tag_separators(cases):
    frame = tenfold.read(cases / "bookmarks-markup-in-notes/input.html")
    assert frame["item"].tolist() == ["http://example.org/a", "http://example.org/b?x=1&copy=2"]
    assert frame["tags"].tolist() == [["maths"], []]
    folder = cases / "bookmarks-tag-separators"
    assert tenfold.read(folder / "input.html")["tags"][0] == ["slow food", "bread"]
    assert tenfold.read(folder / "input.xml")["tags"][0] == ["slowfood", "bread"]


WORD = st.text(st.sampled_from("a<>&;'\"é日=#"), min_size=1, max_size=6)
BOOKMARK = st.tuples(WORD, WORD, st.lists(WORD, max_size=3, unique=True), st.booleans())


@settings(max_examples=25)
@given(st.lists(BOOKMARK, min_size=1, max_size=4, unique_by=lambda bookmark: bookmark[0]))
def test_each_export_gives_back_what_was_written(tmp_path_factory, bookmarks):
    folder, time = tmp_path_factory.mktemp("exports"), "2008-01-10T21:20:00Z"
    netscape = "".join(
        f'<DT><A HREF="{html.escape(url)}" ADD_DATE="1200000000" PRIVATE="{private:d}" '
        f'TAGS="{html.escape(",".join(tags))}">{html.escape(title)}</A>\n<DD><!-- <script>\n'
        for url, title, tags, private in bookmarks
    )
    posts = [
        {"href": url, "description": title, "time": time, "shared": "no" if private else "yes"}
        | dict.fromkeys(("tag", "tags"), " ".join(tags))
        for url, title, tags, private in bookmarks
    ]
    xml = "".join(f"<post {' '.join(f'{k}={quoteattr(v)}' for k, v in p.items())}/>" for p in posts)
    (folder / "a.html").write_text(f"<!DOCTYPE NETSCAPE-Bookmark-file-1>\n{netscape}", "utf-8")
    (folder / "b.xml").write_text(f"<posts>{xml}</posts>", "utf-8")
    (folder / "c.json").write_text(json.dumps(posts, indent=1))
    frame = tenfold.read(folder)
    assert frame[["user", "item", "title", "tags"]].to_numpy().tolist() == [
        [user, *bookmark] for user in "abc" for *bookmark, private in bookmarks if not private
    ]
    assert (frame["time"] == pd.Timestamp("2008-01-10 21:20")).all()
    assert len(tenfold.read(folder, include_private=True)) == 3 * len(bookmarks)


@pytest.mark.parametrize(
    ("name", "columns", "time"),
    [
        ("user_taggedbookmarks-timestamps.dat", "timestamp", "1289255362000"),
        ("user_taggedbookmarks.dat", "day month year hour minute second", "8 11 2010 22 29 22"),
    ],
)
def test_hetrec_joins_tags_and_addresses(tmp_path, name, columns, time):
    rows = f"userID bookmarkID tagID {columns}\r\n8 1 1 {time}\r\n9 1 2 {time}\r\n8 1 2 {time}\r\n"
    (tmp_path / name).write_bytes(rows.replace(" ", "\t").encode())
    (tmp_path / "tags.dat").write_bytes(b"id\tvalue\n1\tnull\n2\tcaf\xe9\n")
    (tmp_path / "bookmarks.dat").write_text(
        'id\tmd5\ttitle\turl\n1\tab\t"Open, quote\thttp://example.org/\n'
    )
    shared = ["http://example.org/", pd.Timestamp("2010-11-08 22:29:22"), '"Open, quote']
    expected = [["8", *shared, ["null", "café"]], ["9", *shared, ["café"]]]
    assert tenfold.read(tmp_path).to_numpy().tolist() == expected


def test_plays_and_quantities_are_weights(tmp_path, cases):
    (tmp_path / "t.csv").write_text("user,item,plays,Genre,country\n1,a,3,pop,UK\n1,b,0,,UK\n")
    data = read_source(tmp_path / "t.csv", ReadSettings(kind="ratings"))
    assert data.frame.to_dict("list") == {"user": ["1", "1"], "item": ["a", "b"], "weight": [3, 0]}
    assert data.items[["item", "Genre"]].to_numpy().tolist() == [["a", "pop"]]
    assert data.users.to_numpy().tolist() == [["1", "UK"]]
    (tmp_path / "t.csv").write_text("user,item,plays\n1,a,3\n")
    assert list(tenfold.read(tmp_path / "t.csv")) == ["user", "item", "weight"]
    till = tenfold.read(cases / "purchase-log-item-column/till.csv", kind="ratings")
    assert till.iloc[0].tolist() == ["501", "S17", 3, pd.Timestamp("2024-03-01")]


def test_movielens_brings_what_is_known_of_films_and_users(real_data):
    data = read_source(real_data / "ml-100k", ReadSettings())
    assert data.items.iloc[0].tolist()[2:] == ["Animation|Children's|Comedy", 1995]
    assert data.users.iloc[0].tolist() == ["1", 24, "M", "technician"]
    tags = read_source(real_data / "ml-latest-small", ReadSettings()).items["tags"]
    assert "pixar" in tags[0].split("|")
