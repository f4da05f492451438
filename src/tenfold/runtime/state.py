"""The files of a project's own Prefect server."""

import os
from dataclasses import dataclass
from pathlib import Path

from tenfold.store.files import hash_value, write_atomically
from tenfold.store.locks import locked

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class StateFolder:
    path: Path

    @property
    def database(self) -> Path:
        return self.path / "prefect.db"

    @property
    def log(self) -> Path:
        return self.path / "server.log"

    @property
    def secret(self) -> Path:
        """Holds `user:password`, the form in which Prefect wants it."""
        return self.path / "secret"

    @property
    def address(self) -> Path:
        """Where `tenfold serve` listens. It counts only while `serve_lock` is held."""
        return self.path / "address"

    @property
    def serve_lock(self) -> Path:
        return self.path / "serve.lock"

    @property
    def running(self) -> Path:
        """Has a mark for each flow run in progress on the server in use."""
        return self.path / "running" / hash_value(os.environ.get("PREFECT_API_URL", ""))

    @property
    def guests(self) -> Path:
        """Has a mark for each command that uses the server of `tenfold serve`."""
        return self.path / "guests"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, exist_ok=True)
        if os.name == "posix" and self.path.stat().st_mode & 0o077:  # a copy can lose the mode
            self.path.chmod(0o700)
        with locked(self.path, quietly=True):
            if not (self.path / ".gitignore").exists():
                write_atomically(self.path / ".gitignore", b"*\n")
            if not self.secret.exists() or not self.read_secret():
                write_atomically(self.secret, f"tenfold:{os.urandom(24).hex()}\n".encode())
            self.secret.chmod(0o600)

    def read_secret(self) -> str:
        return self.secret.read_text(encoding="utf-8").strip()
