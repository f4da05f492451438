import msgspec
import pytest
from msgspec.structs import replace
from servers import postgres_server, s3_server

from tenfold.config.job import Job
from tenfold.config.project import open_project
from tenfold.config.settings import DatasetSettings
from tenfold.sources import retries
from tenfold.stages import ingest as ingesting
from tenfold.stages import parts
from tenfold.stages.snapshot import snapshot


class Intake:
    """The snapshot and ingest stages of one data set, as plain functions."""

    def __init__(self, root):
        self.root, self.parsed = root, []

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        elif path.suffix == ".parquet":
            content.to_parquet(path, index=False)
        else:
            content.to_csv(path, index=False)
        return path

    def job(self, path="", **settings):
        settings = msgspec.convert({"path": path, "settle": "0s"} | settings, DatasetSettings)
        return Job(open_project(self.root), "d", settings)

    def __call__(self, path="", current=None, **settings):
        return self.of(self.job(path, **settings), current)

    def of(self, job, current=None):
        """Also holds it to the promise that `verify` rests on."""
        self.parsed.clear()
        stored = snapshot(job)
        bundles = ingesting.parts_to_read(job, stored, current)
        done = [parts.ingest_parts(job, bundle) for bundle in bundles]
        ingested, parsed = ingesting.ingest(job, stored, current, done), list(self.parsed)
        scratch = self.root / f".verify-{len(list(self.root.glob('.verify-*')))}"
        again = ingesting.ingest(replace(job, scratch=scratch, replays={"": ""}), stored, ingested)
        assert again.manifest.facts == ingested.manifest.facts
        assert again.digest == ingested.digest
        self.parsed[:] = parsed
        return ingested

    def stored_bytes(self):
        return sum(
            p.stat().st_size for p in (self.root / "data/processed").rglob("*") if p.is_file()
        )


@pytest.fixture
def intake(tmp_path, monkeypatch):
    def noting(place, *others):
        found.parsed.append(place.name)
        return read_part(place, *others)

    found, read_part = Intake(tmp_path), parts.read_part
    monkeypatch.setattr(parts, "read_part", noting)
    return found


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(retries, "PAUSES_SECONDS", (0.01, 0.01))


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(scope="session")
def shared_s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def s3(shared_s3, monkeypatch):
    for name, value in shared_s3.environment.items():
        monkeypatch.setenv(name, value)
    return shared_s3
