"""What all tables share, whatever their format: names, the user's rules, and the kind."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tenfold.config.values import ColumnType
from tenfold.errors import DataError
from tenfold.readers import ratings
from tenfold.readers.columns import Batch, Grid, read_columns, retype
from tenfold.readers.header import Start, extent
from tenfold.readers.inference import Rule, Style
from tenfold.readers.layouts import LAYOUTS, Layout, recognise
from tenfold.readers.names import Names, tidy_names
from tenfold.readers.reading import Reading
from tenfold.readers.source import Request


def read_table(
    request: Request,
    format: str,
    start: Start,
    batches: Callable[[], Iterator[Callable[[], Batch]]],
    separator: str | None = None,
) -> Reading:
    """A table whose cells are all text."""
    layout = _layout(request, start)
    given = _given_names(request, start, layout)
    spare = [""] * (start.width - len(given))
    names = tidy_names(given + spare, request.notes)
    grid = Grid(request.file, names, batches, start.rows, start.header, separator)
    used = [name for index, name in enumerate(names) if _is_used(index, given, start)]
    if roles := ratings.find_roles(request, used):
        columns, lines = read_columns(grid, ratings.rules(roles), request)
        return ratings.assemble(request, format, roles, columns, pd.DataFrame({"line": lines}))
    rules = dict.fromkeys(names, Rule()) | _rules(request, names, layout.rules if layout else {})
    columns, lines = read_columns(grid, rules, request)
    for name in set(names) - set(used):
        if pd.isna(columns[name]).all():  # a margin, or a separator at the end of each line
            del columns[name]
    own_target = layout.target if layout and layout.target in columns else None
    return Reading(
        "table",
        layout.format if layout and layout.target else format,
        pd.DataFrame(columns, copy=False),
        pd.DataFrame({"line": lines}, copy=False),
        target=_target(request, list(columns)) or own_target,
        identifiers=list(layout.identifiers) if layout else _row_names(given, names, columns),
        declared=[name for name in columns if rules[name].values is not None],
        credit=layout.credit if layout else None,
    )


def typed_table(
    request: Request,
    format: str,
    columns: dict[str, Any],
    origin: pd.DataFrame,
    declared: list[str],
    own_target: str | None = None,
) -> Reading:
    """A table whose format states its types, which only the user's rules change."""
    names = list(columns)
    roles = ratings.find_roles(request, names, own_target)
    rules = ratings.rules(roles) if roles else _rules(request, names, {})
    style, lines = Style(request.settings, "."), origin["line"].to_numpy()
    for name, rule in rules.items():
        wanted = "date" if rule.is_time else rule.type
        if rule.is_id or rule.values is not None or _type_of(columns[name]) != wanted:
            if _type_of(columns[name]) == "list" and roles:
                continue
            text = _as_text(columns[name])
            columns[name] = retype(request.file, name, text, lines, rule, style)
            declared = [other for other in declared if other != name]
    if roles:
        return ratings.assemble(request, format, roles, columns, origin)
    declares = {*declared, *(name for name, rule in rules.items() if rule.values is not None)}
    return Reading(
        "table",
        format,
        pd.DataFrame(columns, copy=False),
        origin,
        target=_target(request, names) or own_target,
        declared=[name for name in names if name in declares],
    )


def _row_names(given: list[str], names: list[str], columns: dict[str, Any]) -> list[str]:
    """pandas and R write their index first, with no name."""
    unnamed = any(given) and not given[0] and names[0] in columns
    return names[:1] if unnamed and pd.Index(columns[names[0]]).is_unique else []


def _layout(request: Request, start: Start) -> Layout | None:
    settings = request.settings
    if settings.format in LAYOUTS:
        return LAYOUTS[settings.format]
    if start.header is not None or settings.names is not None or settings.format == "csv":
        return None
    width = _used_width(start)
    layout = recognise([cells[:width] for cells in start.rows])
    return None if layout and not layout.target and not ratings.allowed(request) else layout


def _used_width(start: Start) -> int:
    return max(map(extent, start.rows), default=start.width)


def _given_names(request: Request, start: Start, layout: Layout | None) -> list[str]:
    if (names := request.settings.names) is not None:
        if request.hints is not None and len(names) == start.width + 1:
            names = [name for name in names if Names("", request.hints).find(name)]
        if not _used_width(start) <= len(names) <= start.width:
            raise DataError(
                f"{request.file.name} has {start.width} columns, but `read.names` has {len(names)}."
            )
        return names
    if layout is not None:
        if start.width < len(layout.rules) - 1:
            raise DataError(
                f"{request.file.name} has {start.width} columns, "
                f"but the {layout.format} layout has {len(layout.rules)}."
            )
        return list(layout.rules)[: start.width]
    if start.header is not None:
        return start.header
    if request.settings.kind == "ratings" and 2 <= _used_width(start) <= 4:
        return ["user", "item", "rating", "time"][: _used_width(start)]
    request.notes.append(
        f"Line {start.line} looks like data, so the columns are called column_1, column_2 and so "
        "on. Set `read.names` to name them, or `read.header = true` if it is a header."
    )
    return []


def _is_used(index: int, given: list[str], start: Start) -> bool:
    named = index < len(given) and bool(given[index])
    return named or any(index < len(cells) and cells[index] for cells in start.rows)


def _rules(request: Request, columns: list[str], known: dict[str, Rule]) -> dict[str, Rule]:
    """The format's rules, under the hints, under the user's settings."""
    settings, names = request.settings, Names(request.file.name, columns)
    strict = request.hints is None
    rules = names.rekey(known, None)
    types: dict[str, ColumnType] = names.rekey(request.hints or {}, None)
    types |= names.rekey(settings.types, "read.types" if strict else None)
    for name, kind in types.items():
        if name not in rules or rules[name].type != kind:
            rules[name] = Rule(kind)
    for name, values in names.rekey(settings.values, "read.values" if strict else None).items():
        rules[name] = Rule("nominal", values)
    return rules


def _target(request: Request, columns: list[str]) -> str | None:
    if request.target is None:
        return None
    return Names(request.file.name, columns).require(request.target, "target")


def _type_of(column: Any) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "nominal"
    if column.dtype == object:
        return "list"
    return {"b": "boolean", "M": "date", "O": "text"}.get(column.dtype.kind, "number")


def _as_text(column: Any) -> pa.Array:
    values = pa.array(column, from_pandas=True)
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if pa.types.is_floating(values.type):
        present = np.asarray(values.drop_null())
        if (np.abs(present) < 2**53).all() and (present % 1 == 0).all():
            values = values.cast(pa.int64())  # Arrow would spell a long id as 1.2e+10
    return values.cast(pa.string())
