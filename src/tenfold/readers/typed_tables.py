"""Tables whose format states their types, which only the user's rules and their past change."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tenfold.readers import ratings, zones
from tenfold.readers.columns import finish
from tenfold.readers.faults import Fault, refuse, value_fault
from tenfold.readers.inference import Converted, convert, settle_numbers, settle_times, to_words
from tenfold.readers.reading import Reading, type_of
from tenfold.readers.rules import as_before, table_rules
from tenfold.readers.schema import WORD_TYPES
from tenfold.readers.source import Request
from tenfold.readers.strings import BadValue, trim
from tenfold.readers.style import Rule, Style
from tenfold.readers.tables import find_target


class Cells:
    """Text from a source with few types, to be read as a CSV file's cells are."""

    def __init__(self, text: pa.Array) -> None:
        self.text = text


def typed_table(
    request: Request,
    format: str,
    sources: dict[str, Callable[[], Any]],
    origin: pd.DataFrame,
    declared: list[str],
    own_target: str | None = None,
    units: dict[str, str] | None = None,
) -> Reading:
    """`sources` make the columns, so that one which is not wanted cannot stand in the way."""
    for name, cell in request.constants(list(sources)).items():
        sources[name] = partial(Cells, pa.repeat(cell, len(origin)))
    own_names = dict(zip(as_before(request, list(sources)), sources, strict=True))
    names, lines = list(own_names), origin["line"].to_numpy()
    roles = ratings.find_roles(request, names, own_target)
    rules = ratings.rules(request, roles) if roles else table_rules(request, names, {})
    usual, declares = request.conventions, set(declared)
    style = Style(request.settings, usual.get("decimal"), conventions=usual)
    columns, faults, ordered = {}, [], []
    for name, rule in rules.items():
        own = own_names[name]
        column = sources[own]()
        rule = replace(rule, unit=units[own]) if units and own in units else rule
        found = conform(name, column, lines, rule, style, declared=own in declares)
        if isinstance(found, Fault):
            faults.append(found)
            continue
        columns[name] = finish(request, name, found)
        stays = own in declares and type_of(found.values) == "nominal"
        ordered += [name] * (stays or rule.values is not None)
    refuse(request.file, faults)
    if roles:
        return ratings.assemble(request, format, roles, columns, origin)
    renamed = {own: name for name, own in own_names.items()}
    frame = pd.DataFrame(columns, pd.RangeIndex(len(origin)), copy=False)
    target = find_target(request, names) or renamed.get(own_target or "")
    return Reading("table", format, frame, origin, target=target, declared=ordered)


def conform(
    name: str, column: Any, lines: np.ndarray, rule: Rule, style: Style, *, declared: bool = False
) -> Converted | Fault:
    """A typed column under a rule."""
    if not isinstance(column, Cells) and rule.values is None and not rule.is_id:
        own = type_of(column)
        wanted = "date" if rule.is_time else rule.type or (rule.known and rule.known.type) or own
        if own == wanted or (own in WORD_TYPES and wanted in WORD_TYPES) or own == "list":
            try:
                return _kept(column, replace(rule, type=wanted), style, declared)  # type: ignore[arg-type]
            except BadValue as bad:
                if rule.optional:
                    return Converted(column)
                text, codes = _encoded(column)
                if own not in WORD_TYPES:
                    text, codes = text.take(codes), np.arange(len(codes))
                return value_fault(name, bad, text, codes, lines)
    elif not isinstance(column, Cells) and type_of(column) == "list":
        return Converted(column)
    if not isinstance(column, Cells) and type_of(column) == "number":
        style = replace(style, decimal=".")
    text, codes = _encoded(column)
    try:
        return convert((text if rule.is_id else trim(text)).fill_null(""), codes, rule, style)
    except BadValue as bad:
        return value_fault(name, bad, text, codes, lines)


def _kept(column: Any, rule: Rule, style: Style, declared: bool) -> Converted:
    """A column that has the type that is wanted, with the scale, zone or spellings too."""
    own = type_of(column)
    if own == "number":
        return settle_numbers(column, rule.unit, rule)
    if own == "date":
        aware = isinstance(column.dtype, pd.DatetimeTZDtype)
        return settle_times(zones.from_aware(column) if aware else zones.Times(column), rule, style)
    if own not in WORD_TYPES or (declared and own == rule.type and rule.known is None):
        return Converted(column)
    if own == rule.type == "text" and not (rule.known and rule.known.width):
        return Converted(column)
    text, codes = _encoded(column)
    if not declared or rule.type == "text" or rule.scoring:
        return to_words(text, codes, rule)
    spelt = to_words(text, np.arange(len(text) - 1), rule)
    names = pd.Index(spelt.values.astype("str"))
    return spelt._replace(values=column.rename_categories(names) if names.is_unique else column)


def _encoded(column: Any) -> tuple[pa.Array, np.ndarray]:
    """The distinct values as text, with a null last, and each row's place among them."""
    values = column.text if isinstance(column, Cells) else pa.array(column, from_pandas=True)
    if isinstance(values, pa.ChunkedArray):
        values = values.dictionary_encode().unify_dictionaries().combine_chunks()
    encoded = values.dictionary_encode()
    text = pa.concat_arrays([_as_text(encoded.dictionary), pa.nulls(1, pa.string())])
    return text, np.asarray(encoded.indices.cast(pa.int64()).fill_null(len(text) - 1))


def _as_text(values: pa.Array) -> pa.Array:
    text = values.cast(pa.string())
    if pa.types.is_floating(values.type):  # Arrow would spell a long id as 1.2e+10
        numbers = np.asarray(values)
        whole = (np.abs(numbers) < 2**53) & (numbers == np.floor(numbers))
        digits = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
        return pc.if_else(whole, digits, text)
    if pa.types.is_timestamp(values.type):
        return pc.replace_substring_regex(text, r"( 00:00:00)?\.0+$", "")
    return text
