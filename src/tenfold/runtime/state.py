"""The files of a project's own Prefect server."""

import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from tenfold.errors import TenfoldError
from tenfold.store.files import hash_value, write_atomically
from tenfold.store.locks import locked

LOOPBACK = "127.0.0.1"
_SPACE_TO_WORK_IN = 4_000_000


def team_address() -> str | None:
    """Only the variable counts: a forgotten profile or `.env` must not redirect a run."""
    return os.environ.get("PREFECT_API_URL") or None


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
        return self.path / "running" / hash_value(team_address() or "")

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

    def check_space(self) -> None:
        """A server with a full disk answers with status 500, and cannot log why."""
        try:
            with TemporaryFile(dir=self.path) as probe:
                probe.write(os.urandom(_SPACE_TO_WORK_IN))
        except OSError as error:
            raise TenfoldError(
                f"{error.strerror}: {self.path}", "Make room there, as with `tenfold prune`."
            ) from None
