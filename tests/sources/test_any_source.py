"""Whatever the source, the same rows are the same data."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa
from msgspec.structs import replace
from pandas.testing import assert_frame_equal
from workbench import customers

from tenfold.readers.new_rows import NewRows
from tenfold.sources.batches import read_new_rows
from tenfold.sources.opening import open_source
from tenfold.stages.snapshot import input_digest, snapshot, store_frame

FRAME = customers(120).assign(day=pd.date_range("2024-01-01", periods=120).strftime("%Y-%m-%d"))


@pytest.fixture
def sources(intake, postgres, s3):
    intake.write("one.csv", FRAME)
    intake.write("parts/1.csv", FRAME[:50])
    intake.write(
        "parts/2.parquet", FRAME[50:].assign(day=pd.to_datetime(FRAME["day"])).iloc[:, ::-1]
    )
    intake.write("one.jsonl", FRAME.to_json(orient="records", lines=True))
    s3.put("same/one.csv", FRAME.to_csv(index=False).encode())
    urls = f"sqlite:///{intake.root}/shop.db", postgres.url()
    for url in urls:
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            FRAME.to_sql("same", connection, index=False, if_exists="replace")
    paths = "one.csv", "parts", "one.jsonl", "s3://same/one.csv"
    queries = ({"url": url, "query": "select * from same"} for url in urls)
    return [*map(intake.job, paths), *(intake.job(sql=sql) for sql in queries)]


def test_every_source_gives_the_same_rows_to_train_on_and_to_score(intake, sources):
    first = intake.of(sources[0])
    reader = NewRows(first.schema(sources[0].settings.read), list(FRAME))
    for job in sources:
        assert open_source(job.settings, intake.root).digest() == snapshot(job).digest
        assert_frame_equal(intake.of(job).data, first.data)
        batches = list(read_new_rows(open_source(job.settings, intake.root), reader))
        assert_frame_equal(pd.concat([b.frame for b in batches], ignore_index=True), first.data)


def test_parts_and_a_query_give_the_scores_of_one_file(bench, intake, sources):
    rest = 'target = "label"\nmodels.c45 = {}\nevaluate.folds = 2\nsettle = "0s"'
    places = (
        f'path = "{intake.root}/one.csv"',
        f'path = "{intake.root}/parts"',
        f'sql = {{ url = "{sources[-1].settings.sql.url}", query = "select * from same" }}',
    )
    bench.write(
        "tenfold.toml", "".join(f"[datasets.d{n}]\n{p}\n{rest}\n" for n, p in enumerate(places))
    )
    first, *others = (bench.run(f"d{n}")["metrics"] for n in range(3))
    assert first
    assert others == [first, first]


def test_a_frame_is_stored_by_its_content(intake):
    def stored(frame):
        return replace(intake.job(), input=store_frame(intake.job(), frame))

    sizes = pd.Categorical(["s", "l"] * 60, ["s", "m", "l"])
    frame = FRAME.assign(size=sizes).set_index(pd.Index(np.arange(120) + 7, name="id"))
    job = stored(frame)
    data = intake.of(job).data
    assert data["id"][0] == 7
    assert data["size"].cat.categories.tolist() == ["s", "m", "l"]
    assert input_digest(job) == stored(pd.concat([frame[:9], frame[9:]])).input
    assert input_digest(job) != stored(frame.assign(age=frame["age"] + 1)).input


def test_parts_survive_pruning_and_an_unchanged_folder_needs_no_prefect(bench):
    config = 'path = "daily/*.csv"\ntarget = "label"\nmodels.c45 = {}\nevaluate.folds = 2'
    bench.write("tenfold.toml", f"[datasets.d]\n{config}")
    frame = customers(400)
    for day in (0, 1, 2):
        bench.write(f"daily/{day}.csv", frame[day * 100 :][:100])
    bench.run(command="check")
    (bench.root / "daily/0.csv").unlink()
    bench.write("daily/3.csv", frame[300:])
    last = bench.run()
    assert len(pd.read_parquet(bench.root / "data/processed/d/latest/data.parquet")) == 300
    assert not list(bench.root.glob("data/processed/d/preprocess/*/features.parquet"))
    assert bench.cli("prune", "--keep", 1).status == 0
    copies = sorted(path.name for path in bench.root.glob("data/processed/d/input/*/files/*"))
    assert copies == ["1.csv", "2.csv", "3.csv"]
    assert len(list(bench.root.glob("data/processed/d/parts/*"))) == 3
    assert bench.cli("verify", "d").status == 0
    script = (
        "import sys, tenfold; print(tenfold.run('d').run, {'prefect', 'pandas'} & {*sys.modules})"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=bench.root, capture_output=True, text=True
    )
    assert done.stdout.split() == [last["run"], "set()"], done.stderr


def test_an_edited_part_is_trained_on_though_its_folds_are_the_same(bench):
    config = 'path = "daily"\ntarget = "label"\nmodels.c45 = {}\nevaluate.folds = 2'
    bench.write("tenfold.toml", f"[datasets.d]\n{config}")
    frame = customers(200)
    bench.write("daily/0.csv", frame[:100])
    bench.write("daily/1.csv", frame[100:])
    first = bench.run()
    bench.write("daily/1.csv", frame[100:].assign(spend=frame["spend"].round()))
    assert bench.run("--no-promote").score("c45") != first.score("c45")
