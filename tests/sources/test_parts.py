"""Folders, patterns and partitions, and what each new part costs."""

import os
import shutil
import threading
import time

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from workbench import customers, tastes

import tenfold
from tenfold.config.read import ReadSettings
from tenfold.errors import ConfigError, DataError, TransientError
from tenfold.readers.load import read_batches
from tenfold.sources import batches, writers
from tenfold.sources.opening import is_input
from tenfold.sources.selection import parts_of_folder
from tenfold.stages import ingest as ingesting
from tenfold.stages.snapshot import input_digest, snapshot


def in_days(intake, frame, count, folder="daily"):
    for day, rows in enumerate(np.array_split(np.arange(len(frame)), count), 1):
        intake.write(f"{folder}/day-{day}.csv", frame.iloc[rows])


@pytest.mark.parametrize(
    ("names", "parts"),
    [
        ("b-10.csv b-2.csv README.md notes.txt .b.csv c.csv.tmp", "b-2.csv b-10.csv"),
        ("_SUCCESS part-0.parquet .part-0.parquet.crc _metadata", "part-0.parquet"),
        ("1.csv.zip 2.csv licensees.csv LICENSE", "1.csv.zip 2.csv licensees.csv"),
        ("a.csv a.csv.zip", "a.csv"),
        ("1.csv.zip 2.csv.zip 3.csv", "1.csv.zip 2.csv.zip 3.csv"),
        ("a.csv b.csv old/c.csv", "a.csv b.csv"),
        ("export/a.csv export/old/b.csv", "export/a.csv"),
        ("2024/12/31.csv 2025/01/01.csv", "2024/12/31.csv 2025/01/01.csv"),
        ("y=1/000000_0 y=2/000000_0 _SUCCESS", "y=1/000000_0 y=2/000000_0"),
        ("part-0.json part-1.json", "part-0.json part-1.json"),
        ("ratings.csv movies.csv tags.csv links.csv", None),
        ("ml-100k/u.data ml-100k/u.item", None),
        ("ann.html bob.json notes.txt", None),
    ],
)
def test_which_files_of_a_folder_are_its_parts(names, parts):
    found = parts_of_folder(names.split(), ReadSettings(), "f", lambda name, size: b"[]")
    assert (found and " ".join(place.name for place in found)) == parts


@pytest.mark.parametrize(
    ("names", "words"),
    [("a.csv a.parquet", "same rows twice"), ("_delta_log/0.json part-0.parquet", "Delta")],
)
def test_a_folder_whose_files_would_give_wrong_rows_is_refused(names, words):
    with pytest.raises(DataError, match=words):
        parts_of_folder(names.split(), ReadSettings(), "f", lambda name, size: b"[]")


def test_a_folder_as_spark_writes_it_is_one_table(cases):
    folder = cases / "parquet-folder-of-parts/visits.parquet"
    frame, theirs = tenfold.read(folder), pd.read_parquet(folder)
    assert len(frame) == 40
    assert_frame_equal(frame.astype(str), theirs.astype(str))


def test_json_files_that_hold_a_record_on_each_line_are_parts(intake):
    for day in (1, 2):
        intake.write(f"daily/{day}.json", customers(5, day).to_json(orient="records", lines=True))
    assert intake("daily").about.rows == 10


def awkward(random, rows):
    """Columns whose type a few of their rows do not show."""

    def rarely(usual, rare):
        return np.where(np.arange(rows) == random.integers(rows), rare, usual)

    whole = random.integers(0, 50, rows).astype(str)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows) // 3, "D")
    return pd.DataFrame(
        {
            "fraction": rarely(whole, "2.5"),
            "gap": rarely(whole, ""),
            "word": rarely(whole, "many"),
            "zip": rarely(random.integers(10_000, 10_005, rows).astype(str), "01234"),
            "late": rarely("", random.choice(["x", "3", "true", "2024-05-06"])),
            "day": days.strftime("%d/%m/%Y"),
            "share": np.char.add(whole, "%"),
            "flag": rarely(random.choice(["true", "false"], rows), ""),
            "who": [f"u{n}" for n in random.integers(0, random.choice([25, 500]), rows)],
            "label": random.choice(["yes", "no"], rows),
        }
    )


@pytest.mark.parametrize("seed", range(4))
def test_parts_in_any_column_order_are_the_table_that_one_file_is(intake, seed):
    random = np.random.default_rng(seed)
    frame = awkward(random, 90)
    cuts = np.sort(random.integers(1, 90, 3))
    for number, rows in enumerate(np.split(np.arange(90), cuts)):
        columns = random.permutation(frame.columns) if number else frame.columns
        intake.write(f"parts/{number}.csv", frame.iloc[rows][columns])
    whole = tenfold.read(intake.write("one.csv", frame))
    assert_frame_equal(intake("parts").data, whole)
    assert_frame_equal(tenfold.read(intake.root / "parts/*.csv"), whole)


def test_words_that_repeat_only_across_parts_are_nominal(intake):
    shops = [f"the shop in street {number}" for number in range(1200)]
    in_days(intake, customers(3600).assign(shop=shops * 3), 3)
    assert intake("daily").about.columns["shop"] == "nominal"


def test_a_table_in_parts_is_read_by_column_row_and_part(intake):
    frame = customers(30)
    in_days(intake, frame, 3)
    intake.write("daily/day-4.csv", "")
    intake.write("daily/day-5.csv", frame[:0])
    ingested = intake("daily")
    assert [(p.rows, p.start) for p in ingested.parts] == [
        (10, 0),
        (10, 10),
        (10, 20),
        *[(0, 30)] * 2,
    ]
    some = ingested.reading(["age", "plan"], [3, 10, 29])
    assert_frame_equal(
        some.frame, ingested.data.loc[[3, 10, 29], ["age", "plan"]].reset_index(drop=True)
    )
    assert some.origin.to_numpy().tolist() == [
        [5, "day-1.csv"],
        [2, "day-2.csv"],
        [11, "day-3.csv"],
    ]
    [batch] = ingested.batches(ingested.parts[1], ["age"])
    assert batch["age"].tolist() == frame["age"][10:20].tolist()
    assert ingested.origin_of(ingested.parts[1])["line"].tolist() == list(range(2, 12))
    assert_frame_equal(ingested.layout().frame, ingested.data[:0])


def test_many_values_and_declared_ones_survive_the_join(intake):
    frame = customers(900).assign(shop=[f"s{n // 3}" for n in range(900)], size=[3, 1, 2] * 300)
    in_days(intake, frame, 3)
    intake.write("one.csv", frame)
    read = {"values": {"size": [3, 2, 1, 0], "plan": ["pro", "plus", "basic"]}}
    assert_frame_equal(intake("daily", read=read).data, intake("one.csv", read=read).data)


def test_a_large_file_is_stored_batch_by_batch(intake, monkeypatch):
    path, small = intake.write("one.parquet", customers(3000)), {"size": 20_000}
    monkeypatch.setattr(batches, "read_batches", lambda *a, **k: read_batches(*a, **k | small))
    monkeypatch.setattr(ingesting, "WHOLE_CELLS", 5000)
    ingested = intake("one.parquet")
    assert len(ingested.parts[0].batches) > 2
    assert_frame_equal(ingested.data, tenfold.read(path))
    assert ingested.origin.to_dict("list") == {"line": list(range(1, 3001))}


def test_a_part_without_weights_weighs_one_beside_a_part_with_them(intake):
    header = "@relation r\n@attribute n numeric\n@attribute c {z,y}\n@data\n"
    intake.write("parts/1.arff", f"{header}1,z,{{2}}\n")
    intake.write("parts/2.arff", f"{header}2,y\n")
    assert intake("parts").origin["weight"].tolist() == [2, 1]


def test_partition_folders_are_columns(intake):
    frame = customers(60).assign(year=[2023, 2024] * 30, city=["São Paulo", "a/b", None] * 20)
    frame.to_parquet(intake.root / "lake", partition_cols=["year", "city", "label"])
    ingested = intake("lake", target="label")
    found = ingested.data.sort_values("spend", ignore_index=True)
    expected = frame.sort_values("spend", ignore_index=True)
    assert_frame_equal(found.astype(str), expected[found.columns].astype(str))
    assert (ingested.about.columns["year"], ingested.about.target) == ("number", "label")


def test_columns_are_matched_by_name_and_a_lost_one_is_named(intake):
    frame = customers(30)
    intake.write("daily/1.csv", frame[:10].drop(columns="visits"))
    intake.write("daily/2.csv", frame[10:20].rename(columns=str.upper))
    intake.write("daily/3.csv", frame[20:].rename(columns=str.upper).drop(columns="AGE"))
    ingested = intake("daily")
    assert ingested.data.count().to_dict() == {
        "spend": 30, "age": 20, "plan": 30, "label": 30, "VISITS": 20
    }  # fmt: skip
    assert ingested.lost_columns == {"age": ["3.csv"]}
    intake.write("daily/prices.csv", "plan,price\nbasic,1\n")
    with pytest.raises(DataError, match=r"prices\.csv and .* are not one table"):
        intake("daily")


def test_every_bad_part_is_named_with_its_line(intake):
    for name, last in (("a", "3,4"), ("b", "x,4"), ("c", "y,4")):
        intake.write(f"daily/{name}.csv", f"n,m\n1,2\n{last}\n")
    with pytest.raises(DataError, match=r"(?s)b\.csv, line 3.*c\.csv, line 3"):
        intake("daily", read={"types": {"n": "number"}})


def test_a_new_part_is_all_that_is_parsed_and_stored(intake):
    frame = customers(21 * 400)
    in_days(intake, frame, 21)
    last = (intake.root / "daily/day-21.csv").rename(intake.root / "later.csv")
    first = intake("daily")
    before = intake.stored_bytes()
    last.rename(intake.root / "daily/day-21.csv")
    second = intake("daily", first)
    assert intake.parsed == ["day-21.csv"]
    assert intake.stored_bytes() < 1.1 * before
    assert second.parts[:20] == first.parts
    assert second.about.rows == len(frame)


def test_a_damaged_part_is_stored_again(intake):
    in_days(intake, customers(20), 2)
    first = intake("daily")
    rows, store = first.data, first.path.parents[1]
    for pattern in ("input/*/files/day-1.csv", f"{first.parts[0].folder}/data-*"):
        next(store.glob(pattern)).write_text("damaged")
    assert_frame_equal(intake("daily", first).data, rows)
    assert intake.parsed == ["day-1.csv"]


def test_an_edit_of_the_same_size_and_time_is_seen(intake):
    path = intake.write("daily/a.csv", "n,m\n1,2\n")
    intake.write("daily/b.csv", "n,m\n3,4\n")
    job, then = intake.job("daily/*.csv"), path.stat()
    digest = input_digest(job)
    assert snapshot(job).digest == digest
    path.write_text("n,m\n1,3\n")
    os.utime(path, ns=(then.st_atime_ns, then.st_mtime_ns))
    assert input_digest(job) != digest


def test_a_pattern_never_matches_the_stored_copies(intake):
    in_days(intake, customers(20), 2, "data/raw")
    assert [intake("**/*.csv").about.rows for _ in range(2)] == [20, 20]


def test_the_stored_schema_reads_a_later_version(intake, cases):
    current = None
    for season in ("summer", "autumn"):
        shutil.copy(cases / f"padded-month-changes-type/{season}.csv", intake.root / "sales.csv")
        current = intake("sales.csv", current)
        assert current.about.columns["month"] == "nominal"
    assert intake("sales.csv", current).path == current.path
    assert intake("sales.csv", current, allow_changes=["month"]).about.columns["month"] == "number"


def test_a_part_that_changes_a_type_changes_it_in_all(intake):
    intake.write("daily/1.csv", "n,m\n1,2\n5,6\n")
    intake.write("daily/2.csv", "n,m\n3,4\n")
    first = intake("daily")
    intake.write("daily/3.csv", "n,m\nlots,4\n")
    assert intake("daily", first).data["n"].tolist() == ["1", "5", "3", "lots"]


def test_ratings_come_in_parts_too(intake):
    ratings = tastes(30, 20)
    ratings["title"] = "film " + ratings["item"].astype(str)
    ratings["tags"] = np.where(np.arange(len(ratings)) < 5, "old,long", "")
    in_days(intake, ratings, 3)
    intake.write("one.csv", ratings)
    whole, parted = intake("one.csv").reading(), intake("daily").reading()
    assert parted.kind == "ratings"
    assert_frame_equal(parted.frame, whole.frame)
    assert_frame_equal(parted.items, whole.items)
    first = intake("daily")
    intake.write("daily/day-4.csv", ratings[:3].assign(user="newcomer"))
    assert intake("daily", first).data["user"].iloc[-1] == "newcomer"
    assert intake.parsed == ["day-4.csv"]


@pytest.mark.parametrize("path", ["one.csv", "daily"])
def test_a_window_counts_back_from_the_newest_row(intake, path):
    frame = customers(40).assign(day=pd.date_range("2001-01-01", periods=40))
    frame.loc[0, "plan"], frame.loc[15, "day"] = "retired", pd.NaT
    intake.write("one.csv", frame)
    in_days(intake, frame, 4)
    ingested = intake(path, window="15d")
    assert ingested.data["spend"].tolist() == frame["spend"][[15, *range(25, 40)]].tolist()
    assert "retired" not in ingested.layout().frame["plan"].cat.categories
    assert "after 2001-01-25. That leaves out 24 older rows" in ingested.about.notes[-1]
    if path == "daily":
        intake.write("daily/day-5.csv", frame[-1:].assign(day="2001-02-19"))
        assert intake(path, ingested, window="15d").about.rows == 7
        assert intake.parsed == ["day-5.csv"]


def test_a_window_needs_one_column_of_dates(intake):
    days = pd.date_range("2001-01-01", periods=9)
    intake.write("one.csv", customers(9).assign(born=days[0], seen=days))
    with pytest.raises(ConfigError, match="several: 'born', 'seen'"):
        intake("one.csv", window="2d")
    with pytest.raises(ConfigError, match="'age' does not hold only dates"):
        intake("one.csv", window="2d", evaluate={"time": "age"})
    assert intake("one.csv", window="2d", evaluate={"time": "seen"}).about.rows == 2


@pytest.mark.skipif(not os.path.exists("/proc/self/fd"), reason="only Linux tells")  # noqa: PTH110
def test_a_part_that_is_open_for_writing_is_waited_for(intake, monkeypatch):
    intake.write("daily/a.csv", "n,m\n1,2\n")
    with (intake.root / "daily/b.csv").open("w") as file:
        print("n,m\n3,4", file=file, flush=True)
        with monkeypatch.context() as patch:
            patch.setattr(writers, "PATIENCE_SECONDS", 0)
            with pytest.raises(TransientError, match=r"daily/b\.csv is still being written"):
                intake("daily")
        finish = threading.Timer(0.2, lambda: (file.write("5,6\n"), file.close()))
        finish.start()
        assert intake("daily").about.rows == 3
        finish.join()


def test_a_part_is_left_alone_for_a_while_before_it_is_read(intake, monkeypatch):
    started = time.time()
    intake.write("daily/a.csv", "n,m\n1,2\n")
    snapshot(intake.job("daily", settle="0.3s"))
    assert time.time() - started > 0.25
    monkeypatch.setattr(writers, "PATIENCE_SECONDS", 0)
    (intake.root / "daily/_temporary").mkdir()
    intake.write("daily/b.csv", "n,m\n1,2\n")
    with pytest.raises(TransientError, match="_temporary"):
        snapshot(intake.job("daily"))


@pytest.mark.parametrize(
    ("path", "output", "refused"),
    [
        ("daily", "daily/a.csv", True),
        ("daily", "daily/scores.csv", True),
        ("daily", "daily/report.html", False),
        ("daily/*.csv", "daily/scores.csv", True),
        ("daily/*.csv", "daily/scores.parquet", False),
        ("daily/a.csv", "daily/scores.csv", False),
    ],
)
def test_an_output_that_would_be_read_as_a_part_is_an_input(intake, path, output, refused):
    intake.write("daily/a.csv", "n,m\n1,2\n")
    assert is_input(intake.root / output, intake.job(path).settings, intake.root) == refused
