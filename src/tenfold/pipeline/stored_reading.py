"""A `Reading` as an ingest stage, and back."""

import dataclasses
from typing import Any

import pandas as pd

from tenfold.quality.columns import column_type, latest_times
from tenfold.readers.reading import Reading
from tenfold.registry.records import DataFacts
from tenfold.store.stages import Output, Stage


def to_output(data: Reading) -> Output:
    fields = {field.name: getattr(data, field.name) for field in dataclasses.fields(data)}
    tables = {name: value for name, value in fields.items() if isinstance(value, pd.DataFrame)}
    facts = {name: value for name, value in fields.items() if name not in tables}
    tables["data"] = tables.pop("frame")
    facts |= {
        "rows": len(data.frame),
        "columns": {name: column_type(dtype) for name, dtype in data.frame.dtypes.items()},
        "latest_times": latest_times(data.frame),
    }
    return Output(tables, facts)


def from_stage(ingested: Stage) -> Reading:
    values: dict[str, Any] = {name: ingested.table(name) for name in ingested.table_names()}
    values["frame"] = values.pop("data")
    names = {field.name for field in dataclasses.fields(Reading)}
    values |= {name: fact for name, fact in ingested.manifest.facts.items() if name in names}
    values["scale"] = tuple(values["scale"]) if values["scale"] else None
    return Reading(**values)


def without_rows(data: Reading, rows: Any) -> Reading:
    """The reading less some rows. `origin` gains `row`, each row's place in the ingest stage."""
    origin = data.origin.assign(row=data.origin.index)
    if not len(rows):
        return dataclasses.replace(data, origin=origin)
    frame = data.frame.drop(index=rows).reset_index(drop=True)
    for name in frame.select_dtypes("category").columns.difference(data.declared):
        frame[name] = frame[name].cat.remove_unused_categories()
    return dataclasses.replace(
        data,
        frame=frame,
        origin=origin.drop(index=rows).reset_index(drop=True),
    )


def kind_of(ingested: Stage) -> str:
    return ingested.facts(DataFacts).kind
