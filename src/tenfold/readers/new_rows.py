"""Reading rows for a model to score, so that each value means what it meant in training."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec import structs

from tenfold.config.mistakes import suggest
from tenfold.config.read import ReadSettings
from tenfold.errors import DataError, TenfoldError
from tenfold.readers.arrow_tables import from_arrow, from_objects
from tenfold.readers.dates import TIME
from tenfold.readers.faults import Fault, refuse
from tenfold.readers.frames import FRAME_NAME, column_names, with_named_index
from tenfold.readers.inference import settle_numbers
from tenfold.readers.load import BATCH_BYTES, open_request, read_sections
from tenfold.readers.names import listed
from tenfold.readers.reading import Reading, type_of
from tenfold.readers.rules import as_before, scoring_rules
from tenfold.readers.schema import ColumnSchema, TableSchema
from tenfold.readers.source import File, Request, Scoring
from tenfold.readers.strings import try_cast
from tenfold.readers.style import Rule, Style
from tenfold.readers.typed_tables import conform

_WHOLE = re.compile("0|-?[1-9][0-9]{0,14}")
_FEW_ROWS = 200  # up to which a dict finds labels sooner than Arrow does


class NewRows:
    """Gives the `needed` columns, and those of the others that are there, as training had them.

    A needed value whose meaning cannot be told is a DataError that names its column. An
    `optional` column that does not fit is left as it is, and a `verbatim` one is text.
    """

    def __init__(
        self,
        schema: TableSchema,
        needed: Iterable[str],
        optional: Iterable[str] = (),
        verbatim: Iterable[str] = (),
    ) -> None:
        self.schema = schema
        self._scoring = wanted = Scoring(schema, tuple(needed), tuple(optional), tuple(verbatim))
        self._names = list(dict.fromkeys((*wanted.verbatim, *wanted.needed, *wanted.optional)))
        self._rules = scoring_rules(wanted, self._names)
        # The model learned nothing from these, so it does not matter what they hold.
        self._empty = {name for name in wanted.needed if schema.columns[name].type is None}
        self._dtypes = {
            name: pd.CategoricalDtype(list(rule.known.values))
            for name, rule in self._rules.items()
            if rule.known and rule.known.type == "nominal" and rule.known.values
        }
        self._codes = {name: _codes(dtype.categories) for name, dtype in self._dtypes.items()}

    def from_frame(
        self, frame: pd.DataFrame | pa.Table, shown_as: str = FRAME_NAME, first_line: int = 1
    ) -> pd.DataFrame:
        """One row for each of `frame`, in its order, with a RangeIndex."""
        request = Request.of([File(shown_as, Path())], self.schema.settings, None, self.schema)
        if isinstance(frame, pd.DataFrame):
            frame = with_named_index(frame)
            names, given = column_names(frame), [column for _, column in frame.items()]
        else:
            names, given = frame.column_names, frame.columns
        sources = dict(zip(as_before(request, names)[::-1], given[::-1], strict=True))
        self._require(shown_as, sources)
        style = Style(request.settings, self.schema.decimal, conventions=request.conventions)
        lines, columns = np.arange(first_line, first_line + len(frame)), {}
        for name, rule in self._rules.items():
            if name in sources and name not in self._empty:
                column = self._as_it_is(name, sources[name], rule)
                if column is None:
                    column = self._converted(request.file, name, sources[name], lines, style)
                columns[name] = column
        refuse(request.file, (each for each in columns.values() if isinstance(each, Fault)))
        return self._table(columns, len(frame))

    def from_file(
        self,
        path: Path,
        shown_as: str | None = None,
        partition: Mapping[str, str | None] | None = None,
    ) -> Iterator[Reading]:
        """Batches, in order. A row of empty cells is kept, so that outputs join to inputs."""
        trained = self.schema.settings
        alike = structs.replace(trained, kind="table", format=None, types={}, values={})
        plain = ReadSettings(
            kind="table", missing=trained.missing, day_first=trained.day_first, zone=trained.zone
        )
        errors = []
        for settings in [alike] if alike == plain else [alike, plain]:
            request = open_request(
                path, settings, None, shown_as or path.name, self.schema, partition
            )
            batches = self._batches(replace(request, scoring=self._scoring))
            try:
                return chain([next(batches)], batches)
            except TenfoldError as error:  # it may not be laid out like the training file
                errors.append(error)
        raise next((error for error in errors if " in column " in str(error)), errors[-1])

    def _batches(self, request: Request) -> Iterator[Reading]:
        for data in read_sections(request, BATCH_BYTES):
            self._require(request.file.name, data.frame, data.conventions["columns"])
            columns = {name: self._in_order(name, data.frame[name].array) for name in data.frame}
            yield replace(data, frame=self._table(columns, len(data.frame)))

    def _require(self, file: str, found: Any, others: Iterable[str] = ()) -> None:
        needed = (name for name in self._scoring.needed if name not in self._empty)
        if missing := [name for name in needed if name not in found]:
            spare = [name for name in chain(found, others) if name not in self.schema.columns]
            near = suggest(missing[0], spare)
            raise DataError(
                f"{file} lacks columns that the model needs: {listed(missing, 10)}.",
                near if near.startswith("Did") else "A column may be empty, but it must be there.",
            )

    def _as_it_is(self, name: str, column: Any, rule: Rule) -> Any:
        """The values of a Series that leaves nothing to work out, or else None."""
        if not isinstance(column, pd.Series):
            return None
        known, dtype = rule.known or ColumnSchema(), column.dtype
        if name in self._codes and len(column) <= _FEW_ROWS:
            codes = [_code(self._codes[name], value) for value in column.tolist()]
            if None not in codes:
                return pd.Categorical.from_codes(codes, dtype=self._dtypes[name], validate=False)
        elif rule.type == "text" and dtype in ("str", np.int64) and not known.width:
            return column.array if dtype == "str" else pd.array(column.array, "str")
        elif known.type == "number" and dtype in (np.float64, np.int64) and known.unit is None:
            return settle_numbers(column.to_numpy(), None, rule).values
        elif known.type == "boolean" and dtype in (np.bool_, np.int64):
            truths = column.to_numpy(bool)
            if (truths == column.to_numpy()).all():
                return pd.arrays.BooleanArray(truths, np.zeros(len(column), bool))
        elif known.type == "date" and (known.zone or self.schema.settings.zone) in (None, "UTC"):
            return _plain_times(column)
        return None

    def _converted(
        self, file: File, name: str, column: Any, lines: np.ndarray, style: Style
    ) -> Any:
        values = from_objects(column) if isinstance(column, pd.Series) else column
        values = pa.chunked_array(values if isinstance(values, pa.ChunkedArray) else [values])
        rule = self._rules[name]
        if pa.types.is_duration(values.type):
            rule = replace(rule, unit="s")
        found = conform(name, from_arrow(file.name, name, values), lines, rule, style)
        return found if isinstance(found, Fault) else self._in_order(name, found.values)

    def _in_order(self, name: str, column: Any) -> Any:
        """Training's categories, then any new ones."""
        if name not in self._dtypes or type_of(column) != "nominal":
            return column
        dtype, own = self._dtypes[name], column.categories.astype("str")
        known = dtype.categories.astype("str")
        if (places := known.get_indexer(own)).min(initial=0) < 0:
            dtype = pd.CategoricalDtype(known.append(own[places < 0]))
            places = dtype.categories.get_indexer(own)
        return pd.Categorical.from_codes(np.append(places, -1)[column.codes], dtype=dtype)

    def _table(self, columns: dict[str, Any], rows: int) -> pd.DataFrame:
        columns |= {name: np.full(rows, np.nan) for name in self._empty}
        ordered = {name: columns[name] for name in self._names if name in columns}
        return pd.DataFrame(ordered, None if ordered else pd.RangeIndex(rows), copy=False)


def _codes(categories: pd.Index) -> dict[object, int]:
    """By each value, and by the whole number that a frame would hold for it."""
    codes = {value: code for code, value in enumerate(categories.tolist())}
    return codes | {int(v): code for v, code in codes.items() if _WHOLE.fullmatch(str(v))}


def _code(codes: dict[object, int], value: object) -> int | None:
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return -1
    return codes.get(value) if type(value) in (str, int, float) else None


def _plain_times(column: pd.Series) -> np.ndarray | None:
    """Times with no zone, or such text as 2024-01-31."""
    if column.dtype == "str":
        times = try_cast(pa.array(column.array), pa.timestamp("us"))
        return None if times is None else np.asarray(times)
    is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind == "M"
    return column.to_numpy(TIME) if is_plain else None
