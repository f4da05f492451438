"""Files that other programs wrote, through the commands that users run on them."""

import shutil
from datetime import datetime

import pytest

import tenfold


def test_quotes_after_backslashes(cases):
    folder = cases / "backslash-escaped-quotes"
    assert tenfold.read(folder / "parts.csv")["part"][1] == 'hose 3" wide'
    assert tenfold.read(folder / "commas.csv")["part"][1] == 'the "long", grey one'


def test_a_sheets_day_numbers_are_the_times_of_ratings(cases):
    times = tenfold.read(cases / "date-serials/ratings-serial.csv")["time"]
    assert times[0] == datetime(2024, 6, 6)


def test_ids_keep_what_tells_them_apart(cases):
    users = tenfold.read(cases / "ids-with-and-without-point-zero/orders.csv")["user"]
    assert (users.nunique(), users[0]) == (24, "101")
    users = tenfold.read(cases / "parquet-decimal-ids/ratings.parquet")["user"]
    assert (users.nunique(), users[0]) == (24, "410000000000000001")
    assert tenfold.read(cases / "phone-numbers-as-floats/leads.csv")["phone"][0] == "+15550100001"


def test_parquet_from_other_writers_reads_exactly(cases):
    def read(name):
        return tenfold.read(cases / f"parquet-from-other-writers/{name}.parquet").iloc[:, 0]

    assert read("polars_cat").tolist() == read("polars_enum").tolist() == ["a", "b", "a"]
    assert read("duck_decimal").tolist() == [n / 100 for n in range(36)]
    assert read("float32").tolist() == [0.1, 0.3]
    assert read("duck_uuid")[0] == "8454ac54-9769-413c-952a-4149d53fd09a"
    assert read("int96")[1] == datetime(9999, 12, 31)


def test_merged_cells_and_a_sheet_of_notes(cases):
    regions = tenfold.read(cases / "xlsx-merged-cells/shops.xlsx")["region"]
    assert regions.tolist() == ["north"] * 3 + ["south"] * 3
    assert tenfold.read(cases / "xlsx-notes-sheet/book.xlsx").shape == (100, 2)


@pytest.fixture
def predictions(bench, cases):
    def predictions(case, train, target, *new, model="c45"):
        shutil.copytree(cases / case, bench.root, dirs_exist_ok=True)
        name = bench.run(train, "--target", target, "--model", model)["name"]
        return [tenfold.predict(name, bench.root / file, bench.root) for file in new]

    return predictions


@pytest.mark.parametrize(
    ("case", "train", "target", "new", "expected"),
    [
        ("empty-column-filled-at-predict", "calls.csv", "long", "new.csv", "no yes"),
        ("nominal-digits-as-floats", "homes.csv", "large", "new.csv", "yes no"),
        ("percent-scale-differs-at-predict", "sheet.xlsx", "full", "new.csv", "yes no"),
        ("percent-scale-differs-at-predict", "text.csv", "full", "new.xlsx", "yes no"),
    ],
)
def test_another_spelling_gives_the_right_prediction(
    predictions, case, train, target, new, expected
):
    [table] = predictions(case, train, target, new)
    assert table["prediction"][:2].tolist() == expected.split()


def test_day_numbers_give_the_predictions_of_their_dates(predictions):
    files = "new.csv", "new-serial.csv"
    dated, numbered = predictions("date-serials", "train.csv", "left", *files, model="logistic")
    assert dated.equals(numbered)


def test_an_id_in_capitals_is_printed_and_rs_na_is_no_class(predictions):
    [table] = predictions("capitalised-id-is-a-feature", "accounts.csv", "left", "new.csv")
    assert list(map(str, table["CUSTOMERID"])) == ["123456", "654321"]
    [table] = predictions("na-becomes-a-class", "survey.csv", "answer", "new.csv")
    assert list(table) == ["prediction", "p_no", "p_yes"]


def test_months_that_lose_their_padding_still_train(bench, cases):
    for season in ("summer", "autumn"):
        bench.write("sales.csv", (cases / f"padded-month-changes-type/{season}.csv").read_text())
        outcome = bench.run("sales.csv", "--target", "sold", "--model", "c45")
    assert "drift_changed_types" not in [check["check"] for check in outcome["failed_checks"]]
