"""Adding to `tenfold.toml` while leaving the user's comments and layout as they are."""

import os
import shutil
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from tenfold.config.project import CONFIG_NAME, Project, parse_settings
from tenfold.errors import ConfigError

_BYTE_ORDER_MARK = "\ufeff"


def add_dataset(project: Project, name: str, entry: dict[str, Any]) -> None:
    """Writes `[datasets.NAME]` at the end of the file, which is created if need be."""
    path = (project.root / CONFIG_NAME).resolve()  # a symbolic link stays one
    original = path.read_bytes().decode() if path.exists() else ""
    text = original.removeprefix(_BYTE_ORDER_MARK)
    if name in parse_settings(text).datasets:
        raise ConfigError(
            f"{CONFIG_NAME} already has a data set called {name!r}.",
            "Edit that entry, or choose another name with --name.",
        )
    edited = _with_entry(text, name, entry)
    parse_settings(edited)
    _replace(path, (original.removesuffix(text) + edited).encode())


def _entry_text(name: str, entry: dict[str, Any]) -> str:
    """One data set as TOML, with one line for each key or check."""
    table = tomlkit.table()
    for key, value in entry.items():
        table[key] = value if isinstance(value, dict) else inline(value)
        if key == "checks" and value:
            table[key].multiline(True)
    return tomlkit.dumps({"datasets": {name: table}})


def _with_entry(text: str, name: str, entry: dict[str, Any]) -> str:
    document = tomlkit.parse(text)
    datasets = document.get("datasets")
    if isinstance(datasets, InlineTable):  # TOML lets no later header add to one of these
        datasets[name] = inline(entry)
        return tomlkit.dumps(document)
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    newline = "\r\n" if "\r\n" in text else "\n"
    return text + (gap + _entry_text(name, entry)).replace("\n", newline)


def inline(value: Any) -> Any:
    """A value as a TOML item on one line."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: inline(member) for key, member in value.items()})
        return table
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(inline(member) for member in value)
        return array
    return tomlkit.item(value)


def _replace(path: Path, content: bytes) -> None:
    """Keeps the file's permissions, since it may hold a webhook's address."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with temporary.open("wb") as file:
            if path.exists():
                shutil.copymode(path, temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
