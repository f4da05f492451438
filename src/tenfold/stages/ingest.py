"""The ingest stage: the stored input as a typed table."""

import dataclasses
import logging

import pandas as pd
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.readers.load import read_source
from tenfold.readers.reading import Reading
from tenfold.stages.keys import (
    reuse_or_compute,
    stage_key,
)
from tenfold.store.ingested import Ingested, column_type, latest_times
from tenfold.store.stages import Output, Stage

log = logging.getLogger(__name__)


def ingest(job: Job, snapshot: Stage, current: Ingested | None) -> Ingested:
    settings, read = job.settings, job.settings.read
    if settings.evaluate.time not in (None, "time"):  # ratings keep only a column with a role
        read = replace(read, time=read.time or settings.evaluate.time)

    def compute() -> Output:
        log.debug("%s: reading %s", job.name, settings.path)
        copy = snapshot.path / "files" / job.source.name
        data = read_source(copy, read, target=settings.target, shown_as=job.source.name)
        return _to_output(data)

    own = job.source.name, read, settings.target
    return reuse_or_compute(
        job, stage_key(job, "ingest", module=__name__, data=snapshot.digest, settings=own), compute
    ).view(Ingested)


def _to_output(data: Reading) -> Output:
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
