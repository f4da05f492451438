"""The code and libraries that results depend on, found without importing any of them."""

import hashlib
import re
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import tenfold

_PACKAGE = Path(tenfold.__file__).parent
# The libraries that can change a result, by the name that they are imported under.
_LIBRARIES = {
    "great_expectations": "great-expectations",
    "jinja2": "jinja2",
    "lightgbm": "lightgbm",
    "matplotlib": "matplotlib",
    "numba": "numba",
    "numpy": "numpy",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "python_calamine": "python-calamine",
    "sklearn": "scikit-learn",
    "scipy": "scipy",
    "skops": "skops",
}
_NO_EFFECT_ON_RESULTS = {"cli", "flows", "runtime", "tasks", "examples", "__pycache__"}
# Parsing every file with `ast` would take a good part of a small run.
_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", re.M)


@cache
def library_versions() -> dict[str, str]:
    python = ".".join(map(str, sys.version_info[:3]))
    libraries = {name: version(name) for name in _LIBRARIES.values()}
    return {"tenfold": tenfold.__version__, "python": python, **libraries}


@cache
def code_version() -> str:
    """A hash of the source itself, so that an edit counts without a new version number."""
    parts = (part for part in sorted(_PACKAGE.iterdir()) if part.name not in _NO_EFFECT_ON_RESULTS)
    return _hash([file for part in parts for file in _files_within(part)])


def all_versions() -> dict[str, str]:
    return library_versions() | {"tenfold source": code_version()}


def used_by(module: str) -> tuple[str, dict[str, str]]:
    """A hash of the source that a module imports, at any depth, and its libraries' versions."""
    code, imported = _closure(module)
    names = {"python", *(_LIBRARIES[name] for name in imported & _LIBRARIES.keys())}
    return code, {name: each for name, each in library_versions().items() if name in names}


def imported_by(module: str) -> set[str]:
    """Every module that it may import through Tenfold's own, and their packages."""
    return _closure(module)[1]


@cache
def _closure(module: str) -> tuple[str, set[str]]:
    seen, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) and name not in seen:
            seen.add(name)
            waiting += [name.rpartition(".")[0], *_imports(name)]
    return _hash(sorted(filter(None, map(_file_of, seen)))), seen


@cache
def _file_of(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != "tenfold" or not parts:
        return None
    path = _PACKAGE.joinpath(*parts)
    return next(filter(Path.is_file, (path / "__init__.py", path.with_suffix(".py"))), None)


@cache
def _imports(module: str) -> list[str]:
    """Those within functions count too."""
    path, names = _file_of(module), []
    for plain, parent, members in _IMPORT.findall(path.read_text("utf-8")) if path else ():
        names += [plain or parent, *(f"{parent}.{each}" for each in re.findall(r"\w+", members))]
    return names


def _hash(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _files_within(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    members = (member for member in sorted(path.iterdir()) if member.name != "__pycache__")
    return [file for member in members if member.name[0] != "." for file in _files_within(member)]
