"""Making one table of parts that were read apart: one name and one type for each column."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import pandas as pd
from msgspec.structs import replace

from tenfold.errors import DataError
from tenfold.readers.names import Names, listed
from tenfold.readers.reading import Reading
from tenfold.readers.schema import TableSchema, merge_schemas
from tenfold.store.batches import common_layout

T = TypeVar("T")
_ROUNDS = 4  # names, then types, then what their second reading shows
_MOST_SHOWN = 5


class Read(NamedTuple, Generic[T]):
    schema: TableSchema | None  # None for a file with nothing in it
    rows: T


def agrees(own: TableSchema, whole: TableSchema) -> bool:
    """Whether reading the part by the schema of the whole would change nothing."""
    return _disagreement(own, whole) is None


def _disagreement(own: TableSchema, whole: TableSchema) -> str | None:
    names, types, wanted = Names("", whole.columns), own.types, whole.types
    for name, column in own.columns.items():
        if (known := names.find(name)) is None or (known != name and known in own.columns):
            continue
        other = whole.columns[known]
        same_meaning = column.unit == other.unit and (column.zone or not other.zone)
        if known != name or types[name] != wanted[name] or (column.rows and not same_meaning):
            return name
    return None


def in_agreement(
    names: Sequence[str],
    first: Sequence[Read[T] | None],
    read: Callable[[int, TableSchema | None], Read[T]],
    inherited: TableSchema | None,
) -> tuple[list[T], TableSchema]:
    """Reads again the parts that need it. `first` has None for one that could not be read alone,
    as when only another part's dates show whether the day comes first."""
    found, whole = dict(enumerate(first)), inherited
    for _ in range(_ROUNDS):
        schemas = [each.schema for each in found.values() if each and each.schema]
        whole = merge_schemas(_spelt_alike(schemas), inherited) if schemas else whole
        again = [
            index
            for index, each in found.items()
            if each is None or (each.schema and whole and not agrees(each.schema, whole))
        ]
        if not again:
            if whole is None or not schemas:
                raise DataError(f"Every part is empty, such as {names[0]}.")
            return [each.rows for each in found.values() if each], whole
        found |= _read_all(again, read, whole)
        inherited = whole
    raise DataError(f"A column of {names[again[0]]} cannot be read as in the other parts.")


def _read_all(
    indexes: list[int], read: Callable[[int, TableSchema | None], Read[T]], by: TableSchema | None
) -> dict[int, Read[T]]:
    found, faults = {}, []
    for index in indexes:
        try:
            found[index] = read(index, by)
        except DataError as error:
            faults.append(str(error))
            if len(faults) == _MOST_SHOWN:
                break
    if faults:
        raise DataError("\n".join(dict.fromkeys("\n".join(faults).splitlines())))
    return found


def _spelt_alike(schemas: list[TableSchema]) -> list[TableSchema]:
    """`Age` in one part is `age` in another, as the first of them spells it."""
    known: dict[str, None] = {}
    renamed = []
    for schema in schemas:
        if not schema.columns.keys() <= known.keys():
            absent = Names("", (name for name in known if name not in schema.columns))
            columns = {absent.find(name) or name: each for name, each in schema.columns.items()}
            known |= dict.fromkeys(columns)
            schema = replace(schema, columns=columns)
        renamed.append(schema)
    return renamed


def layout_of(batches: Sequence[Reading]) -> Reading:
    """What all the batches say together, with none of their rows."""
    first = batches[0]
    declared = list(dict.fromkeys(name for each in batches for name in each.declared))
    titles = [each.items for each in batches if each.items is not None]
    return dataclasses.replace(
        first,
        frame=common_layout([each.frame for each in batches], declared),
        origin=common_layout([each.origin for each in batches], ()),
        items=pd.concat(titles).drop_duplicates("item", ignore_index=True) if titles else None,
        identifiers=list(dict.fromkeys(name for each in batches for name in each.identifiers)),
        declared=declared,
        notes=list(dict.fromkeys(note for each in batches for note in each.notes)),
    )


def table_layout(names: Sequence[str], parts: Sequence[Reading], among_files: bool) -> Reading:
    """As `layout_of`, for parts that may have nothing to do with each other."""
    columns = list(dict.fromkeys(name for part in parts for name in part.frame))
    widest = max(range(len(parts)), key=lambda index: len(parts[index].frame.columns))
    for name, part in zip(names, parts, strict=True):
        shared = len(part.frame.columns.intersection(parts[widest].frame.columns))
        sparse = part.format == "jsonl"  # which leaves out what is missing
        if part.kind != parts[widest].kind or (2 * shared <= len(columns) and not sparse):
            raise DataError(
                f"{name} and {names[widest]} have other columns, so they are not one table.",
                "Give the path of one file, or a pattern such as `sales-*.csv`.",
            )
    whole = layout_of(parts)
    if not among_files:
        return whole
    files = pd.Series(dtype=pd.CategoricalDtype(pd.Index(names, dtype="str")))
    notes = _notes(names, parts) + _gaps(names, parts, columns)
    return dataclasses.replace(whole, origin=whole.origin.assign(file=files), notes=notes)


def lost_columns(names: Sequence[str], parts: Sequence[Reading]) -> dict[str, list[str]]:
    seen: dict[str, None] = {}
    lost: dict[str, list[str]] = {}
    for name, part in zip(names, parts, strict=True):
        for column in seen:
            if column not in part.frame and part.format != "jsonl":
                lost.setdefault(column, []).append(name)
        seen |= dict.fromkeys(part.frame)
    return lost


def _notes(names: Sequence[str], parts: Sequence[Reading]) -> list[str]:
    counts = Counter(note for part in parts for note in part.notes)
    own = [
        f"{name}: {note}"
        for name, part in zip(names, parts, strict=True)
        for note in part.notes
        if counts[note] < len(parts)
    ]
    more = [f"Other parts have {len(own) - _MOST_SHOWN:,} more notes."] * (len(own) > _MOST_SHOWN)
    return [note for note in counts if counts[note] == len(parts)] + own[:_MOST_SHOWN] + more


def _gaps(names: Sequence[str], parts: Sequence[Reading], columns: list[str]) -> list[str]:
    lacking: dict[tuple[str, ...], list[str]] = {}
    for column in columns:
        without = tuple(n for n, part in zip(names, parts, strict=True) if column not in part.frame)
        if without:
            lacking.setdefault(without, []).append(column)
    return [
        f"There is no column {listed(absent)} in {listed(without, 3)}, so it is missing there."
        for without, absent in list(lacking.items())[:_MOST_SHOWN]
    ]
