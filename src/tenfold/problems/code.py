"""The user's own code that a job names, read as text and never run here. Light to import."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct

from tenfold.config.job import Job
from tenfold.config.project import Project
from tenfold.config.settings import DatasetSettings
from tenfold.store.files import hash_value

_SOURCE_FOLDERS = ("", "src/")


class SourceFile(Struct, frozen=True):
    module: str
    path: str  # within the project
    text: str


class UserCode(Struct, frozen=True):
    """The project's modules that a name leads to: none, if it is an installed library's."""

    root: Path
    files: list[SourceFile]
    libraries: dict[str, str] = {}  # the versions of those that it imports

    @property
    def digest(self) -> str:
        return hash_value(self.files, self.libraries)


def is_own_code(estimator: str) -> bool:
    """Whether a name is neither Tenfold's nor scikit-learn's."""
    built_in = estimator.startswith(("sklearn.", "tenfold.models."))
    return ":" in estimator or ("." in estimator and not built_in)


def split_name(name: str) -> tuple[str, str]:
    """The module and the attribute of `module:attribute` or `module.attribute`."""
    module, _, attribute = name.rpartition(":" if ":" in name else ".")
    return module, attribute


def named_code(settings: DatasetSettings) -> list[str]:
    estimators = (model.estimator or name for name, model in settings.models.items())
    function = settings.prepare.function
    return [*([function] if function else []), *filter(is_own_code, estimators)]


def code_root(project: Project) -> Path | None:
    """The project's folder if `tenfold.toml` names code. Otherwise none may run, stored or not."""
    return project.root if any(map(named_code, project.settings.datasets.values())) else None


def code_digest(job: Job) -> str:
    """Changes with any code that the job would run."""
    return "".join(read_code(job.project.root, name).digest for name in named_code(job.settings))


def read_code(root: Path, name: str) -> UserCode:
    """The name's module and all that it imports from the project, at any depth."""
    files: dict[str, SourceFile] = {}
    seen, waiting = set(), [split_name(name)[0]]
    while waiting:
        if (module := waiting.pop()) and module not in seen:
            seen.add(module)
            waiting.append(module.rpartition(".")[0])
            if file := _find(root, module):
                files[module] = file
                waiting += modules_imported_by(file)
    outside = {_top(module) for module in seen} - set(map(_top, files)) - sys.stdlib_module_names
    libraries = {top: _version(top) for top in sorted(outside)}
    return UserCode(root, [files[module] for module in sorted(files)], libraries)


def _top(module: str) -> str:
    return module.partition(".")[0]


def _find(root: Path, module: str) -> SourceFile | None:
    from importlib.util import decode_source

    if not all(map(str.isidentifier, module.split("."))):
        return None
    stem = module.replace(".", "/")
    for folder in _SOURCE_FOLDERS:
        for path in (f"{folder}{stem}/__init__.py", f"{folder}{stem}.py"):
            if (root / path).is_file():
                return SourceFile(module, path, decode_source((root / path).read_bytes()))
    return None


def modules_imported_by(file: SourceFile) -> Iterator[str]:
    package = file.module.split(".")[: None if file.path.endswith("__init__.py") else -1]
    with suppress(SyntaxError):  # running it reports that, with the line
        for node in ast.walk(ast.parse(file.text)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                above = package[: len(package) + 1 - node.level] if node.level else []
                parent = [*above, *filter(None, [node.module])]
                yield from (".".join([*parent, alias.name]) for alias in node.names)


@cache
def _version(top: str) -> str:
    from importlib.metadata import PackageNotFoundError, packages_distributions, version

    try:
        return version("scikit-learn" if top == "sklearn" else top)
    except PackageNotFoundError:  # the search takes far longer
        return " ".join(map(version, sorted(packages_distributions().get(top, []))))
