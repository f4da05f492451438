"""Running the user's code from its recorded text.

Each version is a package of its own, named after its digest. So one process can hold an old
model's code beside the edited files, and never meets a stale module or shadows another's.
"""

import builtins
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd
from msgspec import convert
from msgspec.structs import astuple

from tenfold.config.mistakes import suggest
from tenfold.errors import ConfigError, StoreError, TenfoldError
from tenfold.problems.code import SourceFile, UserCode, split_name
from tenfold.store.files import hash_value

_PREFIX = "_tenfold_code_"
_LOCK = threading.Lock()


class _Importer(MetaPathFinder, Loader):
    def __init__(self) -> None:
        self.packages: dict[str, UserCode] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        code = self.packages.get(package)
        if code and (not module or _holds(code, module)):
            file = self.file(name)
            return ModuleSpec(name, self, is_package=not file or file.path.endswith("__init__.py"))
        return None

    def file(self, name: str) -> SourceFile | None:
        package, _, module = name.partition(".")
        files = self.packages[package].files if package in self.packages else []
        return next((file for file in files if file.module == module), None)

    def exec_module(self, module: ModuleType) -> None:
        if file := self.file(module.__name__):
            package = module.__name__.partition(".")[0]
            module.__file__ = str(self.packages[package].root / file.path)
            own_import = {"__import__": partial(self._import, package)}
            vars(module)["__builtins__"] = vars(builtins) | own_import
            exec(compile(file.text, module.__file__, "exec", dont_inherit=True), vars(module))

    def _import(
        self,
        package: str,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        top = name.partition(".")[0]
        if level or not _holds(self.packages[package], top):
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{package}.{name}", fromlist=fromlist)
        return module if fromlist else import_module(f"{package}.{top}")


_IMPORTER = _Importer()


def install(code: UserCode) -> str:
    """Makes the code importable without running it, and gives its package's name."""
    package = package_name(code)
    with _LOCK:
        if _IMPORTER not in sys.meta_path:
            sys.meta_path.insert(0, _IMPORTER)
        if _IMPORTER.packages.get(package, code).root != code.root:  # `__file__` must follow
            for name in [name for name in sys.modules if name.startswith(package)]:
                del sys.modules[name]
        _IMPORTER.packages[package] = code
    return package


def package_name(code: UserCode) -> str:
    return _PREFIX + hash_value(code.files)


def resolve(package: str, name: str) -> Any:
    """What `module:attribute` means within an installed package, or else in the environment."""
    module, attribute = split_name(name)
    own = _holds(_IMPORTER.packages[package], module)
    with users_errors(name):
        try:
            found = import_module(f"{package}.{module}" if own else module)
        except ModuleNotFoundError as error:
            if own or not f"{module}.".startswith(f"{error.name}."):
                raise
            raise ConfigError(
                f"{name}: the project has no {module.replace('.', '/')}.py, "
                f"and no {module} is installed."
            ) from None
    try:
        return reduce(getattr, attribute.split("."), found)
    except AttributeError:
        public = [each for each in vars(found) if not each.startswith("_")]
        raise ConfigError(f"{module} has no {attribute!r}.", suggest(attribute, public)) from None


@contextmanager
def users_errors(what: str) -> Iterator[None]:
    """Turns any error into a few lines that show the last line of the user's own that ran."""
    try:
        yield
    except (TenfoldError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        reason = "\n".join(str(error).strip().splitlines()[:4])
        message = f"{what} failed{_place(error)}\n{type(error).__name__}: {reason}"
        raise ConfigError(message) from error


def _place(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename and error.text:
        return f" in {Path(error.filename).name}, line {error.lineno}:\n    {error.text.strip()}"
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if file := _IMPORTER.file(str(frame.f_globals.get("__name__"))):
            text = file.text.split("\n")[line - 1].strip()
            return f" in {file.path}, line {line}:\n    {text}"
    return ":"


def _holds(code: UserCode, module: str) -> bool:
    return any(f"{file.module}.".startswith(f"{module}.") for file in code.files)


def code_table(code: UserCode) -> pd.DataFrame:
    columns = list(SourceFile.__struct_fields__)
    return pd.DataFrame(map(astuple, code.files), columns=columns, dtype="str")


def stored_code(name: str, table: pd.DataFrame | None, root: Path | None) -> UserCode:
    """The code that a stage holds. `root` is None where the project names no code."""
    if root is None:
        raise StoreError(
            f"The stored model would run {name}, but tenfold.toml names no code, so none is run.",
            "If you trust it, name it there again. Otherwise train and promote a model without it.",
        )
    rows = [] if table is None else table.to_dict("records")
    return UserCode(root, convert(rows, list[SourceFile]))
