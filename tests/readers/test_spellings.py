"""One table, saved in each format and spelling, gives the same predictions or a refusal."""

from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest

import tenfold
from tenfold.config.read import ReadSettings
from tenfold.errors import DataError
from tenfold.readers.description import schema_of
from tenfold.readers.load import read_source
from tenfold.readers.new_rows import NewRows

SHEET_EPOCH = pd.Timestamp("1899-12-30")


def table(random, rows):
    frame = pd.DataFrame(
        {
            "amount": np.where(
                random.random(rows) < 0.1, np.nan, random.normal(size=rows).round(2)
            ),
            "children": random.choice(["0", "1", "2", "3+"][: 3 + (rows > 20)], rows),
            "month": random.choice(["07", "08", "11"], rows),
            "used": random.integers(1, 100, rows) / 100,
            "active": random.random(rows) < 0.5,
            "joined": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 365, rows), "D"),
        }
    )
    votes = [frame["children"] >= "2", frame["used"] > 0.5, frame["active"], frame["month"] == "07"]
    votes.append(frame["joined"].dt.month > 6)
    return frame.assign(label=np.where(sum(vote.astype(int) for vote in votes) > 2, "yes", "no"))


def as_numbers(codes):
    return codes.map(lambda code: float(code) if code.isdigit() else code)


SPELLINGS = {
    "children": [lambda c: c, as_numbers],
    "month": [lambda c: c],
    "used": [lambda c: c, lambda c: c.map("{:.0%}".format)],
    "active": [
        lambda c: c,
        lambda c: c.astype(int),
        lambda c: c.map({True: "yes", False: "no"}),
        lambda c: c.map({True: "TRUE", False: "FALSE"}),
    ],
    "joined": [lambda c: c]
    + [lambda c, f=f: c.dt.strftime(f) for f in ("%d.%m.%Y", "%m/%d/%y", "%d-%b-%y", "%Y-%m-%d")],
}
ONLY_IN_NEW_ROWS = {
    "month": [lambda c: c.astype(int), lambda c: c.astype(float)],
    "joined": [lambda c: (c - SHEET_EPOCH).dt.days, lambda c: c.dt.strftime("%Y%m%d").astype(int)],
}


def save(frame, random, path, *, new):
    """Parquet holds its own types, except where new rows come from something careless."""
    frame = frame.copy()
    for name, spellings in SPELLINGS.items() if new or path.suffix != ".parquet" else ():
        choices = spellings + ONLY_IN_NEW_ROWS.get(name, []) * new
        frame[name] = choices[random.integers(len(choices))](frame[name])
    if path.suffix == ".csv":
        separator, mark = [(",", "."), (";", ","), ("\t", ".")][random.integers(3)]
        frame.to_csv(path, sep=separator, decimal=mark, index=False)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in (frame.columns, *frame.astype(object).where(frame.notna(), None).to_numpy()):
            book.active.append(list(row))
        for cell in book.active["D"] if random.random() < 0.5 else ():
            cell.number_format = "0%"
        book.save(path)
    elif path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True, date_format="iso")
    else:
        frame.to_parquet(path)
    return path


def files(frame, random, folder, *, new):
    name, suffixes = "new" if new else "train", ("csv", "xlsx", "parquet", "jsonl")
    return [save(frame, random, folder / f"{name}-{s}.{s}", new=new) for s in suffixes]


@pytest.mark.parametrize("seed", range(8))
def test_new_rows_read_as_the_same_rows_did_in_training(tmp_path, seed):
    random = np.random.default_rng(seed)
    frame = table(random, 60)
    rows = frame.index[frame["children"] != "3+"][:12]
    trained = files(frame, random, tmp_path, new=False)
    read = 0
    for train, new in product(trained, files(frame.loc[rows], random, tmp_path, new=True)):
        data = read_source(train, ReadSettings())
        try:
            [found] = NewRows(schema_of(data, ReadSettings()), frame.columns).from_file(new)
        except DataError as error:
            assert "'used'" in str(error) and "per cent" in str(error), (train, new)
            continue
        expected = data.frame.loc[rows].reset_index(drop=True)
        pd.testing.assert_frame_equal(found.frame, expected, check_exact=True, obj=f"{train} {new}")
        read += 1
    assert read >= 6


def test_every_format_trains_the_same_model_and_gets_the_same_predictions(bench):
    random = np.random.default_rng(0)
    frame, rows = table(random, 150), table(random, 20).drop(columns="label")
    new, outputs = files(rows, random, bench.root, new=True), []
    for train in files(frame, random, bench.root, new=False)[:3]:
        name = bench.run(train.name, "--target", "label", "--model", "c45")["name"]
        for path in new:
            try:
                outputs.append(tenfold.predict(name, path, bench.root))
            except DataError as error:
                assert "'used'" in str(error)
    assert len(outputs) >= 7
    assert outputs[0]["prediction"].nunique() == 2
    for each in outputs:
        pd.testing.assert_frame_equal(each, outputs[0])
