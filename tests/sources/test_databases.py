"""Queries on SQLite and on a real PostgreSQL."""

import re
import sqlite3
from contextlib import closing
from urllib.parse import quote

import pandas as pd
import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from servers import postgres_server
from workbench import customers, tastes

import tenfold
from tenfold.config.source import SourceSettings, SqlSettings
from tenfold.errors import TenfoldError
from tenfold.sources import database
from tenfold.sources.opening import is_input, open_source
from tenfold.sources.retries import SourceError
from tenfold.stages.snapshot import input_digest, pinned


def fill(url, frame, table="t"):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        frame.to_sql(table, connection, index=False, if_exists="replace")


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/shop #1.db"
    return request.getfixturevalue("postgres").url()


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(database, "BATCH_CELLS", 200)


def test_a_query_in_batches_gives_the_table_that_a_file_gives(intake, url, small_batches):
    frame = customers(60).assign(
        day=pd.date_range("2024-01-01", periods=60),
        id=pd.array([None, *range(2**60, 2**60 + 59)], "Int64"),
        late=[None] * 59 + ["x"],
    )
    fill(url, frame)
    ingested = intake(sql={"url": url, "query": "select * from t where plan not like '%:x';"})
    assert len(ingested.parts) == 3
    assert_frame_equal(ingested.data, tenfold.read(intake.write("one.csv", frame)))
    assert ingested.origin.to_dict("list") == {"line": list(range(1, 61))}


def test_ratings_come_from_a_query(intake, url, small_batches):
    fill(url, ratings := tastes(30, 20))
    ingested = intake(sql={"url": url, "query": "select * from t"})
    assert_frame_equal(ingested.data, tenfold.read(intake.write("one.csv", ratings)))


def test_rows_keep_their_order_but_a_reordering_is_no_change(intake, url, small_batches):
    def job(query):
        return intake.job(sql={"url": url, "query": f"select {query}"})

    fill(url, customers(90))
    first = intake.of(job("* from t order by age desc"))
    assert first.data["age"].is_monotonic_decreasing
    digest, size = input_digest(job("* from t order by age desc")), intake.stored_bytes()
    assert pinned(job("* from t order by spend")).input == digest
    assert open_source(job("* from t").settings, intake.root).digest() == digest
    assert intake.stored_bytes() < size + 1000
    assert input_digest(job("* from t union all select * from t")) != digest
    assert input_digest(job("spend as cost, visits, age, plan, label from t")) != digest


@pytest.mark.parametrize(
    "query",
    [
        "delete from t returning *",
        "with gone as (delete from t returning *) select * from gone",
        "with some as (select 1) delete from t returning *",
        "select * from t; commit; delete from t; commit",
        "select * into copy from t",
    ],
)
def test_a_query_cannot_write(intake, url, query):
    fill(url, customers(5))
    with pytest.raises(TenfoldError):
        intake(sql={"url": url, "query": query})
    assert intake(sql={"url": url, "query": "select * from t"}).about.rows == 5


def test_postgresql_types_arrive_as_what_they_mean(intake, postgres):
    query = """select 12.5::numeric(6, 2) * n as price, n = 1 as paid, date '2024-02-28' + n as day,
        timestamptz '2024-01-01 12:00+02' as seen, md5(n::text)::uuid as id, '007' as code,
        null::int as nothing from generate_series(1, 2) as n"""
    address = postgres.url("postgres")
    assert intake(sql={"url": address, "query": query}).data.astype(str).iloc[
        0
    ].dropna().tolist() == [
        *("12.5", "True", "2024-02-29", "2024-01-01 10:00:00"),
        *("c4ca4238-a0b9-2382-0dcc-509a6f75849b", "007"),
    ]


def test_a_sqlite_column_may_hold_any_types(intake):
    with closing(sqlite3.connect(intake.root / "shop.db")) as shop, shop:
        shop.execute("create table t (n integer, imported text)")
        shop.executemany("insert into t values (?, ?)", [(3, "1.5"), (2.5, "2"), ("", "")])
    sql = {"url": "sqlite:///shop.db", "query": "select * from t"}
    assert intake(sql=sql).data.sum().tolist() == [5.5, 3.5]
    assert is_input(intake.root / "shop.db", intake.job(sql=sql).settings, intake.root)


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ({"url": "sqlite:///absent.db"}, "absent.db does not exist"),
        (
            {"url_env": "NOT_SET"},
            "NOT_SET, which `sql.url_env` names, is not set",
        ),
        ({"url": "host=db password=hunter2"}, "`sql.url` is not a database's address"),
        ({"url": "nosuch://me:hunter2@127.0.0.1/x"}, "no driver for nosuch://me:***@127.0.0.1/x"),
        ({"url": "sqlite://"}, "failed: no such table: t"),
    ],
)
def test_a_mistake_is_named_and_not_retried(intake, caplog, sql, words):
    with pytest.raises(TenfoldError) as caught:
        intake(sql=sql | {"query": "select * from t"})
    assert words in str(caught.value)
    assert "hunter2" not in str(caught.value)
    assert "Trying again" not in caplog.text
    assert not (intake.root / "absent.db").exists()


def test_a_wrong_password_is_not_repeated(intake, postgres, caplog):
    with pytest.raises(SourceError, match="password authentication failed") as caught:
        intake(sql={"url": postgres.url(password="hunter2"), "query": "select 1"})
    assert "hunter2" not in str(caught.value) + caplog.text


@given(st.text("abc@/:?#%&= é", min_size=1).map("Zq9{}Zq9".format), st.booleans(), st.booleans())
def test_no_password_shows_however_it_is_spelt(password, escaped, as_option):
    spelt = quote(password, safe="") if escaped or as_option else password
    address = f"db://me@host/x?password={spelt}" if as_option else f"db://me:{spelt}@host:5432/x"
    settings = SourceSettings(sql=SqlSettings("select 1", address))
    said = f"{address} failed with {password!s} at {spelt.rpartition('@')[2]}"
    assert "Zq9" not in settings.scrub(said) + settings.label + repr(settings)
    # After `?name=`, what follows the `@` may be the rest of a password among the options.
    assert "host" in settings.label or re.search(r"\?\w+=", spelt)


def test_a_lost_connection_is_tried_again(intake, postgres, small_batches, monkeypatch):
    def cutting(*batch):
        if not cut:
            with sa.create_engine(postgres.url(), poolclass=sa.NullPool).connect() as other:
                ours = "datname = 'postgres' and usename = 'tenfold' and pid <> pg_backend_pid()"
                query = f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where {ours}"
                cut.extend(other.exec_driver_sql(query).all())
        return save(*batch)

    cut, save = [], database._save
    monkeypatch.setattr(database, "_save", cutting)
    fill(postgres.url(), customers(100))
    assert intake(sql={"url": postgres.url(), "query": "select * from t"}).about.rows == 100
    assert cut


def test_a_database_that_stops_mid_read_loses_nothing_and_leaks_nothing(bench, monkeypatch):
    with postgres_server() as server:
        sql = f'sql = {{ url = "{server.url()}", query = "select * from t" }}'
        config = f'[datasets.d]\n{sql}\ntarget = "label"\nmodels.c45 = {{}}\nevaluate.folds = 2'
        bench.write("tenfold.toml", config)
        fill(server.url(), customers(200))
        good = bench.run()
        fill(server.url(), customers(200)[:0])
        assert bench.run(expect=1)["status"] == "failed_checks"
        fill(server.url(), customers(300))
        save = database._save
        monkeypatch.setattr(database, "BATCH_CELLS", 200)
        monkeypatch.setattr(database, "_save", lambda *batch: (server.stop(), save(*batch))[1])
        reply = bench.cli("run")
    assert reply.status == 2
    assert "cannot be read" in reply.err + reply.out
    assert "tried 3 times" in reply.err + reply.out
    assert bench.current() == good["run"]
    assert bench.cli("verify", "d", "--run", 1).status == 0
    assert bench.cli("report", "d", "--run", 1).status == 0
    written = [path for path in bench.root.rglob("*") if path.is_file()]
    leaks = [path.name for path in written if server.password.encode() in path.read_bytes()]
    assert leaks == ["tenfold.toml"]
    assert server.password not in reply.err + reply.out
