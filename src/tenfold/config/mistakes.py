"""Turning an invalid setting into a message with its line and the fix."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, get_args, get_origin

import msgspec

from tenfold.config.settings import ProjectSettings
from tenfold.errors import ConfigError

KeyPath = tuple[str, ...]


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or lists them; empty if there are none."""
    import difflib

    by_lower = {name.lower(): name for name in known}
    if nearest := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    names = list(by_lower.values())
    more = ", ..." if len(names) > 20 else ""
    return f"Choose from: {', '.join(names[:20])}{more}." if names else ""


def explain_invalid(
    file: str, text: str, document: dict[str, Any], error: msgspec.ValidationError
) -> ConfigError:
    """msgspec's errors leave out dictionary keys, so walk the document to find the place."""
    path, problem, fix = next(_mistakes(document, ProjectSettings, ()), ((), str(error), ""))
    return ConfigError(f"{file}{_line_of(text, path)}: {'.'.join(path)}: {problem}.", fix or None)


def _mistakes(value: Any, kind: Any, path: KeyPath) -> Iterator[tuple[KeyPath, str, str]]:
    """Yields (path, problem, fix), the innermost first."""
    origin, arguments = get_origin(kind), get_args(kind)
    table = next((k for k in (kind, *arguments) if hasattr(k, "__struct_fields__")), None)
    if origin is dict and isinstance(value, dict):
        for key, member in value.items():
            yield from _mistakes(member, arguments[1], (*path, key))
    elif origin is list and isinstance(value, list):
        for member in value:
            yield from _mistakes(member, arguments[0], path)
    elif table is not None and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in msgspec.structs.fields(table)}
        for key, member in value.items():
            if key in fields:
                yield from _mistakes(member, fields[key], (*path, key))
            else:
                yield (*path, key), "unknown key", suggest(key, fields)
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        yield path, *_reword(str(error), value, kind)


def _reword(problem: str, value: Any, kind: Any) -> tuple[str, str]:
    if "matching regex" in problem:
        return f"{value!r} is not a duration", 'Write a number and s, m, h, d or w, such as "30s".'
    if problem.startswith("Invalid enum value"):
        nested = (getattr(member, "__args__", (member,)) for member in kind.__args__)
        choices = [choice for group in nested for choice in group if isinstance(choice, str)]
        return f"{value!r} is not allowed", suggest(str(value), choices)
    plain = problem.replace(" | null", "").replace("`object`", "a table")
    return plain.replace("Object missing required field", "it needs the key"), ""


def _line_of(text: str, path: KeyPath) -> str:
    """tomllib keeps no positions, so look for each key of the path in turn."""
    position = 0
    for key in path:
        pattern = re.compile(rf"""^[^#\n]*?(?<![\w-])["']?{re.escape(key)}["']?\s*[=.\]]""", re.M)
        if found := pattern.search(text, position):
            position = found.start()
    return f", line {text.count(chr(10), 0, position) + 1}" if path else ""
