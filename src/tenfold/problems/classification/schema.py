"""How a user's columns become features. The same for training rows and for new ones."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tenfold.errors import DataError
from tenfold.store.stages import Stage

Matrix = NDArray[np.float64]  # rows x features; label codes for nominals, NaN where missing
Kind = Literal["number", "nominal", "boolean"]


@dataclass(frozen=True)
class Feature:
    feature: str
    source: str
    source_type: str  # number, nominal, boolean or date
    kind: Kind
    part: str = ""  # of a date: day, month, weekday or hour
    equals: int = -1  # for a one-hot column, the code of its value
    declared: bool = False


@dataclass(frozen=True)
class Schema:
    target: str
    classes: pd.Index  # as they were in the file, in declared order
    features: list[Feature]
    values: dict[str, list[str]]  # for each nominal or boolean source, in the order of the codes
    identifiers: list[str]

    @property
    def class_names(self) -> list[str]:
        return as_text(self.classes)

    @property
    def sources(self) -> dict[str, str]:
        return {feature.source: feature.source_type for feature in self.features}

    def values_of(self, feature: Feature) -> list[str]:
        return ["false", "true"] if feature.equals >= 0 else self.values[feature.source]

    def encode(self, frame: pd.DataFrame) -> Matrix:
        """A value that the schema does not know counts as missing."""
        matrix = np.empty((len(frame), len(self.features)), order="F")
        source, codes = None, np.empty(0, np.intp)
        for index, feature in enumerate(self.features):
            column = frame[feature.source]
            if feature.source not in self.values:
                matrix[:, index] = _numbers(column, feature)
                continue
            if source != feature.source:
                source, codes = feature.source, label_codes(column, self.values[feature.source])
            known = codes == feature.equals if feature.equals >= 0 else codes
            matrix[:, index] = np.where(codes < 0, np.nan, known)
        return matrix

    def to_tables(self) -> dict[str, pd.DataFrame]:
        values = [(source, value) for source, known in self.values.items() for value in known]
        roles = [(self.target, "target"), *((name, "identifier") for name in self.identifiers)]
        return {
            "classes": pd.DataFrame({"class": self.classes}),
            "columns": pd.DataFrame(map(asdict, self.features)),
            "values": pd.DataFrame(values, columns=["source", "value"], dtype="str"),
            "roles": pd.DataFrame(roles, columns=["source", "role"]),
        }

    @classmethod
    def from_stage(cls, prepared: Stage) -> "Schema":
        columns = prepared.table("columns", [field.name for field in fields(Feature)])
        features = [Feature(**row) for row in columns.to_dict("records")]
        values: dict[str, list[str]] = {
            each.source: [] for each in features if each.source_type in ("nominal", "boolean")
        }
        for source, known in prepared.table("values").groupby("source", sort=False)["value"]:
            values[source] = known.tolist()
        target, *identifiers = prepared.table("roles")["source"]
        classes = pd.Index(prepared.table("classes")["class"])
        return cls(target, classes, features, values, identifiers)


def as_text(values: pd.Index) -> list[str]:
    """One spelling for each value, so that 4, 4.0 and "4" are the same label."""
    return values.tolist() if values.dtype == "str" else list(map(_spell, values.tolist()))


def _spell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def label_codes(column: pd.Series, known: list[str]) -> NDArray[np.intp]:
    """Each value's place in `known`, or -1. Case and padding count only where they must."""
    labels = pd.Categorical(column)
    given, wanted = pd.Index(as_text(labels.categories), dtype="str"), pd.Index(known, dtype="str")
    places = wanted.get_indexer(given)
    if (places < 0).any():
        loose = pd.Series(np.arange(len(wanted)), index=wanted.str.strip().str.casefold())
        loose = loose[~loose.index.duplicated(keep=False)]
        nearly = loose.reindex(given.str.strip().str.casefold(), fill_value=-1).to_numpy()
        places = np.where(places < 0, nearly, places)
    return np.append(places, -1)[labels.codes]


def _numbers(column: pd.Series, feature: Feature) -> NDArray[np.float64]:
    if column.isna().all():
        return np.full(len(column), np.nan)
    if column.dtype.kind not in ("M" if feature.source_type == "date" else "biuf"):
        raise DataError(f"The column {feature.source!r} must hold {feature.source_type}s.")
    if feature.part == "day":
        column = (column - pd.Timestamp(0, unit="us")) / pd.Timedelta(days=1)
    elif feature.part:
        column = getattr(column.dt, feature.part.replace("weekday", "day_of_week"))
    numbers = column.to_numpy(float, na_value=np.nan)
    return np.where(np.isinf(numbers), np.nan, numbers)
