"""Where a project keeps things."""

from pathlib import Path

from tenfold.config.project import Project

RUNS = "runs"
LATEST = "latest"


def processed_folder(project: Project) -> Path:
    return project.root / "data" / "processed"


def dataset_folder(project: Project, name: str) -> Path:
    return processed_folder(project) / name


def stored_names(project: Project) -> list[str]:
    return sorted(runs.parent.name for runs in processed_folder(project).glob(f"*/{RUNS}"))


def report_path(project: Project, name: str, run: str) -> Path:
    return project.root / "reports" / name / f"{run}.html"


def index_path(project: Project) -> Path:
    return project.root / "reports" / "index.html"
