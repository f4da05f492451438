"""Timing commands beside `tenfold serve`."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import TENFOLD


@contextmanager
def beside_serve(project: Path, environment: dict[str, str] | None = None) -> Iterator[None]:
    """Within the block the project's commands are warm, if they have the same environment."""
    command = *TENFOLD, "serve", "--port", "0"
    with subprocess.Popen(command, cwd=project, env=environment, stdout=subprocess.PIPE) as serve:
        try:
            assert serve.stdout
            if not serve.stdout.readline():  # it prints its address once all is loaded
                raise SystemExit("`tenfold serve` did not start.")
            yield
        finally:
            serve.terminate()
