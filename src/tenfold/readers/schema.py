"""What a table's values meant when it was read, so that later rows are read to mean the same."""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from tenfold.config.read import ReadSettings
from tenfold.config.values import ColumnType
from tenfold.readers.words import MISSING_WORDS

Value = TypeVar("Value")
MOST_VALUES = 10_000
SEVERAL_ZONES = "several"
WORD_TYPES = ("nominal", "text")
_FEW_VALUES = 20


class ColumnSchema(Struct, frozen=True, omit_defaults=True):
    type: ColumnType | None = None  # None if the column was empty
    rows: int = 0  # that have a value
    # Nominal and text columns:
    values: tuple[str | int | float, ...] = ()  # in order; none if there were too many
    declared: bool = False
    mixed: bool = False  # some values look like numbers, booleans or dates
    width: int = 0  # of codes that are padded with zeros
    # Numbers, and dates as seconds since 1970:
    low: float | None = None
    high: float | None = None
    whole: bool = False
    unit: str | None = None  # see `units`
    zone: str | None = None  # in which the times were written, such as "-07:00"


class TableSchema(Struct, frozen=True, omit_defaults=True):
    columns: dict[str, ColumnSchema]
    settings: ReadSettings = ReadSettings()
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None

    @property
    def types(self) -> dict[str, ColumnType]:
        """As the columns are stored, where an empty one holds numbers."""
        return {name: column.type or "number" for name, column in self.columns.items()}


def is_free_text(distinct: int, rows: int) -> bool:
    return distinct > max(_FEW_VALUES, rows / 2)


def merge_schemas(
    schemas: Sequence[TableSchema], inherited: TableSchema | None = None
) -> TableSchema:
    """The schema that fits all parts of a table. `inherited` is what they were read by."""
    first, columns = schemas[0], {}
    settled = (inherited.types if inherited else {}) | first.settings.types
    for name in dict.fromkeys(name for schema in schemas for name in schema.columns):
        parts = [schema.columns[name] for schema in schemas if name in schema.columns]
        columns[name] = _merge(parts, settled.get(name))
    return TableSchema(
        columns,
        first.settings,
        _agreed(schema.separator for schema in schemas),
        _agreed(schema.decimal for schema in schemas),
        _agreed(schema.day_first for schema in schemas),
    )


def _agreed(values: Iterable[Value | None]) -> Value | None:
    given = {value for value in values if value is not None}
    return given.pop() if len(given) == 1 else None


def _merge(parts: list[ColumnSchema], settled: ColumnType | None) -> ColumnSchema:
    filled = [part for part in parts if part.rows] or [max(parts, key=lambda p: bool(p.type))]
    telling = [part for part in filled if not _has_only_gaps(part)] or filled
    if len(filled) == 1:
        return filled[0]
    kinds, units = {part.type for part in telling}, [p.unit for p in telling if p.unit]
    if len(kinds) > 1 or telling[0].type in WORD_TYPES or len({*units} - {"%", "share"}) > 1:
        return _merge_words(filled, settled)
    zones = {part.zone for part in telling if part.zone}
    unit = units[0] if units else None
    alike = [part for part in telling if part.unit == unit]
    return replace(
        telling[0],
        rows=sum(part.rows for part in telling),
        low=min((part.low for part in alike if part.low is not None), default=None),
        high=max((part.high for part in alike if part.high is not None), default=None),
        whole=all(part.whole for part in telling),
        unit=unit,
        zone=SEVERAL_ZONES if len(zones) > 1 else _agreed(zones),
    )


def _has_only_gaps(part: ColumnSchema) -> bool:
    return bool(part.values) and set(part.values) <= set(MISSING_WORDS)


def _merge_words(parts: list[ColumnSchema], settled: ColumnType | None) -> ColumnSchema:
    words = [part for part in parts if part.type in WORD_TYPES]
    seen = dict.fromkeys(value for part in words for value in part.values)
    values = [v for v in seen if not (str(v).endswith(".0") and str(v)[:-2] in seen)]
    rows, declared = sum(part.rows for part in parts), any(part.declared for part in parts)
    unlisted = [part for part in words if not part.values]
    if settled in WORD_TYPES or declared:
        is_text = settled == "text"
    elif unlisted:
        is_text = max(unlisted, key=lambda part: part.rows).type == "text"
    else:
        is_text = is_free_text(len(values), rows)
    return ColumnSchema(
        "text" if is_text else "nominal",
        rows,
        () if unlisted or len(values) > MOST_VALUES else tuple(values),
        declared,
        mixed=len(words) < len(parts) or any(part.mixed for part in words),
        width=_agreed(part.width for part in parts) or 0,
    )
