"""The preprocess stage: features and folds."""

import dataclasses
import logging
from typing import Any

import numpy as np
from msgspec.structs import replace

from tenfold.config.job import Job
from tenfold.problems.importer import code_table
from tenfold.problems.protocol import problem_for
from tenfold.problems.results import Prepared
from tenfold.quality.results import Validated
from tenfold.readers.reading import Reading
from tenfold.stages.code import code_for
from tenfold.stages.keys import StageKey, job_folder, key_inputs, reuse_or_compute
from tenfold.store.files import hash_value
from tenfold.store.ingested import Ingested
from tenfold.store.stages import Output

log = logging.getLogger(__name__)
# A table is sampled beyond either limit, but never to fewer rows than the least.
_MOST_ROWS, _MOST_CELLS, _LEAST_ROWS = 2_000_000, 50_000_000, 100_000


def prepare(
    job: Job, ingested: Ingested, validated: Validated, current: Prepared | None
) -> Prepared:
    settings, name = job.settings, job.settings.prepare.function
    code = code_for(job, name, "preprocess") if name else None

    # A copy of the features in every run would undo the sharing of parts.
    shares_rows = ingested.in_parts and ingested.about.kind == "table" and not code
    folder = f"{ingested.path.parent.name}/{ingested.path.name}"
    rows = [ingested.digest, folder] if shares_rows else ingested.digest

    def compute() -> Output:
        log.debug("%s: preprocessing", job.name)
        data, notes = _training_rows(ingested, validated, settings.evaluate.seed)
        output = problem_for(data.kind).prepare(data, settings, current, code)
        tables = output.tables | ({Prepared.code: code_table(code)} if code else {})
        design = replace(output.facts, notes=[*notes, *output.facts.notes])
        if not shares_rows:
            return Output(tables, design)
        tables[Prepared.labels] = tables.pop(Prepared.features)[[data.target]]
        design = replace(design, details=design.details | {"data": ingested.digest})
        return Output(tables, design, uses=[folder])

    inputs = key_inputs(
        __name__,
        data=(rows, validated.manifest.files.get(f"{Validated.quarantine}.parquet")),
        settings=(settings.prepare, settings.evaluate, settings.recommend, settings.read.types),
        user_code=code and code.digest,
    )
    inputs["inherited"] = _inherited(inputs, current)
    key = StageKey(job_folder(job) / "preprocess" / hash_value(inputs), inputs)
    return reuse_or_compute(job, key, compute).view(Prepared)


def _inherited(inputs: dict[str, str], current: Prepared | None) -> str:
    """A stage that inherits from itself is unchanged, so it keeps its key."""
    if current is None:
        return ""
    if inputs.items() <= current.manifest.inputs.items():
        return current.manifest.inputs["inherited"]
    design = current.design
    folds = design.folds and design.folds.inherited()
    target = [design.details.get(key, "") for key in ("target", "target_type")]
    return hash_value(design.roles[0].name, target, folds)


def _training_rows(
    ingested: Ingested, validated: Validated, seed: int
) -> tuple[Reading, list[str]]:
    """`origin` gains `row`, each row's place in the ingest stage."""
    about, quarantine = ingested.about, validated.quarantine
    most = min(_MOST_ROWS, max(_MOST_CELLS // max(len(about.columns), 1), _LEAST_ROWS))
    rows: Any = np.arange(about.rows)
    notes = []
    if about.kind == "table" and about.rows > most:
        rows = np.sort(np.random.default_rng(seed).choice(about.rows, most, replace=False))
        notes.append(
            f"The table is too large to train on whole, so models and scores come from a random "
            f"sample of {most:,} of its {about.rows:,} rows. The checks saw them all."
        )
    if quarantine is not None:
        rows = rows[~np.isin(rows, quarantine["row"])]
    if len(rows) == about.rows:
        data = ingested.reading()
    else:
        data = ingested.reading(rows=rows)
        for name in data.frame.select_dtypes("category").columns.difference(data.declared):
            data.frame[name] = data.frame[name].cat.remove_unused_categories()
    return dataclasses.replace(data, origin=data.origin.assign(row=rows)), notes
