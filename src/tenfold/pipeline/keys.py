"""Content keys, and reusing a stage while its key is unchanged. Light to import."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from tenfold.config.job import Job
from tenfold.pipeline.versions import code_version, library_versions
from tenfold.store.files import hash_value
from tenfold.store.layout import dataset_folder
from tenfold.store.stages import Output, Stage, copy_stage, find_stage, write_stage

_NO_EFFECT_ON_RESULTS = ("path", "schedule", "settle")


class Slot(msgspec.Struct, frozen=True):
    """Where a stage belongs, and the inputs whose hash is the key in that folder's name."""

    path: Path
    inputs: dict[str, str]


def job_folder(job: Job) -> Path:
    return dataset_folder(job.project, job.name)


def key_inputs(**parts: Any) -> dict[str, str]:
    everything = {**parts, "code": code_version(), "libraries": library_versions()}
    return {name: hash_value(part) for name, part in everything.items()}


def slot(job: Job, stage: str, **parts: Any) -> Slot:
    inputs = key_inputs(**parts)
    return Slot(job_folder(job) / stage / hash_value(inputs), inputs)


def model_slots(job: Job, stage: str, data: str, plans: dict[str, Any]) -> dict[str, Slot]:
    """A key for each model, all within one folder that is named after the lot."""
    inputs = {name: key_inputs(data=data, settings=plan) for name, plan in plans.items()}
    group = job_folder(job) / stage / hash_value(inputs)
    return {
        name: Slot(group / f"{_folder_name(name)}-{hash_value(parts)}", parts)
        for name, parts in inputs.items()
    }


def _folder_name(model: str) -> str:
    return "".join(letter if letter.isalnum() else "_" for letter in model)


def stored(job: Job, place: Slot) -> Stage | None:
    """The whole stage with this key, even if it was stored among another set of models."""
    if job.force:
        return None
    if stage := find_stage(place.path):
        return stage
    stage_folder = place.path.parent.parent
    if stage_folder != job_folder(job):
        for twin in stage_folder.glob(f"*/{place.path.name}"):
            if (stage := find_stage(twin)) and stage.manifest.inputs == place.inputs:
                return copy_stage(stage, place.path)
    return None


def reuse_or_compute(job: Job, place: Slot, compute: Callable[[], Output]) -> Stage:
    return stored(job, place) or write_stage(place.path, compute(), place.inputs)


def effective_settings(job: Job) -> dict[str, Any]:
    """The settings that differ from their defaults and can change a result."""
    settings = msgspec.json.decode(msgspec.json.encode(job.settings))
    return {key: value for key, value in settings.items() if key not in _NO_EFFECT_ON_RESULTS}


def fingerprint(job: Job, input_digest: str | None) -> str:
    settings = job.command, job.source.name, effective_settings(job)
    return hash_value(key_inputs(data=input_digest, settings=settings))
