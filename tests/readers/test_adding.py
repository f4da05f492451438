import hashlib
import sqlite3
import threading
import tomllib
import zipfile
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from workbench import customers


def test_add_keeps_comments_and_writes_an_entry_that_passes(bench):
    before = '# Mine.\n[datasets.old]  # also mine\npath = "old.csv"\n'
    config = bench.write("tenfold.toml", before)
    bench.write("new data.csv", customers().rename(columns={"age": 'the "age".x'}))
    assert bench.cli("add", "new data.csv", "--target", "label").status == 0
    assert config.read_text().startswith(before)
    entry = tomllib.loads(config.read_text())["datasets"]["new-data"]
    assert entry["read"]["types"]['the "age".x'] == "number"
    assert bench.run("new-data", "--model", "c45")["failed_checks"] == []
    bench.write("new data.csv", customers(100).rename(columns={"age": 'the "age".x'}))
    assert (
        bench.run("new-data", command="check", expect=1)["failed_checks"][0]["check"] == "row_count"
    )
    assert "already has" in bench.cli("add", "new data.csv").err


def test_add_takes_the_settings_that_a_file_needs(bench):
    (bench.root / "t.csv").write_bytes(b"day,name\n01/02/2024,caf\xe9\n")
    assert bench.cli("add", "t.csv").status == 2
    assert not (bench.root / "tenfold.toml").exists()
    assert bench.cli("add", "t.csv", "--encoding", "cp1252", "--day-first").status == 0
    assert bench.run(command="check")["rows"] == 1


def test_add_names_the_columns_of_a_log(bench, cases):
    bench.write("till.csv", (cases / "purchase-log-item-column/till.csv").read_text())
    assert bench.cli("add", "till.csv", "--kind", "ratings").status == 0
    bench.write("log.csv", "who,what,mark\n1,a,3\n2,b,4\n")
    assert "--user" in bench.cli("add", "log.csv", "--kind", "ratings").err
    roles = {"user": "who", "item": "what", "rating": "mark"}
    reply = bench.cli("add", "log.csv", "--json", *(f"--{k}={v}" for k, v in roles.items()))
    assert reply.json["entry"]["read"] == {"kind": "ratings"} | roles


def test_add_takes_a_pattern_or_a_query(bench):
    frame = customers().assign(label=lambda rows: (rows["label"] == rows["label"][0]).astype(int))
    for day in range(2):
        bench.write(f"daily/{day}.csv", frame[day::2])
    with closing(sqlite3.connect(bench.root / "shop.db")) as database:
        frame.to_sql("t", database, index=False)
    query = "--name", "shop", "--sql", "select * from t", "--url"
    for name, words in (("daily", ["daily/*.csv"]), ("shop", [*query, "sqlite:///shop.db"])):
        entry = bench.cli("add", *words, "--target", "label", "--json").json["entry"]
        assert "label" not in entry.get("read", {}).get("types", {})  # 0 and 1 stay classes
        assert bench.run(name, command="check")["rows"] == len(frame)
    reply = bench.cli("add", *query, "postgresql://ann:hunter2@127.0.0.1/shop")
    assert (reply.status, "--url-env" in reply.err, "hunter2" in reply.err) == (2, True, False)


class Publisher(SimpleHTTPRequestHandler):
    def copyfile(self, source, output):
        output.write(source.read(20 if "cut" in self.path else -1))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def published(tmp_path, cases, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with zipfile.ZipFile(tmp_path / "ml.zip", "w") as archive:
        for name in ("u.data", "u.item"):
            archive.write(cases / "movielens-latin1" / name, f"ml-100k/{name}")
    digest = hashlib.sha256((tmp_path / "ml.zip").read_bytes()).hexdigest()
    with HTTPServer(("127.0.0.1", 0), partial(Publisher, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/ml.zip", digest
        server.shutdown()


def test_fetch_downloads_shows_the_terms_and_adds(bench, published):
    url, digest = published
    for _ in range(2):
        reply = bench.cli("fetch", "ml-100k", "--url", url, "--sha256", digest)
        assert (reply.status, "research use" in reply.err) == (0, True)
    assert bench.run("ml-100k", command="check")["rows"] == 2


@pytest.mark.parametrize(
    ("suffix", "cause"), [("", "wrong checksum"), ("x", "404"), ("?cut", "could not be downloaded")]
)
def test_a_failed_download_leaves_nothing(bench, published, suffix, cause):
    reply = bench.cli("fetch", "ml-100k", "--url", published[0] + suffix)
    assert (reply.status, cause in reply.err) == (2, True)
    assert not [path for path in bench.root.rglob("*") if path.is_file()]
