"""Damaged files give only Tenfold's own errors, and input past a limit is refused cheaply."""

import gzip
import io
import json
import os
import random
import subprocess
import sys
import zipfile
from contextlib import suppress

import openpyxl
import pandas as pd
import pytest

import tenfold


def workbook(*cells):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for place, value in cells:
        book.active[place] = value
    book.save(content)
    return content.getvalue()


def zipped(name, data):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return content.getvalue()


SAMPLES = {
    "t.arff": b"@relation r\n@attribute a real\n@attribute 'b c' {x,'y z'}\n@attribute d date "
    b'"yyyy-MM-dd"\n@attribute s string\n@data\n'
    b"1,x,2020-01-02,'q' {2}\n{0 3, 1 'y z'}\n?,?,?,?\n",
    "t.csv": b'Title\na;b;c;d\n1,5;"x;y";31.01.2024 10:30;$4\n2;z;01.02.2024;$5\n',
    "ratings.dat": b"1::10::5::978300760\n2::11::3::978300761\n",
    "r.csv": b"user,item,rating,time,tags\n1,a,4.5,2020-01-02,x|y\n2,b,3,2020-01-03,\n",
    "zoo.data": b"bass,0,0,1,0,0,1,1,1,1,0,0,1,0,1,0,0,4\n" * 3,
    "b.html": b'<DL><DT><A HREF="http://a/?b&amp;c&#65;" ADD_DATE="1200000000" TAGS="x,y">T</A>\n',
    "b.xml": b'<?xml version="1.0" encoding="UTF-8"?>'
    b'<posts><post href="a" time="2008-01-10T21:20:00Z"/></posts>',
    "b.json": b'[{"url": "a\\u00e9", "tags": ["x"], "created": "1358531607"},\n{"href": "b"}]',
    "user_taggedbookmarks.dat": b"userID\tbookmarkID\ttagID\ttimestamp\n8\t1\t1\t1289255362000\n",
    "t.jsonl": b'{"a": 1, "b": {"c": "x"}, "d": "2024-01-31"}\n{"a": NaN, "e": [1], "b": null}\n',
    "q.csv": b'"a","b"\n"x\\"y",NA\n"two\nlines",2.5\n',
    "t.parquet": pd.DataFrame({"a": [1, 2], "b": ["x", None]}).to_parquet(),
    "t.xlsx": workbook(("A1", "a"), ("A2", 1.5)),
    "t.zip": zipped("t.csv", "a,b\n1,2\n"),
    "t.csv.gz": gzip.compress(b"a,b\n1,2\n", mtime=0),
}
PIECES = [bytes([byte]) for byte in b"\0\xff\n\r\t ,;:'\"\\{}[]<>%&?-.09e"] + [b"9" * 25, b"1e999"]


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_only_tenfolds_errors(tmp_path, name):
    chance, path, refused = random.Random(0), tmp_path / name, 0
    path.write_bytes(SAMPLES[name])
    assert len(tenfold.read(path))
    for _ in range(int(os.environ.get("TENFOLD_FUZZ_ROUNDS", 100))):
        content = bytearray(SAMPLES[name])
        for _ in range(chance.randint(1, 4)):
            start, other = chance.randint(0, len(content)), chance.randint(0, len(content))
            piece = chance.choice([b"", chance.choice(PIECES), content[other : other + 9]])
            content[start : start + chance.choice([0, 1, len(piece), 12])] = piece
        path.write_bytes(content)
        refused += 1
        with suppress(tenfold.TenfoldError):
            tenfold.read(path)
            refused -= 1
    assert refused


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
PAST_A_LIMIT = {
    "line.csv": lambda: b"a\n" + b"x" * 2**25,
    "columns.csv": lambda: b"a," * 200_000 + b"\n",
    "columns.arff": lambda: (
        b"@relation r\n" + b"".join(b"@attribute a%d real\n" % n for n in range(100_001))
    ),
    "cells.arff": lambda: (
        b"@relation r\n"
        + b"".join(b"@attribute a%d real\n" % n for n in range(5_000))
        + b"@data\n"
        + b"{}\n" * 200_000
    ),
    "nested.json": lambda: b"[" * 100_000,
    "nested.xml": lambda: b"<posts>" * 100_000,
    "entities.xml": lambda: (
        f'<!DOCTYPE posts [<!ENTITY e0 "a">{ENTITIES}]><posts>&e10;</posts>'.encode()
    ),
    "bomb.csv.gz": lambda: gzip.compress(b"1,2\n" * 2**22) * 200,
    "bomb.zip": lambda: zipped("t.csv", b"1,2\n" * 2**24),
    "far.xlsx": lambda: workbook(("A1", "a"), ("XFD1048576", 1)),
}
UNDER_A_CAP = """
import json, resource, sys
import tenfold
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30, 3 * 2**30))
for path in sys.argv[1:]:
    try:
        tenfold.read(path)
    except tenfold.TenfoldError as error:
        print(json.dumps(str(error)))
"""


def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    pytest.importorskip("resource")
    for name, content in PAST_A_LIMIT.items():
        (tmp_path / name).write_bytes(content())
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, *PAST_A_LIMIT], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    for name, line in zip(PAST_A_LIMIT, done.stdout.splitlines(), strict=True):
        assert json.loads(line).startswith(name)
        assert b"limit" in line or b"XML entities" in line
