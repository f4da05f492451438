"""Making one table of parts that were read apart: one name and one type for each column."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

import pandas as pd
from msgspec.structs import replace

from tenfold.errors import DataError
from tenfold.readers.names import Names
from tenfold.readers.reading import Reading
from tenfold.readers.schema import (
    WORD_TYPES,
    ColumnSchema,
    TableSchema,
    is_free_text,
    merge_schemas,
)

_ROUNDS = 4  # names, then types, then what their second reading shows
_MOST_SHOWN = 5
_JUDGED_ROWS = 100_000  # as of one file


class ReadPart(Protocol):
    @property
    def schema(self) -> TableSchema | None:
        """None for a file with nothing in it."""

    def batches(self) -> Iterator[Reading]: ...


P = TypeVar("P", bound=ReadPart)


def agrees(own: TableSchema, whole: TableSchema) -> bool:
    """Whether reading the part by the schema of the whole would change nothing."""
    names, types, wanted = Names("", whole.columns), own.types, whole.types
    for name, column in own.columns.items():
        if (known := names.find(name)) is None or (known != name and known in own.columns):
            continue
        other = whole.columns[known]
        same_meaning = column.unit == other.unit and (column.zone or not other.zone)
        if known != name or types[name] != wanted[name] or (column.rows and not same_meaning):
            return False
    return True


def in_agreement(
    names: Sequence[str],
    first: Sequence[P | None],
    read: Callable[[int, TableSchema | None], P],
    inherited: TableSchema | None,
) -> tuple[list[P], TableSchema]:
    """Reads again the parts that need it.

    `first` has None for a part that could not be read alone, as when only another part's dates
    show whether the day comes first.
    """
    found = dict(enumerate(first))
    for _ in range(_ROUNDS):
        parts = [part for part in found.values() if part]
        schemas = {index: part.schema for index, part in found.items() if part}
        filled = [schema for schema in schemas.values() if schema]
        whole = _merged(parts, _spelt_alike(filled), inherited) if filled else inherited
        again = [index for index in found if index not in schemas]
        again += [i for i, own in schemas.items() if own and whole and not agrees(own, whole)]
        if not again:
            if whole is None or not filled:
                raise DataError(f"Every part is empty, such as {names[0]}.")
            return parts, whole
        found |= _read_all(sorted(again), read, whole)
    raise DataError(f"A column of {names[again[0]]} cannot be read as in the other parts.")


def _merged(
    parts: Sequence[ReadPart], schemas: list[TableSchema], inherited: TableSchema | None
) -> TableSchema:
    """Whether words repeat enough to be nominal shows only across parts, as a day's ids do not."""
    whole = merge_schemas(schemas, inherited)
    settled = dict(inherited.columns) if inherited else {}
    words = {name for name, each in whole.columns.items() if each.type in WORD_TYPES}
    words -= {name for name, each in settled.items() if each.type in WORD_TYPES}
    words -= {name for name in words if whole.columns[name].values}  # they have been counted
    words -= set(map(Names("", whole.columns).find, whole.settings.types))
    if not words or len(schemas) == 1:
        return whole
    seen: dict[str, list[pd.Series]] = {name: [] for name in words}
    left = _JUDGED_ROWS
    for batch in (batch for part in parts for batch in part.batches()):
        if batch.kind == "ratings":  # whose columns have their roles' types
            return merge_schemas(schemas, inherited or schemas[0])
        for name in words & set(batch.frame):
            seen[name].append(batch.frame[name][:left].dropna().astype("str"))
        if (left := left - len(batch.frame)) <= 0:
            break
    for name, pieces in seen.items():
        values = pd.concat([pd.Series(dtype="str"), *pieces])
        is_text = is_free_text(values.nunique(), len(values))
        settled[name] = ColumnSchema("text" if is_text else "nominal")
    return merge_schemas(schemas, TableSchema(settled))


def _read_all(
    indexes: list[int], read: Callable[[int, TableSchema | None], P], by: TableSchema | None
) -> dict[int, P]:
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
