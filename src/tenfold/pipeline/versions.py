"""The code and libraries that results depend on, found without importing any of them."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import tenfold

_LIBRARIES = (
    "great-expectations",
    "jinja2",
    "matplotlib",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "python-calamine",
    "scikit-learn",
    "scipy",
    "skops",
)
_NO_EFFECT_ON_RESULTS = {"cli", "flows", "runtime", "tasks", "examples"}


@cache
def library_versions() -> dict[str, str]:
    python = ".".join(map(str, sys.version_info[:3]))
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"tenfold": tenfold.__version__, "python": python, **libraries}


@cache
def code_version() -> str:
    """A hash of the source itself, so that an edit counts without a new version number."""
    package = Path(tenfold.__file__).parent
    digest = hashlib.sha256()
    for part in sorted(package.iterdir()):
        if part.name not in _NO_EFFECT_ON_RESULTS | {"__pycache__"}:
            for path in _source_files(part):
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def all_versions() -> dict[str, str]:
    return library_versions() | {"tenfold source": code_version()}


def _source_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    members = (member for member in sorted(path.iterdir()) if member.name != "__pycache__")
    return [file for member in members if member.name[0] != "." for file in _source_files(member)]
