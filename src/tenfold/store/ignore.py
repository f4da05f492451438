"""Keeping copies of the user's data out of git, without hiding their own files beside them."""

from pathlib import Path

from tenfold.config.project import Project
from tenfold.store.layout import (
    KEY_GLOB,
    RUN_GLOB,
    dataset_folder,
    index_path,
    processed_folder,
    reports_folder,
)

_OF_A_DATA_SET = [
    f"/*/{KEY_GLOB}/",
    f"/*/*-{KEY_GLOB}/",
    f"/runs/{RUN_GLOB}.json",
    f"/batches/{RUN_GLOB}.*",
    "/batches/.lock",
    "/batches/.alerted",
    "/current.json",
    f".tmp-{KEY_GLOB}",
    "/.verify-*/",
    *(f"/.{name}" for name in ("lock", "running", "alerted", "promoted")),
]


def keep_out_of_git(project: Project, name: str) -> None:
    ignore(processed_folder(project), ["/.lock"])
    ignore(dataset_folder(project, name), _OF_A_DATA_SET)
    ignore(reports_folder(project), [f"/{index_path(project).name}", f"/*/{RUN_GLOB}.html"])


def ignore(folder: Path, patterns: list[str]) -> None:
    """Adds to the folder's `.gitignore` what it lacks. A new one ignores itself too."""
    path = folder / ".gitignore"
    folder.mkdir(parents=True, exist_ok=True)
    if path.exists():
        text = path.read_bytes()
        lines = [line for line in map(str.encode, patterns) if line not in text.splitlines()]
        lines = [b"", *lines] if lines and not text.endswith(b"\n") else lines
    else:
        lines = [b"# What Tenfold writes here.", b"/.gitignore", *map(str.encode, patterns)]
    if lines:
        with path.open("ab") as file:
            file.write(b"\n".join(lines) + b"\n")
