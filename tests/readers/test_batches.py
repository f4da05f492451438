"""Large files batch by batch, JSON Lines, and the scanner beside Python's `csv`."""

import csv
import io
import json
import random

import numpy as np
import pandas as pd
import pytest

import tenfold
from tenfold.config.read import ReadSettings
from tenfold.errors import DataError
from tenfold.readers import scanner, text
from tenfold.readers.dialects import Dialect
from tenfold.readers.load import read_batches, read_source
from tenfold.readers.reading import type_of


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 1)  # which leaves 2 kB for each column


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_batches_have_the_types_and_lines_of_the_whole(tmp_path, suffix):
    n, path = np.arange(1500), tmp_path / f"t.{suffix}"
    frame = pd.DataFrame(
        {
            "late_fraction": np.where(n == 1400, 0.5, n),
            "late_word": np.where(n == 1400, "3+", n % 3),
            "late_start": np.where(n > 1000, "x", None),
            "late_order": np.where(n == 1400, "31/01/2024", "01/02/2024"),
            "note": [f"line\n{each}" if each % 7 else "plain" for each in n],
        }
    )
    if suffix == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{suffix}")(path, index=False)
    whole, batches = (
        read_source(path, ReadSettings()),
        list(read_batches(path, ReadSettings(), size=9000)),
    )
    assert len(batches) > 3
    for name, column in whole.frame.items():
        assert {type_of(batch.frame[name]) for batch in batches} == {type_of(column)}, name
        joined = pd.concat([batch.frame[name].astype(object) for batch in batches])
        assert joined.reset_index(drop=True).equals(column.astype(object)), name
    assert pd.concat([batch.origin for batch in batches], ignore_index=True).equals(whole.origin)


@pytest.mark.usefixtures("small_blocks")
def test_a_message_counts_every_bad_line_of_every_column(tmp_path):
    rows = ["1,2"] * 3000
    rows[5], rows[1000], rows[2999], rows[7], rows[9], rows[2000] = (
        "x,2",
        "y,2",
        "x,z",
        "1",
        "1",
        "1,2,3",
    )
    (tmp_path / "t.csv").write_text("\n".join(["a,b", *rows]))
    with pytest.raises(DataError) as caught:
        tenfold.read(tmp_path / "t.csv", types={"a": "number", "b": "number"})
    assert str(caught.value).partition("t.csv, ")[2].splitlines()[:3] == [
        "line 7: 'x' in column 'a' is not a number. 3 lines have such a fault: 7, 1002, 3001.",
        "Line 9: the row has 1 field, but the table has 2. 3 lines have such a fault: 9, 11, 2002.",
        "Line 3001: 'z' in column 'b' is not a number.",
    ]


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [
        (
            "t.arff",
            "@relation r\n@attribute a real\n@attribute b real\n@attribute c real\n@data",
            6,
        ),
        ("t.csv", "user,item,rating", 2),
    ],
)
def test_eight_bad_cells_take_one_run(tmp_path, name, header, line):
    (tmp_path / name).write_text(header + "\n1,2,x\n1,3,4" * 8)
    lines = ", ".join(map(str, range(line, line + 16, 2)))
    with pytest.raises(DataError, match=f"8 lines have such a fault: {lines}"):
        tenfold.read(tmp_path / name)


def test_json_lines_keep_ids_and_flatten_objects(tmp_path):
    rows = [
        {"id": 2**70, "at": "2024-01-31", "zip": "10001", "home": {"city": "Leeds"}, "n": 1},
        {"id": 2**70 + 1, "zip": "02134", "n": float("nan"), "list": [1, 2]},
    ]
    (tmp_path / "t.json").write_text("\n\n".join(map(json.dumps, rows)))
    data = read_source(tmp_path / "t.json", ReadSettings())
    assert data.frame.astype(object).where(data.frame.notna(), None).to_dict("list") == {
        "id": [str(2**70), str(2**70 + 1)],
        "at": [pd.Timestamp("2024-01-31"), None],
        "zip": ["10001", "02134"],
        "home.city": ["Leeds", None],
        "n": [1, None],
        "list": [None, "[1, 2]"],
    }
    assert data.origin["line"].tolist() == [1, 3]
    (tmp_path / "t.jsonl").write_text('{"a": 1}\n{"a": \n[1]\n')
    with pytest.raises(DataError, match=r"not a JSON object\. 2 lines have such a fault: 2, 3"):
        tenfold.read(tmp_path / "t.jsonl")


@pytest.mark.parametrize(
    "loops", [lambda: scanner._PLAIN, scanner.compiled], ids=["plain", "numba"]
)
def test_the_scanner_agrees_with_csv_and_float(loops):
    chance = random.Random(0)

    def number():
        if chance.random() < 0.5:
            return repr(chance.choice([-1, 1]) * 10 ** chance.uniform(-5, 12))
        digits = chance.randint(1, 15)
        places = chance.randrange(digits)
        return f"{chance.randrange(1 - 10**digits, 10**digits) / 10**places:.{places}f}"

    def word():
        return "".join(chance.choices('ab0-.,;"\né', k=chance.randint(0, 4)))

    for separator in ",;":
        rows, file = [[number(), word(), word()] for _ in range(500)], io.StringIO()
        csv.writer(file, delimiter=separator, lineterminator="\n").writerows(rows)
        block = text.make_block(file.getvalue().encode(), 1)
        assert loops().whole_length(block.data, ord(separator), ord('"')) == len(block.data)
        found = scanner.ScannedBlock(block, Dialect(separator), 3, ".", loops())
        assert [found.text(n).to_pylist() for n in range(3)] == [
            list(c) for c in zip(*rows, strict=True)
        ]
        assert found.numbers(0).to_pylist() == [float(row[0]) for row in rows]
        assert found.numbers(1) is None
