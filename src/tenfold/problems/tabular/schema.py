"""How a table's columns become features. The same for training rows and for new ones."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.errors import DataError
from tenfold.models.blend.inputs import Inputs
from tenfold.problems.tabular.results import PreparedTable
from tenfold.store.stages import Stage

Matrix = NDArray[Any]  # rows x features, or rows x classes; NaN where missing
_MICROSECONDS_A_DAY = 86_400e6
_LONGEST_VALUE = 40


@dataclass(frozen=True)
class Feature:
    feature: str
    source: str
    source_type: str  # number, nominal, boolean, date or text
    kind: Literal["number", "nominal", "boolean", "text"]
    part: str = ""  # of a date: day, month, weekday or hour
    equals: int = -1  # for a one-hot column, the code of its value
    declared: bool = False


@dataclass(frozen=True)
class Schema:
    target: str
    classes: pd.Index | None  # as they were in the file, in declared order; None for numbers
    features: list[Feature]  # the columns of `Inputs.values`, nominal ones as their codes
    values: dict[str, list[str]]  # for each nominal or boolean source, in the order of the codes
    identifiers: list[str]
    texts: list[str]  # the columns of `Inputs.texts`

    @cached_property
    def class_names(self) -> list[str]:
        """Empty for numbers."""
        return [] if self.classes is None else as_text(self.classes)

    @cached_property
    def output_columns(self) -> list[str]:
        """What stored predictions call a model's outputs."""
        return [f"p_{name}" for name in self.class_names] or ["predicted"]

    @cached_property
    def sources(self) -> dict[str, str]:
        """The type of each column that features come from."""
        coded = {feature.source: feature.source_type for feature in self.features}
        return coded | dict.fromkeys(self.texts, "text")

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Each source's columns in `Inputs.values`."""
        places: dict[str, list[int]] = {source: [] for source in self.sources}
        for place, feature in enumerate(self.features):
            places[feature.source].append(place)
        return places

    @cached_property
    def nominal(self) -> NDArray[np.bool_]:
        return np.array([feature.kind == "nominal" for feature in self.features], bool)

    @cached_property
    def _codes(self) -> dict[str, dict[str, int]]:
        return {source: _numbered(known) for source, known in self.values.items()}

    def values_of(self, feature: Feature) -> list[str]:
        return ["false", "true"] if feature.kind == "boolean" else self.values[feature.source]

    def encode(self, frame: pd.DataFrame) -> Inputs:
        """A value that the schema does not know counts as missing."""
        matrix = np.empty((len(frame), len(self.features)), order="F")
        for source, places in self.places.items():
            column = frame[source]
            codes = _look_up(column, self._codes[source]) if source in self.values else None
            for place in places:
                feature = self.features[place]
                if codes is None:
                    matrix[:, place] = _numbers(column, feature)
                else:
                    known = codes == feature.equals if feature.equals >= 0 else codes
                    matrix[:, place] = np.where(codes < 0, np.nan, known)
        texts = [frame[name].astype("str").to_numpy(object, na_value="") for name in self.texts]
        return Inputs(matrix, self.nominal, np.column_stack(texts) if texts else None)

    def blank(self, values: Matrix | None = None) -> Inputs:
        """Rows with these encoded values and no text, or one row in which all is missing."""
        values = np.full((1, len(self.features)), np.nan) if values is None else values
        texts = np.full((len(values), len(self.texts)), "", object) if self.texts else None
        return Inputs(values, self.nominal, texts)

    def spell(self, inputs: Inputs, source: str) -> list[str]:
        """One source's encoded values, for people."""
        if inputs.texts is not None and source in self.texts:
            return [_shortened(text) for text in inputs.texts[:, self.texts.index(source)]]
        own = [self.features[place] for place in self.places[source]]
        rows = inputs.values[:, self.places[source]].tolist()
        return ["missing" if np.isnan(row[0]) else self._spell(own, row) for row in rows]

    def _spell(self, own: list[Feature], row: list[float]) -> str:
        first = own[0]
        if first.equals >= 0:
            code = own[row.index(1)].equals if 1 in row else None
            return "other" if code is None else _shortened(self.values[first.source][code])
        if first.source in self.values:
            return _shortened(self.values[first.source][int(row[0])])
        if first.part == "day":
            return str(np.datetime64(round(row[0] * 1_440), "m")).removesuffix("T00:00")
        return f"{first.part} {row[0]:.10g}".strip()

    def to_tables(self) -> dict[str, pd.DataFrame]:
        values = [(source, value) for source, known in self.values.items() for value in known]
        roles = [(self.target, "target"), *((name, "identifier") for name in self.identifiers)]
        texts = [Feature(name, name, "text", "text") for name in self.texts]
        tables = {
            PreparedTable.columns: pd.DataFrame(map(asdict, self.features + texts)),
            PreparedTable.values: pd.DataFrame(values, columns=["source", "value"], dtype="str"),
            PreparedTable.roles: pd.DataFrame(roles, columns=["source", "role"]),
        }
        if self.classes is not None:
            tables[PreparedTable.classes] = pd.DataFrame({"class": self.classes})
        return tables

    @classmethod
    def from_stage(cls, stage: Stage) -> "Schema":
        prepared = stage.view(PreparedTable)
        columns = prepared.columns[[field.name for field in fields(Feature)]]
        every = [Feature(**row) for row in columns.to_dict("records")]
        values: dict[str, list[str]] = {
            each.source: [] for each in every if each.source_type in ("nominal", "boolean")
        }
        for source, known in prepared.values.groupby("source", sort=False)["value"]:
            values[source] = known.tolist()
        (target, *identifiers), classes = prepared.roles["source"], prepared.classes
        return cls(
            target,
            None if classes is None else pd.Index(classes["class"]),
            [each for each in every if each.kind != "text"],
            values,
            identifiers,
            [each.source for each in every if each.kind == "text"],
        )


def as_text(values: pd.Index) -> list[str]:
    """How the schema stores values, so that 4 and 4.0 are the same label."""
    return values.tolist() if values.dtype == "str" else list(map(_as_text, values.tolist()))


def label_codes(column: pd.Series, known: list[str]) -> NDArray[np.intp]:
    """Each value's place in `known`, or -1. The readers have already settled its spelling."""
    return _look_up(column, _numbered(known))


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _numbered(known: list[str]) -> dict[str, int]:
    return {value: code for code, value in enumerate(known)}


def _look_up(column: pd.Series, codes: dict[str, int]) -> NDArray[np.intp]:
    if len(column) == 1:  # factorizing would be most of the time that a service takes
        return np.array([-1 if pd.isna(v) else codes.get(_as_text(v), -1) for v in column.tolist()])
    places, distinct = pd.factorize(column)
    return np.array([*(codes.get(value, -1) for value in as_text(distinct)), -1])[places]


def _numbers(column: pd.Series, feature: Feature) -> NDArray[np.float64]:
    if column.dtype.kind not in ("M" if feature.source_type == "date" else "biuf"):
        if column.isna().all():
            return np.full(len(column), np.nan)
        raise DataError(f"The column {feature.source!r} must hold {feature.source_type}s.")
    if feature.part == "day":
        moments = column.to_numpy("datetime64[us]")
        return np.where(np.isnat(moments), np.nan, moments.view(np.int64) / _MICROSECONDS_A_DAY)
    if feature.part:
        return getattr(column.array, feature.part.replace("weekday", "day_of_week"))
    numbers = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isinf(numbers), np.nan, numbers)


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
