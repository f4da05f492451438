"""Where a project keeps things, and the names by which Tenfold knows its own among the user's."""

import re
from pathlib import Path

from tenfold.config.project import Project

RUNS = "runs"
BATCHES = "batches"
LATEST = "latest"
KEY_GLOB = "[0-9a-f]" * 16
RUN_GLOB = "[0-9]" * 4 + "*-" + "[0-9a-f]" * 6
RUN_ID = re.compile(r"\d{4,}-[0-9a-f]{6}")
_INDEX_MARK = re.compile(r"form-action 'none'.*<title>Reports · \d".encode(), re.S)


def processed_folder(project: Project) -> Path:
    return project.root / "data" / "processed"


def reports_folder(project: Project) -> Path:
    return project.root / "reports"


def dataset_folder(project: Project, name: str) -> Path:
    return processed_folder(project) / name


def record_ids(folder: Path) -> list[str]:
    """The ids of the records in a folder, oldest first."""
    files = folder.iterdir() if folder.is_dir() else ()
    ids = (file.stem for file in files if file.suffix == ".json" and RUN_ID.fullmatch(file.stem))
    return sorted(ids, key=run_number)


def next_record_id(folder: Path, fingerprint: str) -> str:
    last = max(map(run_number, record_ids(folder)), default=0)
    return f"{last + 1:04d}-{fingerprint[:6]}"


def run_number(run: str) -> int:
    return int(run.partition("-")[0])


def stored_names(project: Project) -> list[str]:
    folders = processed_folder(project).glob(f"*/{RUNS}")
    return sorted(runs.parent.name for runs in folders if record_ids(runs))


def report_path(project: Project, name: str, run: str) -> Path:
    return reports_folder(project) / name / f"{run}.html"


def index_path(project: Project) -> Path:
    """`reports/index.html`, unless that is a page of the user's own."""
    path = reports_folder(project) / "index.html"
    while path.is_symlink() or (path.exists() and not _is_an_index(path)):
        path = path.with_name(f"tenfold-{path.name}")
    return path


def _is_an_index(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_INDEX_MARK.search(file.read(2_000)))
