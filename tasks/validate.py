from collections.abc import Sequence

from tenfold.config.job import Job
from tenfold.pipeline.progress import CheckedData
from tenfold.quality.results import ProfiledPart, ReferencedKeys, Validated
from tenfold.stages import others
from tenfold.stages import validate as checking
from tenfold.store.ingested import Ingested, Part
from tenfold.store.stages import Stage
from tenfold.tasks.options import stage_task


@stage_task("read other data")
def read_others(job: Job, now: float) -> tuple[ReferencedKeys | None, Validated | None]:
    """The keys that the checks refer to, and the data that `job.against` names."""
    return others.referenced_keys(job), others.compared_data(job, now) if job.against else None


@stage_task("validate {parts[0].name}")
def validate_parts(job: Job, ingested: Ingested, parts: list[Part]) -> list[ProfiledPart]:
    """Profiles some parts, and applies the checks that judge a row alone."""
    return checking.profile_parts(job, ingested, parts)


@stage_task("validate")
def validate(
    job: Job,
    stored: Stage,
    ingested: Ingested,
    reference: Validated | None,
    now: float,
    keys: ReferencedKeys | None = None,
    parts: Sequence[list[ProfiledPart]] = (),
) -> CheckedData:
    """Gives the checks' verdict as of `now`, and measures drift against `reference`."""
    validated = checking.validate(job, ingested, reference, now, keys, profiled=bool(parts))
    return CheckedData(stored, ingested, reference, validated, now, keys)
