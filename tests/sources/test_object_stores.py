"""Objects on a real S3 server."""

import socket

import pytest
from workbench import customers

from tenfold.errors import ConfigError, DataError
from tenfold.sources.opening import open_source
from tenfold.sources.retries import SourceError


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def downloads(s3, bucket):
    return s3.log.read_text().count(f"GET /{bucket}/daily/")


@pytest.mark.parametrize("path", ["daily", "daily/*.csv"])
def test_only_a_new_or_changed_object_is_downloaded(intake, s3, path):
    bucket, frame = f"lake{len(path)}", customers(30)
    address = f"s3://{bucket}/{path}"
    for day in (0, 1):
        s3.put(f"{bucket}/daily/{day}.csv", as_csv(frame[day * 10 :][:10]))
    s3.put(f"{bucket}/daily/_SUCCESS", b"")
    first, source = intake(address), open_source(intake.job(address).settings, intake.root)
    digest, before = source.digest(), downloads(s3, bucket)
    assert intake(address, first).path == first.path
    assert (source.digest(), downloads(s3, bucket)) == (digest, before)
    s3.put(f"{bucket}/daily/2.csv", as_csv(frame[20:]))
    assert intake(address, first).data["age"].tolist() == frame["age"].tolist()
    assert (intake.parsed, downloads(s3, bucket)) == (["2.csv"], before * 3 // 2)
    s3.put(f"{bucket}/daily/0.csv", as_csv(frame[:10][::-1]))
    assert intake(address, first).data["age"][0] == frame["age"][9]
    assert source.digest() != digest


def test_one_object_partitions_and_a_published_folder(intake, s3):
    for year in (2023, 2024):
        s3.put(f"shapes/table/year={year}/part-0.parquet", customers(5).to_parquet())
    assert intake("s3://shapes/table").data["year"].tolist() == [2023] * 5 + [2024] * 5
    assert intake("s3://shapes/table/year=2023/part-0.parquet").data.shape == (5, 5)
    s3.put("shapes/ml/ratings.csv", b"userId,movieId,rating,timestamp\n1,7,4.0,964982703\n")
    s3.put("shapes/ml/movies.csv", b"movieId,title,genres\n7,Sabrina (1995),Comedy\n")
    for path in ("ml", "ml/ratings.csv"):
        assert intake(f"s3://shapes/{path}").items["title"].tolist() == ["Sabrina (1995)"]


def test_a_whole_bucket_is_a_folder(intake, s3):
    for day in (1, 2):
        s3.put(
            f"whole/{day}.json", customers(5, day).to_json(orient="records", lines=True).encode()
        )
    assert [intake(f"s3://whole{end}").about.rows for end in ("", "/", "/*.json")] == [10] * 3


def test_a_signed_address_is_read_and_its_signature_kept_nowhere(intake, s3):
    s3.put("signed/a.csv", b"n,m\n1,2\n")
    address = s3.signed("signed/a.csv")
    signature = address.partition("Signature=")[2].partition("&")[0].encode()
    assert intake(address).data.shape == (1, 2)
    assert not any(signature in p.read_bytes() for p in intake.root.rglob("*") if p.is_file())
    with pytest.raises(DataError, match=r"/signed/b\.csv does not exist"):
        intake(s3.signed("signed/b.csv"))


def test_what_is_not_there_is_named(intake, s3):
    s3.put("sparse/a.csv", b"n\n1\n")
    with pytest.raises(DataError, match=r"s3://sparse/b\.csv does not exist"):
        intake("s3://sparse/b.csv")
    with pytest.raises(DataError, match=r"No file matches s3://sparse/\*\.parquet"):
        intake("s3://sparse/*.parquet")
    with pytest.raises(ConfigError, match=r"nosuch://me:\*\*\*@127.0.0.1/a.csv cannot be opened"):
        intake("nosuch://me:hunter2@127.0.0.1/a.csv")


def test_a_store_that_is_down_is_tried_again_and_then_named(intake, s3, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        with pytest.raises(SourceError, match=r"(?s)s3://lake/daily cannot be read.*tried 3 times"):
            intake("s3://lake/daily")
