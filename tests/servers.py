"""PostgreSQL and an S3 server, each started by a test on the loopback address."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from processes import eventually

HOST = "127.0.0.1"


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _running(command, folder, ready, stop=signal.SIGTERM, **options):
    log = Path(folder, "log")
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdout=output, stderr=output, **options
        )
    try:
        eventually(lambda: ready in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.send_signal(stop)
        process.wait()


@dataclass
class Postgres:
    process: subprocess.Popen
    port: int
    password: str

    def url(self, driver="postgresql", password=None):
        return f"{driver}://tenfold:{password or self.password}@{HOST}:{self.port}/postgres"

    def stop(self):
        """At once, as in a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()


@contextmanager
def postgres_server(password="tiger-7-lily"):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        pytest.skip("Debian's postgresql package is not installed")
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, **owner)
        Path(folder, "password").write_text(password)
        login = "-U", "tenfold", "-A", "scram-sha-256", "--pwfile", "password"
        initdb = programs / "initdb", *login, "-E", "UTF8", "--no-sync", "data"
        subprocess.run(initdb, check=True, capture_output=True, cwd=folder, **owner)
        port = free_port()
        command = programs / "postgres", "-D", "data", "-h", HOST, "-p", port, "-k", "", "-F"
        with _running(command, folder, "ready to accept", signal.SIGINT, **owner) as process:
            yield Postgres(process, port, password)


@dataclass
class S3:
    process: subprocess.Popen
    environment: dict[str, str]
    log: Path

    def put(self, key, content):
        bucket, _, name = key.partition("/")
        self._client.create_bucket(Bucket=bucket)
        self._client.put_object(Bucket=bucket, Key=name, Body=content)

    def signed(self, key):
        bucket, _, name = key.partition("/")
        return self._client.generate_presigned_url("get_object", {"Bucket": bucket, "Key": name})

    @cached_property
    def _client(self):
        import boto3

        names = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_REGION"
        key, secret, region = (self.environment[name] for name in names)
        session = boto3.Session(key, secret, region_name=region)
        return session.client("s3", endpoint_url=self.environment["AWS_ENDPOINT_URL"])


@contextmanager
def s3_server(folder):
    """With its `environment`, no client has a reason to look for credentials elsewhere."""
    port = free_port()
    environment = {
        "AWS_ENDPOINT_URL": f"http://{HOST}:{port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret-key",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": HOST,
    }
    command = sys.executable, "-m", "moto.server", "-H", HOST, "-p", port
    with _running(command, folder, "Running on", env=os.environ | environment) as process:
        yield S3(process, environment, Path(folder, "log"))
