"""What batches and parts say together: their columns, notes and side tables, without the rows."""

import dataclasses
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from tenfold.errors import DataError
from tenfold.readers.names import listed
from tenfold.readers.reading import Reading
from tenfold.store.batches import common_layout
from tenfold.store.ingested import SIDE_TABLES

_MOST_SHOWN = 5


def layout_of(batches: Sequence[Reading]) -> Reading:
    """What all the batches say together, with none of their rows."""
    first = batches[0]
    declared = list(dict.fromkeys(name for each in batches for name in each.declared))
    sides = {}
    for name, key in SIDE_TABLES.items():
        if tables := [table for each in batches if (table := getattr(each, name)) is not None]:
            sides[name] = pd.concat(tables).drop_duplicates(key, ignore_index=True)
    return dataclasses.replace(
        first,
        frame=common_layout([each.frame for each in batches], declared),
        origin=common_layout([each.origin for each in batches], ()),
        identifiers=list(dict.fromkeys(name for each in batches for name in each.identifiers)),
        declared=declared,
        notes=list(dict.fromkeys(note for each in batches for note in each.notes)),
        **sides,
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
