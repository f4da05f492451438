"""Content keys, and reusing a stage while its key is unchanged. Light to import."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from tenfold.config.job import Job
from tenfold.problems.code import code_digest
from tenfold.stages.versions import all_versions, used_by
from tenfold.store.files import hash_value
from tenfold.store.layout import dataset_folder
from tenfold.store.stages import Output, Stage, copy_stage, find_stage, write_stage

_NO_EFFECT_ON_RESULTS = ("path", "sql", "schedule", "settle", "score")


class StageKey(msgspec.Struct, frozen=True):
    """Where a stage belongs, and the inputs whose hash is the key in that folder's name."""

    path: Path
    inputs: dict[str, str]


def job_folder(job: Job) -> Path:
    return job.scratch or dataset_folder(job.project, job.name)


def key_inputs(module: str, **parts: Any) -> dict[str, str]:
    code, libraries = used_by(module)
    everything = {**parts, "code": code, "libraries": libraries}
    return {name: hash_value(part) for name, part in everything.items()}


def stage_key(job: Job, stage: str, *, module: str, **parts: Any) -> StageKey:
    """`module` computes the stage, which is keyed on `parts` and on all that it imports."""
    inputs = key_inputs(module, **parts)
    return StageKey(job_folder(job) / stage / hash_value(inputs), inputs)


def model_keys(job: Job, stage: str, data: str, plans: dict[str, Any]) -> dict[str, StageKey]:
    """A key for each model, all within one folder that is named after the lot."""
    module = f"tenfold.stages.{stage}"
    inputs = {name: key_inputs(module, data=data, settings=plan) for name, plan in plans.items()}
    group = job_folder(job) / stage / hash_value(inputs)
    return {
        name: StageKey(group / f"{_folder_name(name)}-{hash_value(parts)}", parts)
        for name, parts in inputs.items()
    }


def _folder_name(model: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in model)


def stored(job: Job, key: StageKey) -> Stage | None:
    """The whole stage with this key, even if it was stored among another set of models."""
    if job.force:
        return None
    if stage := find_stage(key.path):
        return stage
    stage_folder = key.path.parent.parent
    if stage_folder != job_folder(job):
        for twin in stage_folder.glob(f"*/{key.path.name}"):
            if (stage := find_stage(twin)) and stage.manifest.inputs == key.inputs:
                return copy_stage(stage, key.path)
    return None


def reuse_or_compute(job: Job, key: StageKey, compute: Callable[[], Output]) -> Stage:
    return stored(job, key) or write_stage(key.path, compute(), key.inputs)


def effective_settings(job: Job) -> dict[str, Any]:
    """The settings that differ from their defaults and can change a result."""
    settings = msgspec.json.decode(msgspec.json.encode(job.settings))
    return {key: value for key, value in settings.items() if key not in _NO_EFFECT_ON_RESULTS}


def fingerprint(job: Job, input_digest: str | None) -> str:
    """Of all that a run depends on. While it is the same, running again would change nothing."""
    settings = job.command, job.promote, Path(job.settings.label).name, effective_settings(job)
    return hash_value(input_digest, settings, all_versions(), code_digest(job))
