"""A job: one data set of a project, with the command line's overrides applied."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from tenfold.config.project import Project, name_for
from tenfold.config.settings import DatasetSettings, EvaluateSettings, ModelSettings
from tenfold.errors import ConfigError

Command = Literal["run", "check"]


class Job(msgspec.Struct, frozen=True):
    project: Project
    name: str
    settings: DatasetSettings
    command: Command = "run"
    force: bool = False

    @property
    def source(self) -> Path:
        return self.project.root / self.settings.path


def make_job(
    project: Project,
    name_or_path: str,
    command: Command = "run",
    *,
    target: str | None = None,
    models: Sequence[str] | None = None,
    folds: int | None = None,
    seed: int | None = None,
    force: bool = False,
) -> Job:
    """A path is absolute or relative to the project."""
    name, settings = _look_up(project, name_or_path)
    given = {key: value for key, value in (("folds", folds), ("seed", seed)) if value is not None}
    try:
        evaluate = msgspec.convert(msgspec.to_builtins(settings.evaluate) | given, EvaluateSettings)
    except msgspec.ValidationError as error:
        raise ConfigError(str(error).replace("- at `$.", "for `--") + ".") from None
    settings = replace(settings, target=target or settings.target, evaluate=evaluate)
    if models:
        chosen = {model: settings.models.get(model, ModelSettings()) for model in models}
        settings = replace(settings, models=chosen)
    return Job(project, name, settings, command, force)


def _look_up(project: Project, name_or_path: str) -> tuple[str, DatasetSettings]:
    datasets = project.settings.datasets
    path = project.root / name_or_path
    if name_or_path in datasets or not (path.exists() or len(Path(name_or_path).parts) > 1):
        return name_or_path, project.dataset(name_or_path)
    for name, settings in datasets.items():
        if (project.root / settings.path).resolve() == path.resolve():
            return name, settings
    name = name_for(path)
    while name in datasets:  # another file must not replace that data set's model
        name += "-file"
    return name, DatasetSettings(path=project.relative(path))
