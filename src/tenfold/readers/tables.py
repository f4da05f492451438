"""What all tables share, whatever their format: names, the user's rules, and the kind."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from tenfold.errors import DataError
from tenfold.readers import ratings
from tenfold.readers.columns import read_columns
from tenfold.readers.grid import Grid
from tenfold.readers.header import Start, extent
from tenfold.readers.layouts import LAYOUTS, Layout, recognise
from tenfold.readers.names import Names, tidy_names
from tenfold.readers.reading import Reading, type_of
from tenfold.readers.rules import as_before, table_rules
from tenfold.readers.source import Request
from tenfold.readers.words import WRITTEN_GAPS


def read_table(request: Request, format: str, grid: Grid) -> Reading:
    """A table whose cells are all text."""
    start = grid.start
    layout = _layout(request, start)
    given = _given_names(request, start, layout)
    spare = [""] * (start.width - len(given))
    own = tidy_names(given + spare, request.notes)
    grid = replace(grid, constants=list(request.constants(own).values()))
    names = as_before(request, [*own, *request.constants(own)])
    used = [name for i, name in enumerate(names) if i >= len(own) or _is_used(i, given, start)]
    if roles := ratings.find_roles(request, used):
        columns, lines = read_columns(grid, names, ratings.rules(request, roles), request)
        return ratings.assemble(request, format, roles, columns, pd.DataFrame({"line": lines}))
    rules = table_rules(request, names, layout.rules if layout else {})
    for index, unit in grid.units.items():
        if index < len(names) and names[index] in rules:
            rules[names[index]] = replace(rules[names[index]], unit=unit)
    columns, lines = read_columns(grid, names, rules, request)
    for name in set(columns) - {*used, *(request.schema.columns if request.schema else ())}:
        if pd.isna(columns[name]).all():  # a margin, or a separator at the end of each line
            del columns[name]
    own_target = layout.target if layout and layout.target in columns else None
    target = find_target(request, columns) or own_target
    if target and rules[target].values is None and not grid.quotes_words:
        columns[target] = _without_gap_classes(request, target, columns, names, start)
    return Reading(
        "table",
        layout.format if layout and layout.target else format,
        pd.DataFrame(columns, pd.RangeIndex(len(lines)), copy=False),
        pd.DataFrame({"line": lines}, copy=False),
        target=target,
        identifiers=list(layout.identifiers) if layout else _row_names(given, names, columns),
        declared=[name for name in columns if rules[name].values is not None],
        credit=layout.credit if layout else None,
    )


def find_target(request: Request, columns: Iterable[str]) -> str | None:
    if request.target is None:
        return None
    return Names(request.file.name, columns).require(request.target, "target")


def _without_gap_classes(
    request: Request, target: str, columns: dict[str, Any], names: list[str], start: Start
) -> Any:
    """NA is no class if the file writes it for a missing number, unless it is a code like EU."""
    labels = columns[target]
    if type_of(labels) != "nominal" or request.settings.missing is not None:
        return labels
    words = [word for word in WRITTEN_GAPS if word in labels.categories]
    if not words or all(len(name) < 5 and name.isupper() for name in labels.categories):
        return labels
    numbers = [
        i for i, name in enumerate(names) if name in columns and columns[name].dtype.kind != "O"
    ]
    written = {cells[i] for cells in start.rows for i in numbers if i < len(cells)}
    for word in words:
        meaning = "missing" if word in written else "a class, as it is not in `read.missing`"
        request.notes.append(f"In column {target!r}, {word!r} was read as {meaning}.")
    return labels.remove_categories([word for word in words if word in written])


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
        if request.scoring and len(names) == start.width + 1:  # the target is left out
            names = [name for name in names if name != request.scoring.absent(names)]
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
