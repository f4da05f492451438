"""The stored result of reading the input. Light to import."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from tenfold.store.stages import OptionalTable, Stage, Table

if TYPE_CHECKING:
    from tenfold.readers.reading import Reading


class DataFacts(Struct, frozen=True):
    """What the input turned out to hold."""

    kind: str
    format: str
    rows: int
    columns: dict[str, str]  # name -> type
    target: str | None
    credit: str | None
    notes: list[str]
    latest_times: dict[str, float]  # each date column's greatest epoch second


class Ingested(Stage, frozen=True):
    data = Table()
    origin = Table()
    items = OptionalTable()

    @property
    def about(self) -> DataFacts:
        return self.facts(DataFacts)

    def reading(self) -> Reading:
        from tenfold.readers.reading import Reading

        names = {field.name for field in dataclasses.fields(Reading)}
        facts: dict[str, Any] = {k: v for k, v in self.manifest.facts.items() if k in names}
        facts["scale"] = tuple(facts["scale"]) if facts["scale"] else None
        return Reading(**facts | {"frame": self.data, "origin": self.origin, "items": self.items})
