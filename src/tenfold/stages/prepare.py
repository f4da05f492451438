"""The preprocess stage: features and folds."""

import dataclasses
import logging
from typing import Any

from tenfold.config.job import Job
from tenfold.problems.protocol import problem_for
from tenfold.problems.results import Prepared
from tenfold.quality.results import Validated
from tenfold.readers.reading import Reading
from tenfold.stages.keys import (
    reuse_or_compute,
    stage_key,
)
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Output

log = logging.getLogger(__name__)


def prepare(
    job: Job, ingested: Ingested, validated: Validated, current: Prepared | None
) -> Prepared:
    def compute() -> Output:
        log.debug("%s: preprocessing", job.name)
        rows = validated.table("quarantine")["row"] if validated.has("quarantine") else []
        data = _without_rows(ingested.reading(), rows)
        return problem_for(data.kind).prepare(data, job.settings)

    data = ingested.digest, validated.manifest.files.get("quarantine.parquet")
    own = job.settings.prepare, job.settings.evaluate
    return reuse_or_compute(
        job, stage_key(job, "preprocess", module=__name__, data=data, settings=own), compute
    ).view(Prepared)


def _without_rows(data: Reading, rows: Any) -> Reading:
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
