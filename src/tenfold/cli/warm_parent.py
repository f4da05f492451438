"""The process that `tenfold serve` keeps, with all that a command would import."""

import pkgutil
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import tenfold
from tenfold.config.project import Project
from tenfold.config.settings import ProjectSettings
from tenfold.runtime.children import Lifeline
from tenfold.runtime.connection import apart_from_prefect_settings
from tenfold.runtime.imports import importing
from tenfold.runtime.telemetry import silence_telemetry
from tenfold.runtime.warm.parent import serve_commands
from tenfold.stages.versions import all_versions, used_by

_LEFT_OUT = (
    "tenfold.__main__",
    "tenfold.runtime.cluster",
    "tenfold.runtime.local_cluster",
    "tenfold.runtime.server.application",
)
# What Tenfold or its libraries import only when they first need it.
_IMPORTED_LATE = (
    "anyio._backends._asyncio",
    "great_expectations",
    "lightgbm",
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
    "numba",
    "prefect.task_engine",
    "prefect.utilities.visualization",
    "skops.io",
)


def main(lifeline: Lifeline, root: str) -> int:
    project = Project(Path(root), ProjectSettings())

    def preload() -> None:
        silence_telemetry()
        with apart_from_prefect_settings(project), importing():
            _import_everything()
            _fill_caches()

    return serve_commands(project.state_folder, lifeline, preload)


def _import_everything() -> None:
    """Nothing is computed: a pool of OpenMP's threads, once started, does not survive a fork."""
    own = (module.name for module in pkgutil.walk_packages(tenfold.__path__, "tenfold."))
    for name in (*own, *_IMPORTED_LATE):
        if not name.startswith(_LEFT_OUT):
            with suppress(ImportError):  # it belongs to an extra
                import_module(name)


def _fill_caches() -> None:
    """These depend on the code alone, so they hold for as long as the parent does."""
    from tenfold.readers.scanner import compiled
    from tenfold.reporting.html import to_fragment

    compiled()  # which also sets Numba up
    to_fragment([])  # compiles the template
    all_versions()
    for module in list(sys.modules):
        if module.startswith("tenfold.stages."):
            used_by(module)
