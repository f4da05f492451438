from collections.abc import Sequence

from tenfold.config.job import Job
from tenfold.stages import ingest as reading
from tenfold.stages import parts
from tenfold.stages import snapshot as copying
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Stage
from tenfold.tasks.options import stage_task


@stage_task("snapshot")
def snapshot(job: Job) -> Stage:
    """Stores a copy of the input, which every later stage reads in its place."""
    return copying.snapshot(job)


@stage_task("ingest parts")
def ingest_parts(job: Job, works: list[parts.PartWork]) -> reading.DoneParts:
    """Reads one of the bundles that `parts_to_read` gives."""
    return parts.ingest_parts(job, works)


@stage_task("ingest")
def ingest(
    job: Job, stored: Stage, current: Ingested | None = None, done: Sequence[reading.DoneParts] = ()
) -> Ingested:
    """Reads the copy as a typed table, by the schema of the `current` model's data if given."""
    return reading.ingest(job, stored, current, done)
